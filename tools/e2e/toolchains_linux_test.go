//go:build slow

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestToolchainsNodeFromNvm(t *testing.T) {
	w := world(t)
	const bin = "~/.nvm/versions/node/v20/bin"
	ownNode(t, w, bin)
	w = w.WithPath(bin)
	w.Contain(`node -e 'fs.writeFileSync("where", process.execPath)'`).OK()
	w.Holds("where", w.Path(bin+"/node"))
	// Agents run their commands in login shells.
	w.Contain(`bash -lc 'command -v node'`).OK().PrintsOnly(w.Path(bin + "/node"))
	w.Contain("touch " + bin + "/planted").Fails()
	w.Sh("touch " + bin + "/planted").OK()
}

func TestToolchainsPythonFromPyenv(t *testing.T) {
	w := world(t)
	rig.Need(t, "python3")
	w.Sh("python3 -m venv --without-pip --copies ~/.pyenv/versions/3").OK()
	w.Write("~/.pyenv/version", "3")
	w.Program("~/.pyenv/shims/python", "#!/bin/sh\nexec \"$HOME/.pyenv/versions/$(cat ~/.pyenv/version)/bin/python\" \"$@\"\n")
	w = w.WithPath("~/.pyenv/shims")
	w.Contain(`realpath "$(python -c 'import sys; print(sys.prefix)')"; python -m venv --without-pip .venv`).OK().PrintsOnly(w.Path("~/.pyenv/versions/3"))
	// The app's own venv starts at the next launch, although its links are the app's.
	w.Sharness("contain", "--", ".venv/bin/python", "-c", "import sys; print(sys.prefix)").OK().PrintsOnly(w.Path(".venv"))
}

func TestToolchainsActivatedVenv(t *testing.T) {
	w := world(t)
	rig.Need(t, "python3")
	w.Sh("python3 -m venv --without-pip ~/venvs/project").OK()
	w.Sh(`. ~/venvs/project/bin/activate; sharness-ai contain -- sh -c 'python3 -c "import sys; print(sys.prefix)"'`).OK().PrintsOnly(w.Path("~/venvs/project"))
}

func TestToolchainsCargo(t *testing.T) {
	w := world(t)
	sysroot, err := exec.Command("rustc", "--print", "sysroot").Output()
	if err != nil || !w.Exists(strings.TrimSpace(string(sysroot))+"/bin/cargo") {
		testskip.Missing(t, "a Rust toolchain to put under the home")
	}
	rig.Need(t, "cc")
	w.Adopt("~/.rustup/toolchains/stable", strings.TrimSpace(string(sysroot)), "bin", "lib")
	w.In(w.Mkdir("~/.cargo/bin")).Sh("ln -s ~/.rustup/toolchains/stable/bin/* .").OK()
	w = w.WithPath("~/.cargo/bin").WithPath("~/.local/bin")
	w.Contain("cargo init -q --vcs none --name hello; cargo run -q --offline; cargo install -q --offline --path .").OK().PrintsOnly("Hello, world!")
	w.Contain("hello; cargo build -v --offline").OK().PrintsOnly("Hello, world!").Says("Fresh hello")
	w.Lacks("~/.cargo/bin/hello")
}

func TestDebuggers(t *testing.T) {
	w := world(t)
	for _, program := range []string{"cc", "make", "gdb"} {
		rig.Need(t, program)
	}
	w.Write("app.c", "#include <stdio.h>\nint twice(int n) { return 2 * n; }\nint main(void) { printf(\"%d\\n\", twice(21)); }\n")
	w.Contain("make -s app CFLAGS=-g; ./app").OK().PrintsOnly("42")
	w.Contain("gdb -q -batch -ex 'break twice' -ex run -ex continue ./app").OK().Prints("twice (n=21)", "exited normally").Omits("warning: Error")
	w.Contain("cc -g -fsanitize=address,undefined -o checked app.c; ./checked").OK().PrintsOnly("42")
	rig.Need(t, "strace")
	w.Contain("strace -f -e trace=write ./app").OK().Says(`write(1, "42\n", 3`)
}
