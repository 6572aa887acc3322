package api

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
)

// Reply gathers what a model answers, from one document or from a stream's events.
type Reply struct {
	Format Format
	// Calls are the calls of tools so far. Calling is set by the first sign of one.
	Calls   []*Call
	Calling bool
	// Texts are the answers so far: one, unless several were asked for.
	Texts []*strings.Builder
	// Ended says that the reply is whole, and Failed that it ended in the API's own error.
	Ended, Failed bool
	// Partial says that the event of that error has output in it.
	Partial bool

	usage usage
	calls map[string]*Call
	texts map[int64]*strings.Builder
	// told counts how often Responses has told each finished call.
	told map[string]int
}

// Call is a call of a tool that the app is to carry out.
type Call struct {
	Name string
	// Arguments are JSON. Those of a tool that takes free text are a JSON string.
	Arguments []byte
	streamed  bool
	id        string
}

// ErrGarbage is the error of a reply that is not in the API's format.
var ErrGarbage = errors.New("the upstream's answer is not in the API's format")

// Document reads a reply that is not streamed.
func (r *Reply) Document(body []byte) error {
	n, err := tree.Parse(body)
	if err != nil {
		return ErrGarbage
	}
	r.usage.read(n.Get("usage"), true)
	r.Ended = true
	switch {
	case r.Format == Messages && n.Get("content").Kind() == '[':
		for i, block := range n.Get("content").Children() {
			r.block(int64(i), block)
		}
	case r.Format == Responses && n.Get("output").Kind() == '[':
		r.response(n)
	case r.Format == Chat && n.Get("choices").Kind() == '[':
		r.choices(n, "message")
	default:
		return ErrGarbage
	}
	return nil
}

// Event reads the data of one event of a stream.
func (r *Reply) Event(data []byte) error {
	if string(data) == "[DONE]" {
		r.Ended = r.Ended || r.Format == Chat
		return nil
	}
	n, err := tree.Parse(data)
	if err != nil || n.Kind() != '{' {
		return ErrGarbage
	}
	r.event(n)
	if n.Text("type") == "error" || n.Get("error") != nil {
		alone := Reply{Format: r.Format} // a client may read the rest of the event, and not its error
		alone.event(n)
		r.Ended, r.Failed, r.Partial = true, true, alone.Calling || alone.Partial || alone.usage.seen > 0 || alone.size() > 0
	}
	if r.size() > MaxReply || len(r.Calls)+len(r.Texts) > maxParts {
		return fmt.Errorf("its answer has more than %d bytes of text, or %d calls and choices", MaxReply, maxParts)
	}
	return nil
}

func (r *Reply) event(n *tree.Node) {
	switch r.Format {
	case Messages:
		r.messagesEvent(n)
	case Responses:
		r.responsesEvent(n)
	default:
		r.usage.read(n.Get("usage"), true)
		r.choices(n, "delta")
	}
}

// maxParts bounds the calls and answers of one reply.
const maxParts = 4096

// size returns the bytes that are kept.
func (r *Reply) size() (size int) {
	for _, c := range r.Calls {
		size += len(c.Name) + len(c.id) + len(c.Arguments)
	}
	for _, text := range r.Texts {
		size += text.Len()
	}
	return size
}

func (r *Reply) call(key string) *Call {
	r.Calling = true
	if r.calls == nil {
		r.calls = map[string]*Call{}
	}
	if r.calls[key] == nil {
		r.calls[key] = new(Call)
		r.Calls = append(r.Calls, r.calls[key])
	}
	return r.calls[key]
}

// newCall starts a call under a key that an earlier one may have had. Both are judged.
func (r *Reply) newCall(key string) *Call {
	delete(r.calls, key)
	return r.call(key)
}

func (r *Reply) text(choice int64) *strings.Builder {
	if r.texts == nil {
		r.texts = map[int64]*strings.Builder{}
	}
	if r.texts[choice] == nil {
		r.texts[choice] = new(strings.Builder)
		r.Texts = append(r.Texts, r.texts[choice])
	}
	return r.texts[choice]
}

func (r *Reply) choices(n *tree.Node, key string) {
	for _, choice := range n.Get("choices").Children() {
		index, said := choice.Count("index"), choice.Get(key)
		r.text(index).Write(r.usage.saw(said.Get("content").Bytes()))
		add := func(place int64, id string, function, custom *tree.Node) {
			key, name := strconv.FormatInt(index, 10)+" "+strconv.FormatInt(place, 10), cmp.Or(function.Text("name"), custom.Text("name"))
			c := r.call(key)
			if name != "" && c.Name != "" && (name != c.Name || id != "" && id != c.id) { // some gateways give every call one index
				c = r.newCall(key)
			}
			c.Name, c.id = cmp.Or(name, c.Name), cmp.Or(id, c.id)
			c.Arguments = append(c.Arguments, r.usage.saw(function.Get("arguments").Bytes())...)
			if piece := r.usage.saw(custom.Get("input").Raw()); len(piece) > 1 && c.streamed {
				c.Arguments = append(c.Arguments[:len(c.Arguments)-1], piece[1:]...) // the pieces make one string
			} else if len(piece) > 1 {
				c.Arguments, c.streamed = append(c.Arguments, piece...), true
			}
		}
		for i, call := range said.Get("tool_calls").Children() {
			place := int64(i)
			if key == "delta" {
				place = call.Count("index")
			}
			add(place, call.Text("id"), call.Get("function"), call.Get("custom"))
		}
		if function := said.Get("function_call"); function != nil {
			add(-1, "", function, nil)
		}
	}
}
