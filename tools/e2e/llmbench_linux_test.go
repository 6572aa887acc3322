package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// firstByteScript prints the median milliseconds to a reply's first byte, on one connection.
const firstByteScript = `
import http.client, json, os, statistics, sys, time
line: str = 'if (x > 1) { say("a line of some source file, as a tool returns it") }\n'
turn: dict[str, str] = {"role": "user", "content": line * 13}
body: bytes = json.dumps({"model": "m", "stream": True, "messages": [turn] * int(sys.argv[1])}).encode()
connection = http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
times: list[float] = []
for _ in range(int(sys.argv[2])):
    start: float = time.perf_counter()
    connection.request("POST", "/v1/messages", body)
    reply = connection.getresponse()
    reply.read(1)
    times.append(time.perf_counter() - start)
    assert b"message_stop" in reply.read()
print(statistics.median(times) * 1000)
`

// BenchmarkModelFirstByte compares a call through the llm and net doors with a direct one.
func BenchmarkModelFirstByte(b *testing.B) {
	for _, kb := range []int{50, 500, 5000} {
		b.Run(fmt.Sprint(kb, "KB"), func(b *testing.B) {
			w := rig.New(b)
			api := w.HTTP("localhost", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				w.Header().Set("Content-Type", "text/event-stream")
				fmt.Fprint(w, "data: {\"type\":\"message_stop\"}\n\n")
			}))
			w = w.With("ANTHROPIC_API_KEY="+modelKey, "ANTHROPIC_BASE_URL="+api.URL)
			w.Write("client.py", firstByteScript)
			command := fmt.Sprint("python3 client.py ", kb, " ", b.N)
			direct, _ := strconv.ParseFloat(w.Sh(command).OK().Text(), 64)
			through, _ := strconv.ParseFloat(w.Contain(command, "--model", "m", "--tokens", "1000000000000").OK().Text(), 64)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(direct, "ms-direct")
			b.ReportMetric(through-direct, "ms-added")
		})
	}
}
