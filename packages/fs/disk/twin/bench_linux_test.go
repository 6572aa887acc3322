package twin

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const benchPolicy = `{"pbp":1,"id":"bench","rows":[
	{"resource":"/","op":"*","where":{"within":["/notes","/ledger"]}},
	{"resource":"/ledger","op":"*","where":{"append_only":true}},
	{"resource":"/notes","op":"*","where":{"max_bytes":1000,"refuse_secrets":true,"count":{"max":100000000,"seconds":60}}}]}`

// TestMain lets the test binary be the twin, or the bare server it is measured against.
func TestMain(m *testing.M) {
	switch os.Args[0] {
	case "twin":
		Door().Main()
	case "bare":
		id := must(must(identity.ReadDir(os.Args[1])).Parse())
		listener := tls.NewListener(must(net.FileListener(os.NewFile(3, ""))), id.Server(policy.RoleApp))
		panic(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusCreated)
		})))
	}
	m.Run()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

func as(name string, args ...string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", args...)
	cmd.Args[0] = name
	return cmd
}

func run(b *testing.B, cmd *exec.Cmd) {
	check(cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
}

// BenchmarkRequest sends kept-alive 600-byte PUTs over loopback, in turn to a door
// and to a bare mutual-TLS handler, each in its own process. It reports the median
// time of both and their ratio; ns/op is one turn of each.
func BenchmarkRequest(b *testing.B) {
	const role = "fs/disk/twin"
	dir := b.TempDir()
	rowsFile := filepath.Join(dir, "rows.json")
	check(os.WriteFile(rowsFile, []byte(benchPolicy), 0o600))
	cfg := startup.Config{Session: "bench", Role: role, Manifest: must(policy.HashJSON([]byte(benchPolicy))), Peers: []string{policy.RoleApp}}
	ids := must(identity.Mint(cfg.Session, cfg.Manifest, role, policy.RoleApp))
	cfg.Identity = ids[role]
	check(json.Unmarshal([]byte(benchPolicy), &cfg.Policy), cfg.Identity.WriteDir(dir))
	listen := func() (*os.File, *wire.Client) {
		listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
		defer listener.Close()
		return must(listener.File()), must(wire.NewClient(ids[policy.RoleApp], "fs", must(wire.DialURL("https://"+listener.Addr().String()))))
	}
	socket, bare := listen()
	cmd := as("bare", dir)
	cmd.ExtraFiles = []*os.File{socket}
	run(b, cmd)

	b.Run("alone", func(b *testing.B) {
		alone := doortest.Serve(b, as("twin", "serve", "--policy", rowsFile, "--session", b.TempDir()))
		compare(b, must(wire.Open(alone.Dir, "fs")), bare)
	})
	b.Run("launched", func(b *testing.B) {
		log := must(audit.Create(filepath.Join(b.TempDir(), audit.FileName), audit.Header{}))
		link, files, err := startup.NewLink(cfg, startup.Events{Audit: func(e audit.Entry) { check(log.Append(e)) }})
		check(err)
		cmd := as("twin")
		cmd.Env, cmd.Stdin, cmd.Stdout, cmd.ExtraFiles = []string{startup.Env + "=1"}, files.Stdin, files.Stdout, []*os.File{files.Sockets}
		run(b, cmd)
		socket, client := listen()
		check(files.Close(), link.Give(policy.FaceDoor, socket))
		compare(b, client, bare)
		check(link.Close(), log.Close(0))
	})
}

func compare(b *testing.B, door, bare *wire.Client) {
	const turn = 100
	body := strings.Repeat("The quick brown fox asks for a task, and gets 42 of them. A\n", 10)
	take := func(client *wire.Client) time.Duration {
		start := time.Now()
		for range turn {
			resp := must(client.Do(b.Context(), http.MethodPut, "/v0/files/notes/today.txt", strings.NewReader(body)))
			check(resp.Body.Close())
			if resp.StatusCode != http.StatusCreated || len(body) != 600 {
				b.Fatalf("%d bytes got %d", len(body), resp.StatusCode)
			}
		}
		return time.Since(start) / turn
	}
	var doorTimes, bareTimes []time.Duration
	for b.Loop() {
		doorTimes, bareTimes = append(doorTimes, take(door)), append(bareTimes, take(bare))
	}
	median := func(times []time.Duration) float64 { return float64(slices.Sorted(slices.Values(times))[len(times)/2]) }
	b.ReportMetric(median(doorTimes), "door-ns")
	b.ReportMetric(median(bareTimes), "bare-ns")
	b.ReportMetric(median(doorTimes)/median(bareTimes), "door/bare")
}
