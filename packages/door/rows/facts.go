package rows

import (
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/internal/schema"
)

// maxJudged is the most content that a section, schema, range or field is read from.
const maxJudged = 4 << 20

// Facts are what a door knows of a request and its resource.
type Facts struct {
	// Old is the resource's present content. It is nil if there is none, and empty
	// for a folder.
	Old *io.SectionReader
	// Body is the content that is to be stored or returned, if any.
	Body *io.SectionReader
	// Secret is the kind of a secret that the request would store or return.
	Secret string
	// Executable says that the stored content could be run.
	Executable bool
	// Exists reports whether another resource exists.
	Exists func(resource string) (bool, error)

	values []jsontext.Value
}

func sizeOf(content *io.SectionReader) int64 {
	if content == nil {
		return 0
	}
	return content.Size()
}

// sizeAfter is the size of the resource once the request is done.
func (f *Facts) sizeAfter(effect Effect) int64 {
	if effect == Appends {
		return sizeOf(f.Old) + sizeOf(f.Body)
	}
	return sizeOf(f.Body)
}

// Load returns content that a condition is to judge, unless it is too large.
func Load(content *io.SectionReader) ([]byte, error) {
	size := sizeOf(content)
	if size > maxJudged {
		return nil, refuse("the content has %d bytes, and this row can judge %d at most", size, maxJudged)
	} else if size == 0 {
		return nil, nil
	}
	data := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(content, 0, size), data)
	return data, err
}

// records returns the JSON that a request stores: one value for a replacement, one
// or more for an append, and none for anything else.
func (f *Facts) records(effect Effect) ([]jsontext.Value, error) {
	if effect&Stores == 0 || f.values != nil {
		return f.values, nil
	}
	body, err := Load(f.Body)
	if err != nil {
		return nil, err
	}
	values, err := schema.Split(body)
	switch {
	case err != nil:
		return nil, Refusal{Reason: "the content is not well-formed JSON", Detail: err.Error()}
	case len(values) == 0, len(values) > 1 && effect == Replaces:
		return nil, refuse("the content must be one JSON value")
	case effect == Appends && sizeOf(f.Old) > 0:
		// "1" and then "2" would read as 12.
		var last [1]byte
		if _, err := f.Old.ReadAt(last[:], f.Old.Size()-1); err != nil {
			return nil, err
		} else if c := last[0]; c != '\n' && c != '}' && c != ']' {
			return nil, refuse("the file does not end after a whole record, so an append could alter its last one")
		}
	}
	f.values = values
	return values, nil
}

// describe tells the person what content they are asked to approve.
func (f *Facts) describe(effect Effect) (string, error) {
	if effect&Stores == 0 {
		return "", nil
	}
	digest, start := sha256.New(), make([]byte, min(f.Body.Size(), 200))
	content := io.TeeReader(io.NewSectionReader(f.Body, 0, f.Body.Size()), digest)
	if _, err := io.ReadFull(content, start); err != nil {
		return "", err
	}
	rest, err := io.Copy(io.Discard, content)
	detail := fmt.Sprintf("%d bytes (sha256 %x), %q", f.Body.Size(), digest.Sum(nil)[:6], start)
	if rest > 0 {
		detail += " and more"
	}
	if f.Executable {
		detail += ", executable"
	}
	return detail, err
}
