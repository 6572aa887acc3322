// Repo writes and checks the repository's module bookkeeping.
//
//	go run ./tools/repo sync [FOLDER...]   write go.work, go.mod, go.sum and the catalogue
//	go run ./tools/repo check [FOLDER...]  report drift, missing files and forbidden imports
//	go run ./tools/repo list [-json]       print the folder of every module
//
// A FOLDER is a module's folder, relative to the root of the checkout. Without
// one, sync and check cover every module.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

var errUsage = errors.New("usage: repo sync [FOLDER...] | check [FOLDER...] | list [-json]")

func main() {
	err := run(".", os.Args[1:], os.Stdout)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "repo:", err)
	if errors.Is(err, errUsage) {
		os.Exit(2)
	}
	os.Exit(1)
}

func run(dir string, args []string, stdout io.Writer) error {
	if len(args) == 0 || !slices.Contains([]string{"sync", "check", "list"}, args[0]) {
		return errUsage
	}
	r, err := load(dir)
	if err != nil {
		return err
	}
	if args[0] == "list" {
		return r.list(args[1:], stdout)
	}
	chosen, err := r.choose(args[1:])
	if err != nil {
		return err
	}
	if args[0] == "sync" {
		return r.sync(chosen)
	}
	problems := r.check(chosen)
	if len(problems) > 0 {
		fmt.Fprintln(stdout, strings.Join(problems, "\n"))
		return fmt.Errorf("%d to mend", len(problems))
	}
	return nil
}

func (r *repo) list(flags []string, stdout io.Writer) error {
	var dirs []string
	for _, m := range r.modules {
		dirs = append(dirs, m.dir)
	}
	switch {
	case len(flags) == 0:
		_, err := fmt.Fprintln(stdout, strings.Join(dirs, "\n"))
		return err
	case slices.Equal(flags, []string{"-json"}):
		return json.NewEncoder(stdout).Encode(dirs)
	}
	return errUsage
}
