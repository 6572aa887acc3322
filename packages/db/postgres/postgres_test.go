package postgres

import (
	"bytes"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestAcceptsIsTheDoors(t *testing.T) {
	if accepts, err := os.ReadFile("ACCEPTS.json"); err != nil || !bytes.Equal(accepts, Door().Accepts) {
		t.Error("ACCEPTS.json differs from the door's", err)
	}
}

func TestAServerThatHangsUpIsA502(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	node := doortest.Start(t, Door(), doortest.Options{Secrets: map[string]string{"PW": "hunter2"}, Rows: []policy.Row{
		{Resource: "postgres://u@" + listener.Addr().String() + "/d", Op: dbrules.OpPostgres, Where: &policy.Where{Secret: "PW"}},
		{Resource: "/", Op: dbrules.OpSelect},
	}})
	status, answer := node.Call("POST", "/v0/select", `{"table":"t"}`)
	if status != http.StatusBadGateway || !strings.Contains(answer, "cannot be reached") || strings.Contains(answer, "hunter2") {
		t.Error(status, answer)
	}
}

func TestABadURLStopsTheDoorUnquoted(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://u:hunter2@localhost/d":          "holds a password",
		"postgres://u@localhost/d?password=hunter2": "holds a password",
		"postgres://u@localhost/d?host=hunter2":     "may have sslmode",
		"postgres://u@localhost/d?sslmode=hunter2":  "sslmode is one of",
		"host=localhost password=hunter2":           "is written as",
	} {
		_, err := doortest.Try(t, Door(), doortest.Options{Rows: []policy.Row{{Resource: url, Op: dbrules.OpPostgres}}})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
