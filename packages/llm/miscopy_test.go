package llm

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/redact"
)

const readsBearer = `{"model":"m","messages":[{"role":"user","content":"Bearer ` + bearer + `"}]`

func pieceOf(shape, text string) string {
	return event(strings.Replace(shape, "PIECE", quoted(text), 1))
}

func TestAMiscopiedStandInIsWithheld(t *testing.T) {
	for path, shape := range shapes {
		g := gateWith(t, "key")
		document := func(text string) string {
			return strings.NewReplacer("TEXT", quoted(text), "INPUT", "{}", "ARGUMENTS", `"{}"`).Replace(shape.document)
		}
		sent, _, _ := g.turn(path, readsBearer+"}", func(string) string { return document("") })
		name := standIn.FindString(sent)
		for written, want := range map[string]string{
			name: bearer, name[:20]: name[:20], name[:16] + "[0-9a-f]{24}": name[:16] + "[0-9a-f]{24}",
			name[:39]: "", name[:20] + name[21:]: "", name[:28]: "", name + "0": "", name[:20] + "0" + name[20:]: "", strings.ToUpper(name): "",
		} {
			for _, after := range []string{"", " more"} {
				text := written + after
				_, got, err := g.turn(path, readsBearer+"}", func(string) string { return document(text) })
				if want == "" && (err == nil || got != "") || want != "" && got != document(want+after) {
					t.Errorf("%s, %q: got %s, %v", path, text, got, err)
				}
				for cut := range len(text) + 1 {
					_, got, err := g.turn(path, readsBearer+`,"stream":true}`, func(string) string {
						return pieceOf(shape.text, text[:cut]) + pieceOf(shape.text, text[cut:]) + event(strings.Replace(shape.last, "DOCUMENT", document(""), 1))
					})
					got = joined(got, shape.text)
					if want == "" && (err == nil || got != "") || want != "" && (err != nil || got != want+after) {
						t.Fatalf("%s, %q cut at %d: got %q, %v", path, text, cut, got, err)
					}
				}
			}
		}
	}
}

func TestTextLikeAMiscopyComesBackAsItWas(t *testing.T) {
	table := redact.NewTable([]byte("key"))
	text := "Bearer " + bearer + " " + bearer + "0a SHARNESS_SECRET_" + strings.Repeat("0", 23) + " SHARNESS_SECRET_" + strings.Repeat("0", 25)
	sent, _ := table.Redactor().Redact([]byte(text))
	if got, err := table.Restore(sent, api.MaxReply); string(got) != text || strings.Contains(string(sent), bearer) {
		t.Errorf("sent %s, got %s, %v", sent, got, err)
	}
}

func TestAChatsNextCallReleasesTheTextBeforeIt(t *testing.T) {
	shape, table := shapes["/v1/chat/completions"], redact.NewTable([]byte("key"))
	name, _ := table.Redactor().Redact([]byte("ghp_" + bearer))
	read := func(stream string) (got string, _ error) {
		events := api.NewStream(strings.NewReader(stream), api.Chat, table)
		for events.Scan() {
			got += string(events.Bytes())
		}
		return got, events.Err()
	}
	call := event(shape.first) + pieceOf(shape.call, "{")
	for _, before := range []string{shape.text, `{"choices":[{"delta":{"tool_calls":[{"index":7,"custom":{"input":PIECE}}]}}]}`} {
		for text, want := range map[string]string{"on AWS": "on AWS", string(name): "ghp_" + bearer} {
			if got, err := read(pieceOf(before, text) + call); err != nil || got != pieceOf(before, want)+call {
				t.Errorf("before the reply ends: got %q, %v", got, err)
			}
		}
	}
	begun := pieceOf(shape.text, "S") + call
	if got, err := read(begun + pieceOf(shape.text, string(name[1:])+" ") + event(shape.last)); err == nil || got != begun {
		t.Errorf("a stand-in whose start has gone: got %q, %v", got, err)
	}
}
