package level

import (
	"fmt"
	"io/fs"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/conformance"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// example is one entry of a level's vectors/cases.json.
type example struct {
	Name     string         `json:"name"`
	Document jsontext.Value `json:"document"`
	// Gives is the whole document below.
	Gives jsontext.Value `json:"gives"`
	// Has and Lacks are values that appear, or do not, somewhere in it.
	Has   []jsontext.Value `json:"has"`
	Lacks []jsontext.Value `json:"lacks"`
	// Refused is text of the refusal, for a document that must not compile.
	Refused string `json:"refused"`
}

// suite turns a level's cases into conformance vectors.
func suite(name string, files fs.FS) ([]byte, error) {
	var file struct {
		PBP   int       `json:"pbp"`
		Cases []example `json:"cases"`
	}
	text, err := fs.ReadFile(files, "vectors/cases.json")
	if err == nil {
		err = json.Unmarshal(text, &file, json.RejectUnknownMembers(true))
	}
	if err != nil {
		return nil, fmt.Errorf("vectors/cases.json: %w", err)
	}
	s := conformance.Suite{PBP: policy.Version, Door: name}
	for _, e := range file.Cases {
		step, err := e.step()
		if err != nil {
			return nil, fmt.Errorf("the case %q: %w", e.Name, err)
		}
		s.Vectors = append(s.Vectors, conformance.Vector{Name: e.Name, Steps: []conformance.Step{step}})
	}
	return json.Marshal(s)
}

func (e example) step() (step conformance.Step, err error) {
	canonical := func(values ...jsontext.Value) (texts []string) {
		for _, value := range values {
			if failure := value.Canonicalize(); failure != nil {
				err = failure
			}
			texts = append(texts, string(value))
		}
		return texts
	}
	step = conformance.Step{Method: http.MethodPost, Path: "/v0/compile", Body: string(e.Document), Status: http.StatusOK}
	step.Contains, step.Lacks = canonical(e.Has...), canonical(e.Lacks...)
	if e.Gives != nil {
		step.Contains = append(step.Contains, `"document":`+canonical(e.Gives)[0])
	}
	if e.Refused != "" {
		step.Status, step.Contains = http.StatusBadRequest, []string{e.Refused}
	}
	return step, err
}
