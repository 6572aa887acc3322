//go:build slow

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// underCap runs SHarness so that each of its processes, and so each door, dies if it needs more memory than this.
func underCap(w *rig.World, mib int, args ...string) *rig.Result {
	return w.Exec("sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d && exec sharness-ai "$@"`, mib<<10), "sh"}, args...)...)
}

func TestAFileJustPastItsLimitUnderAMemoryCap(t *testing.T) {
	rig.SkipIfBare(t, "a gibibyte is slow to send, and the door takes it alike in both modes")
	w := world(t)
	file := guarded(w, `,"guard":[{"path":"$HOME/books"}]`)
	const put = `put() { head -c $1 /dev/zero | sharness-ai fs call PUT "/v0/files$HOME/books/ledger" -; }; `
	underCap(w, 256, "run", "--policy", file, "--", "sh", "-ec", put+"! put $((1024 * 1024 * 1024 + 1)); cat ~/books/ledger; put 5").OK().Prints(`"status":413`, "opening")
	w.Holds("~/books/ledger", "\x00\x00\x00\x00\x00")
}

func TestTheDBTwinFillsUpUnderAMemoryCap(t *testing.T) {
	w := world(t)
	w.Write("rows", `{"table":"t","values":[{}`+strings.Repeat(",{}", 128)+`]}`)
	set := func(records int) string {
		return fmt.Sprintf(`{"table":"t","where":{"id":{"lte":%d}},"values":{"text":"%s"}}`, records, strings.Repeat("x", 1<<20))
	}
	w.Write("past", set(129))
	w.Write("within", set(120))
	underCap(w, 512, "contain", "--db", "scratch", "--", "sh", "-ec", db+`
		db create '{"table":"t","define":[{"name":"id","type":"integer","key":true},{"name":"text","type":"text"}]}'
		db insert - <rows; ! db update - <past; db update - <within
		! db select '{"table":"t","limit":8}'; db select '{"table":"t","columns":["id"],"limit":1}'`).OK().
		Prints("is full", `{"changed":120}`, "more than 8388608 bytes", `{"id":1}`)
}

func TestAModelRequestJustPastItsLimitUnderAMemoryCap(t *testing.T) {
	w := world(t)
	const send = `send() { head -c $1 /dev/zero | tr '\0' ' ' | cat body - | curl -sS -X POST "$ANTHROPIC_BASE_URL/v1/messages" -T -; }; `
	const body = `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"an echo"}]}`
	w.Write("body", body)
	underCap(w, 512, "contain", "--model", "twin", "--", "sh", "-ec", send+fmt.Sprintf("send %d; send %d", 64<<20-len(body)+1, 64<<20-len(body))).OK().
		Prints("request_too_large", "an echo")
}
