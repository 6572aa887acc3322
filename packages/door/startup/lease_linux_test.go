package startup

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestALentSocketLastsUntilItIsRetired(t *testing.T) {
	link, files, err := NewLink(Config{Role: "net/direct"}, Events{})
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	node, err := Join(files)
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs, err := streamPair()
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	defer theirs.Close()
	retire, err := link.Lend(policy.FaceSites, "bash", theirs)
	if err != nil {
		t.Fatal(err)
	}
	socket, err := node.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	ctx := socket.Context(t.Context())
	if socket.Face != policy.FaceSites || socket.Subject != "bash" || ctx.Err() != nil {
		t.Fatalf("got the face %q for %q, ended: %v", socket.Face, socket.Subject, ctx.Err())
	}
	retire()
	<-ctx.Done()
}
