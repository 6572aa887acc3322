package s3test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

// Server is a running SeaweedFS.
type Server struct {
	// URL is its S3 endpoint.
	URL   string
	filer string
}

// Start runs the program that SHARNESS_TEST_WEED names until the test ends: on
// loopback only, with its telemetry off. Without it the test is skipped, or in CI fails.
// The server holds back the first write until it is 15 seconds old.
func Start(t testing.TB) *Server {
	t.Helper()
	weed := os.Getenv("SHARNESS_TEST_WEED")
	if _, err := os.Stat(weed); err != nil {
		testskip.Missing(t, "SeaweedFS's weed, at the path in SHARNESS_TEST_WEED")
	}
	dir, err := os.MkdirTemp("", "weed") // short, for the sockets
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	identity := `{"name":%q,"credentials":[{"accessKey":%q,"secretKey":%q}],"actions":[%s]}`
	config := `{"identities":[` + fmt.Sprintf(identity, "owner", KeyID, SecretKey, `"Admin"`) + "," + fmt.Sprintf(identity, "guest", GuestKeyID, SecretKey, "") + `]}`
	must(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(config), 0o600))
	args := []string{
		"-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=256", "-volume.max=500", "-volume.minFreeSpace=0", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0",
		"-filer.localSocket=" + dir + "/filer", "-s3.localSocket=" + dir + "/s3",
	}
	ports, urls := freePorts(t, 8), map[string]string{}
	for i, part := range []string{"master", "volume", "filer", "s3"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
		urls[part] = fmt.Sprintf("http://127.0.0.1:%d", ports[2*i])
		t.Cleanup(func() { _ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, ports[2*i+1])) })
	}
	cmd := exec.Command(weed, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"HOME=" + dir}, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if answer, err := http.Get(urls["s3"]); err == nil {
			must(t, answer.Body.Close())
			return &Server{URL: urls["s3"], filer: urls["filer"]}
		} else if time.Now().After(deadline) {
			t.Fatalf("SeaweedFS did not start: %v", err)
		}
	}
}

func freePorts(t testing.TB, n int) (ports []int) {
	for range n {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		must(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// MakeBucket adds an empty bucket.
func (s *Server) MakeBucket(t testing.TB, name string) {
	t.Helper()
	answer, err := http.Post(s.filer+"/buckets/"+name+"/", "", nil)
	must(t, err)
	must(t, answer.Body.Close())
	if answer.StatusCode != http.StatusCreated {
		t.Fatalf("making the bucket %s: %s", name, answer.Status)
	}
}

// SetPolicy gives a bucket a bucket policy, as its owner. SeaweedFS takes a principal
// as a bare ARN, where Amazon takes {"AWS": ARN}, so that is rewritten.
func (s *Server) SetPolicy(t testing.TB, bucket, policy string) {
	t.Helper()
	policy = regexp.MustCompile(`\{\s*"AWS": ("[^"]*")\s*\}`).ReplaceAllString(policy, "$1")
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(policy)))
	r, err := http.NewRequest(http.MethodPut, s.URL+"/"+bucket+"?policy", strings.NewReader(policy))
	must(t, err)
	r.Header.Set("X-Amz-Content-Sha256", sum)
	owner := aws.Credentials{AccessKeyID: KeyID, SecretAccessKey: SecretKey}
	must(t, v4.NewSigner().SignHTTP(t.Context(), owner, r, sum, "s3", "us-east-1", time.Now()))
	answer, err := http.DefaultClient.Do(r)
	must(t, err)
	defer answer.Body.Close()
	if text, _ := io.ReadAll(answer.Body); answer.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("the server refuses the policy: %s", text)
	}
}

// Object returns an object's content, or "" if there is none. It asks the store
// behind the S3 endpoint, so it is a witness apart from the door.
func (s *Server) Object(t testing.TB, bucket, key string) string {
	t.Helper()
	answer, err := http.Get(s.filer + "/buckets/" + bucket + "/" + key)
	must(t, err)
	defer answer.Body.Close()
	var content strings.Builder
	if answer.StatusCode == http.StatusOK {
		_, err = io.Copy(&content, answer.Body)
		must(t, err)
	}
	return content.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
