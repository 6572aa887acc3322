//go:build slow

package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestIPCInside(t *testing.T) {
	w := world(t)
	rig.Need(t, "python3")
	w.Write("ipc.py", `import asyncio, multiprocessing, os, pty, sys

async def greet(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    writer.write(b"socket")
    writer.close()

async def main() -> None:
    for path in [os.environ["TMPDIR"] + "/s.sock", "s.sock", os.path.expanduser("~/s.sock") if len(os.environ["HOME"]) < 100 else "t.sock", "\0abstract"]:
        async with await asyncio.start_unix_server(greet, path):
            reader, _ = await asyncio.open_unix_connection(path)
            print((await reader.read()).decode())
    child = await asyncio.create_subprocess_exec("echo", "child", stdout=asyncio.subprocess.PIPE)
    print((await child.communicate())[0].decode().strip())

if __name__ == "__main__":
    asyncio.run(main())
    with multiprocessing.get_context("forkserver").Pool(2) as pool:
        print(pool.map(abs, [-1, -2]))
    print(os.isatty(pty.openpty()[1]))
`)
	var flags []string
	if rig.Bare() { // for the semaphores of multiprocessing
		flags = []string{"--write", "/dev/shm"}
	}
	w.Contain(`python3 ipc.py; mkfifo "$TMPDIR/fifo"; echo fifo >"$TMPDIR/fifo" & cat "$TMPDIR/fifo"; flock lock echo locked`, flags...).OK().
		PrintsOnly("socket\nsocket\nsocket\nsocket\nchild\n[1, 2]\nTrue\nfifo\nlocked")
}

func TestIPCHostSocketNeedsAGrant(t *testing.T) {
	w := world(t)
	rig.Need(t, "python3")
	w.Write("serve.py", `import socket, sys
server: socket.socket = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1].replace("@", "\0"))
server.listen()
print("listening", flush=True)
while True:
    with server.accept()[0] as peer:
        peer.sendall(b"answered")
`)
	w.Write("call.py", `import socket, sys
peer: socket.socket = socket.socket(socket.AF_UNIX)
peer.connect(sys.argv[1].replace("@", "\0"))
print(peer.recv(99).decode())
`)
	engine, abstract := w.Mkdir("~/run")+"/engine.sock", fmt.Sprint("@host-", os.Getpid())
	for _, address := range []string{engine, abstract} {
		w.Start("python3", "serve.py", address).Await("listening")
		w.Sh("python3 call.py " + address).OK().PrintsOnly("answered")
		w.Contain("python3 call.py " + address).Fails()
	}
	w.Contain("python3 call.py "+engine, "--socket", engine).OK().PrintsOnly("answered")

	// An older kernel cannot keep a visible socket closed, and then the launch says so.
	if r := w.Contain("python3 call.py "+engine, "--read", "~/run"); r.Exit == 0 {
		r.Says("note:", "socket", "Landlock")
	} else {
		r.Fails()
	}
}
