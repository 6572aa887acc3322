//go:build linux

package main

import (
	"os"
	"slices"
	"strings"
)

// makeTree commits 11,000 files of 4 KiB in 110 folders. They are backdated, or git
// would doubt its index and read them all.
const makeTree = `for d in $(seq 110); do mkdir -p src/$d; seq 100000 163999 | split -l 640 - src/$d/; done
echo needle > src/needle; find src -type f -exec touch -d '1 hour ago' {} +
git init -q . && git add . && git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm files`

func (b *bench) files() error {
	defer os.RemoveAll(b.workspace() + "/src")
	defer os.RemoveAll(b.workspace() + "/.git")
	if err := finish(b.command("sh", "-ec", makeTree)); err != nil {
		return err
	}
	ways := slices.Concat([]way{direct, bubblewrap}, b.oursForWorker(), b.others())
	return b.withWorkers(ways, func(workers []worker) error {
		for _, command := range []string{"git status", "grep -r needle src"} {
			if err := inTurn(command+" over 11,000 files", 30, trials(workers, func(way) job { return job{Command: strings.Fields(command)} })); err != nil {
				return err
			}
		}
		return nil
	})
}
