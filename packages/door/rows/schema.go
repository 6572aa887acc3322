package rows

import "github.com/sharness-ai/sharness-go/packages/door/internal/schema"

// schemaCondition holds each record to a JSON Schema.
type schemaCondition struct{ schema *schema.Schema }

func (s schemaCondition) check(effect Effect, f *Facts) error {
	records, err := f.records(effect)
	for _, record := range records {
		if err := s.schema.Check(record); err != nil {
			return Refusal{Reason: "the content does not fit the row's schema", Detail: err.Error()}
		}
	}
	return err
}
