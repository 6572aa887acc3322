package api

import "github.com/sharness-ai/sharness-go/packages/llm/internal/tree"

// bytesPerToken is for estimates. Prose has about four, so they err upwards.
const bytesPerToken = 3

// usage is what a reply has reported of its cost. Reports are cumulative.
type usage struct {
	input, cacheWrite, cacheRead, output int64
	// total is the whole where the report gives one, and apart what it leaves out of the fields above.
	total, apart int64
	// final says that the report which ends a reply has come.
	final bool
	// seen estimates the output that has passed.
	seen int64
}

func (u *usage) read(n *tree.Node, final bool) {
	u.input = max(u.input, n.Count("input_tokens"), n.Count("prompt_tokens"))
	if n.Get("prompt_tokens") == nil { // which has the cached input in it
		u.cacheWrite = max(u.cacheWrite, n.Count("cache_creation_input_tokens"))
		u.cacheRead = max(u.cacheRead, n.Count("cache_read_input_tokens"))
	}
	u.output = max(u.output, n.Count("output_tokens"), n.Count("completion_tokens"))
	var all, apart int64
	for _, step := range n.Get("iterations").Children() {
		cost := step.Count("input_tokens") + step.Count("cache_creation_input_tokens") + step.Count("cache_read_input_tokens") + step.Count("output_tokens")
		all += cost
		if step.Text("type") == "compaction" || step.Text("type") == "advisor_message" {
			apart += cost
		}
	}
	u.total, u.apart = max(u.total, all, n.Count("total_tokens")), max(u.apart, apart)
	// No call is free: some gateways fill the report with zeros.
	u.final = u.final || final && n.Children() != nil && u.input+u.output+u.total > 0
}

// saw counts a piece of output, and returns it.
func (u *usage) saw(piece []byte) []byte {
	u.seen += Estimate(len(piece))
	return piece
}

// Estimate returns the tokens that stand for so many bytes of text.
func Estimate(bytes int) int64 { return (int64(bytes) + bytesPerToken - 1) / bytesPerToken }

// Tokens returns what the call cost: input, cached input and output, as reported.
// What a reply did not get to report is estimated, from the request's size and
// from the output that came.
func (r *Reply) Tokens(requestBytes int) (tokens int64, estimated bool) {
	u := r.usage
	input := u.input + u.cacheWrite + u.cacheRead
	if u.final {
		return max(input+u.output+u.apart, u.total), false
	} else if input == 0 {
		input = Estimate(requestBytes)
	}
	return max(input+max(u.output, u.seen)+u.apart, u.total), true
}
