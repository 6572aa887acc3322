package e2e

import (
	"fmt"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestV0HoldsReadWriteAndExecSeparately(t *testing.T) {
	w := world(t)
	file := writePolicy(w, "v0.json", `{"pbp":1,"id":"v0","network":"none","process":{"no_new_privs":true},"files":{
		"read":[$SYSTEM,"$WORK/read","$WORK/read-write"],"write":["$WORK/write","$WORK/read-write"],"exec":[$SYSTEM,"$WORK/exec"]}}`)
	acts := map[string]string{"read": "cat %s/data", "write": "echo more >>%s/data", "exec": "%s/program"}
	for folder, allowed := range map[string]map[string]bool{
		"none":       {},
		"read":       {"read": true},
		"write":      {"write": true},
		"read-write": {"read": true, "write": true},
		"exec":       {"exec": true, "read": true}, // the kernel reads what it runs
	} {
		w.Sh(fmt.Sprintf("mkdir -p read write read-write exec none; echo text >%s/data; cp /bin/true %[1]s/program", folder)).OK()
		for act, script := range acts {
			t.Run(act+" in "+folder, func(t *testing.T) {
				w := w.For(t)
				script := fmt.Sprintf(script, w.Path(folder))
				w.Sh(script).OK()
				if r := w.Run(file, script); allowed[act] {
					r.OK()
				} else {
					r.Fails()
				}
			})
		}
	}
}

func TestV0WriteOnlyBeneathTmpLeavesTempFilesWorking(t *testing.T) {
	w := world(t)
	drop := w.Sh(`d=$(mktemp -d /tmp/sharness-drop.XXXXXX); echo text >$d/data; echo $d`).OK().Text()
	defer w.Sh("rm -r " + drop)
	file := writePolicy(w, "v0.json", `{"pbp":1,"id":"v0","files":{"read":[$SYSTEM],"exec":[$SYSTEM],"write":["`+drop+`"]}}`)
	w.Run(file, `f=$(mktemp); echo own >$f; cat $f; echo more >>`+drop+`/data`).OK().PrintsOnly("own")
	w.Run(file, "cat "+drop+"/data").Fails()
	w.Sh("cat " + drop + "/data").OK().PrintsOnly("text\nmore")
}

func TestV0Ports(t *testing.T) {
	w := world(t)
	listed, unlisted := w.HTTP("localhost", rig.Text("listed")), w.HTTP("localhost", rig.Text("unlisted"))
	ports := writePolicy(w, "ports.json", fmt.Sprintf(`{"pbp":1,"id":"v0","files":{"read":[$SYSTEM],"exec":[$SYSTEM]},"network":{"connect_tcp_ports":[%d]}}`, listed.Port))
	w.Run(ports, get("127.0.0.1", listed.Port)).OK().Prints("listed").Says("any address on this port")
	w.Run(ports, get("127.0.0.1", unlisted.Port)).Fails()
	w.Sh(get("127.0.0.1", unlisted.Port)).OK().Prints("unlisted")
	w.Run(writePolicy(w, "none.json", shellPolicy), get("127.0.0.1", listed.Port)).Fails()
}
