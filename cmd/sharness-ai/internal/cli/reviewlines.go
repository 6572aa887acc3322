package cli

import (
	"fmt"
	"io"

	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

func reviewedLine(w io.Writer, r *launcher.Report) {
	if len(r.Reviewed) > 0 {
		say.Line(w, "under review, so unchanged until you apply: %s", policy.List(r.Reviewed, mostListed))
	}
}

func pendingLine(w io.Writer, r launcher.Result, p *launch.Pending) {
	switch {
	case p == nil || r.Session == "":
	case p.Name == "":
		say.Line(w, "nothing changed, so there is nothing to review")
	default:
		careful := ""
		if p.RunByHost > 0 {
			careful = fmt.Sprintf(", %d that your own tools would run", p.RunByHost)
		}
		say.Line(w, "review %s has %s%s", p.Name, countChanges(p.Changes), careful)
		say.Hint(w, "`sharness-ai review diff`, then `review apply` or `review discard`; `--resume latest` goes on")
	}
}

func countChanges(n int) string {
	if n == 1 {
		return "1 change"
	}
	return fmt.Sprintf("%d changes", n)
}
