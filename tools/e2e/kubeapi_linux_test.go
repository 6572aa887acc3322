//go:build slow

package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// apiServer is a real kube-apiserver with its etcd, on a machine that has only loopback.
type apiServer struct {
	t      *testing.T
	client *http.Client
}

func startAPIServer(t *testing.T, w *rig.World) apiServer {
	t.Helper()
	bin := os.Getenv("SHARNESS_TEST_KUBERNETES")
	if bin == "" {
		testskip.Missing(t, "kube-apiserver and etcd, in the folder $SHARNESS_TEST_KUBERNETES")
	}
	m, dir := rig.NewMachine(t), w.Mkdir(w.Root+"/cluster")
	pair := doortest.NewIssuer(t).Issue(dir+"/accounts", corp+"accounts", time.Hour) + "/tls"
	m.Start(w, bin+"/etcd", "--data-dir", dir+"/etcd")
	m.Start(w, bin+"/kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--cert-dir="+dir,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.98.0.0/24",
		"--service-account-issuer=https://cluster.test", "--service-account-key-file="+pair+".crt", "--service-account-signing-key-file="+pair+".key",
		"--authorization-mode=RBAC", "--token-auth-file="+w.Write(dir+"/tokens", "test,test,test,system:masters\n"), "--allow-privileged",
	).Await("Serving securely")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(w.Read(dir + "/apiserver.crt")))
	s := apiServer{t, &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(_ context.Context, network, address string) (conn net.Conn, err error) {
			m.Do(func() { conn, err = net.Dial(network, address) })
			return conn, err
		},
	}}}
	rig.Await(t, "the API server", func() bool {
		status, _, _ := s.send(http.MethodGet, "/readyz", "")
		return status == http.StatusOK
	})
	return s
}

func (s apiServer) send(method, path, body string) (status int, answer string, warnings []string) {
	r, _ := http.NewRequestWithContext(s.t.Context(), method, "https://127.0.0.1:6443"+path, strings.NewReader(body))
	r.Header = http.Header{"Authorization": {"Bearer test"}, "Content-Type": {"application/yaml"}}
	resp, err := s.client.Do(r)
	if err != nil {
		return 0, err.Error(), nil
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text), resp.Header.Values("Warning")
}

// post sends one object, in which an unknown field is an error.
func (s apiServer) post(namespace, object string) (status int, answer string, warnings []string) {
	field := func(name string) string {
		return regexp.MustCompile(`(?m)^` + name + `: (\S+)`).FindStringSubmatch(object)[1]
	}
	path := strings.Replace("/apis/"+field("apiVersion"), "/apis/v1", "/api/v1", 1)
	if namespace != "" {
		path += "/namespaces/" + namespace
	}
	plural := strings.Replace(strings.ToLower(field("kind"))+"s", "policys", "policies", 1)
	return s.send(http.MethodPost, path+"/"+plural+"?fieldValidation=Strict", object)
}

// create returns an object as the server has stored it. A warning fails the test too.
func (s apiServer) create(namespace, object string) string {
	s.t.Helper()
	status, answer, warnings := s.post(namespace, object)
	if status != http.StatusCreated || warnings != nil {
		s.t.Fatalf("%d %q %s\nfor\n%s", status, warnings, answer, object)
	}
	return answer
}

// namespace makes one that enforces a level of the Pod Security Standards.
func (s apiServer) namespace(name, level string) {
	s.create("", fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: %s, pod-security.kubernetes.io/warn: %[2]s}}", name, level))
	s.create(name, "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: default}")
}
