// Repo writes and checks the repository's module bookkeeping.
//
//	go run ./tools/repo sync [FOLDER...]   write go.work, go.mod, go.sum and targets.json
//	go run ./tools/repo check [FOLDER...]  report drift, missing files, broken links and breaches of the architecture
//	go run ./tools/repo list [-json]       print the folder of every module
//	go run ./tools/repo vectors [-json]    print those whose tests run vectors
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

var errUsage = errors.New("usage: repo sync [FOLDER...] | check [FOLDER...] | list [-json] | vectors [-json]")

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
	if len(args) == 0 || !slices.Contains([]string{"sync", "check", "list", "vectors"}, args[0]) {
		return errUsage
	}
	r, err := load(dir)
	if err != nil {
		return err
	}
	switch args[0] {
	case "list":
		return list(r.modules, args[1:], stdout)
	case "vectors":
		return list(slices.DeleteFunc(r.modules, func(m *module) bool { return !r.runsVectors(m) }), args[1:], stdout)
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
		return fmt.Errorf("problems found: %d", len(problems))
	}
	return nil
}

func list(modules []*module, flags []string, stdout io.Writer) error {
	var dirs []string
	for _, m := range modules {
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
