package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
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

// manyLargeScript sends 40 requests of 10 MB at once, and then stays until it is told to go.
const manyLargeScript = `
import concurrent.futures, http.client, json, os, sys
line: str = 'if (x > 1) { say("a line of some source file, as a tool returns it") }\n'
turn: dict[str, str] = {"role": "user", "content": line * int(sys.argv[1])}
body: bytes = json.dumps({"model": "m", "stream": True, "system": "ghp_" + "a1B2" * 9, "messages": [turn] * (10_000_000 // len(json.dumps(turn)))}).encode()
def call(_: int) -> bool:
    connection = http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
    connection.request("POST", "/v1/messages", body)
    return b"message_stop" in connection.getresponse().read()
print("answered", sum(concurrent.futures.ThreadPoolExecutor(40).map(call, range(40))), "calls", flush=True)
input()
`

// BenchmarkModelMemory adds up each door's peak resident memory. The mock answers
// no request until it has all 40, so they are all under way together.
func BenchmarkModelMemory(b *testing.B) {
	for name, lines := range map[string]int{"1KB-turns": 13, "one-turn": 133000, "tiny-turns": 1} {
		b.Run(name, func(b *testing.B) {
			var most float64
			for b.Loop() {
				var arrived atomic.Int64
				all := make(chan struct{})
				w := withProvider(rig.New(b), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body)
					if arrived.Add(1) == 40 {
						close(all)
					}
					select {
					case <-all:
					case <-r.Context().Done():
					}
					w.Header().Set("Content-Type", "text/event-stream")
					fmt.Fprint(w, "data: {\"type\":\"message_stop\"}\n\n")
				}))
				w.Write("client.py", manyLargeScript)
				p := w.StartContain(fmt.Sprint("python3 client.py ", lines), "--model", "m")
				p.Await("answered 40 calls")
				most = max(most, doorsPeakMiB(b, p))
				p.Send("")
				p.Wait().OK()
			}
			b.ReportMetric(most, "MiB")
		})
	}
}

func doorsPeakMiB(b *testing.B, launch *rig.Process) (sum float64) {
	doors := 0
	for pid, args := range launch.Descendants() {
		if len(args) == 0 || !strings.HasPrefix(args[0], "sharness-ai-") {
			continue
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		var kib float64
		if _, err := fmt.Sscan(peak, &kib); err != nil {
			b.Fatal(args[0], err)
		}
		sum, doors = sum+kib/1024, doors+1
	}
	if doors < 3 {
		b.Fatalf("found %d doors, want llm, net and the kms", doors)
	}
	return sum
}
