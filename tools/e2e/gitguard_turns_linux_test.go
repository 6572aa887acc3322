//go:build slow

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// The host and the app change remembered names in turn, and then must see the same.
func TestGitGuardAgreesAfterRandomChanges(t *testing.T) {
	folders := []string{"refs/heads/d", "refs/heads/d/e", "refs/remotes", "rebase-merge", "modules/lib/refs/heads/d"}
	names := append([]string{
		"refs/heads/a", "refs/heads/a.lock", "refs/heads/d/a", "refs/heads/d/e/a", "refs/remotes/HEAD", "packed-refs", "MERGE_HEAD",
		"worktrees/linked/index", "worktrees/linked/MERGE_HEAD", "modules/lib/refs/heads/d/a",
	}, folders...)
	changes := []string{
		"text >$a", "text >>$a", "text >next; mv -T next $a", "text >$a.lock; mv -T $a.lock $a",
		"text >next; mv -T next $a; text >next; mv -T next $a", // which reuses an inode's number
		"mv -T $a $b", "rm -r $a", "rm -r $a; text >$a", "rm -r $d; mkdir -p $d", "mkdir -p $d; text >$d/a",
		"mv $d next; cp -r next $d; rm -r next", "truncate -s $size $a", "chmod u+x $a", "touch $a",
		"test -f $a && exec 3<$a", "exec 3<&-",
		"text >$a; sleep 0.07", // the door does its chores
	}
	// Git starts with an access(2) too.
	view := fmt.Sprintf("test -x refs; stat -c '%%n %%A %%s %%i %%y' %s; cksum %[1]s; ls -a refs/heads %s", strings.Join(names, " "), strings.Join(folders, " "))
	const shell = `set +e; cd .git; export LC_ALL=C; text() { yes $step | head -c $size; }; while read -r line; do eval "$line" 2>/dev/null; done`
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, random := guardedRepository(t), rand.New(rand.NewPCG(seed, 0))
			pick := func(from ...string) string { return from[random.IntN(len(from))] }
			host, app := converse(w.Start("sh", "-c", shell)), converse(w.StartContain(shell))
			var history []string
			for step := range 60 {
				change := fmt.Sprintf("step=%d size=%s a=%s b=%s d=%s; %s",
					step, pick("0", "41", "41", "5000", "40000"), pick(names...), pick(names...), pick(folders...), pick(changes...))
				if step%2 == 0 {
					history = append(history, "host: "+change)
					host(change)
				} else {
					history = append(history, "app:  "+change)
					app(change)
				}
				if got, want := app(view), host(view); got != want || !strings.Contains(want, "main") {
					t.Fatalf("%s\nthe app sees:\n%s\nthe host sees:\n%s", strings.Join(history, "\n"), got, want)
				}
			}
		})
	}
}
