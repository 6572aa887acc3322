//go:build slow

package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// loadClient sends $TOKEN to a URL: from 500 connections that read 10 KB a second,
// or 100,000 times. It waits for a line wherever it is to be measured.
const loadClient = `package main
import ("fmt"; "io"; "log"; "net/http"; "os"; "sync"; "time")
func get(c *http.Client) io.ReadCloser {
	request, _ := http.NewRequest("GET", os.Args[2], nil)
	request.Header.Set("Authorization", "Bearer "+os.Getenv("TOKEN"))
	response, err := c.Do(request)
	if err != nil || response.StatusCode != 200 { log.Fatal(response, err) }
	return response.Body
}
func client() *http.Client {
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: 65536}}}
}
func main() {
	var all sync.WaitGroup
	if os.Args[1] == "slow" {
		for range 500 {
			body := get(client())
			all.Go(func() {
				for range 100 {
					if _, err := io.CopyN(io.Discard, body, 1000); err != nil { log.Fatal(err) }
					time.Sleep(100 * time.Millisecond)
				}
			})
		}
		all.Wait()
		fmt.Println("read")
		fmt.Scanln()
		return
	}
	c := client()
	for wave := range 5 {
		for range 4 {
			all.Go(func() { for range 5000 { get(c).Close() } })
		}
		all.Wait()
		fmt.Println("wave", wave)
		fmt.Scanln()
	}
}`

func startLoad(b *testing.B, mode string, handler http.Handler) (*rig.World, *rig.Process) {
	w := rig.New(b).With("TOKEN=" + netToken)
	w.GoBuild("load", w.Write("~/load/load.go", loadClient))
	site := w.HTTP2("api.test", handler)
	return w, w.StartContain("./load "+mode+" "+site.URL, site.Flags("--secrets", "TOKEN@"+site.URL)...)
}

// statusMiB returns a field of /proc/PID/status.
func statusMiB(w *rig.World, pid int, field string) float64 {
	_, rest, _ := strings.Cut(w.Read(fmt.Sprintf("/proc/%d/status", pid)), field+":")
	kib, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	return kib / 1024
}

func BenchmarkSlowReadersOfADecryptedSite(b *testing.B) {
	piece := make([]byte, 64<<10)
	w, launcher := startLoad(b, "slow", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(piece)
		}
	}))
	launcher.Await("read\n")
	peak := statusMiB(w, doorProcess(launcher, netDoor), "VmHWM") + statusMiB(w, doorProcess(launcher, "sharness-ai-kms"), "VmHWM")
	launcher.Wait().OK()
	b.ReportMetric(peak, "MiB-peak")
	if peak > 256 {
		b.Errorf("the doors held %.0f MiB together", peak)
	}
}

func BenchmarkTheKMSOverManyUnwraps(b *testing.B) {
	w, launcher := startLoad(b, "many", rig.Text(""))
	var held []float64
	for wave := range 5 {
		launcher.Await(fmt.Sprintln("wave", wave))
		held = append(held, statusMiB(w, doorProcess(launcher, "sharness-ai-kms"), "RssAnon"))
		launcher.Send("")
	}
	launcher.Wait().OK()
	b.ReportMetric(held[0], "MiB-at-20000")
	b.ReportMetric(held[4], "MiB-at-100000")
	if held[4] > held[0]+3 {
		b.Errorf("after each 20,000 unwraps the kms held %.1f MiB", held)
	}
}
