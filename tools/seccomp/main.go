// Seccomp compiles the sandbox's filters to BPF with libseccomp, for amd64 and
// arm64. The sandbox embeds the result, so it needs no C library itself.
//
//	go run . [-check] FOLDER
package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	seccomp "github.com/seccomp/libseccomp-golang"
)

var architectures = map[string]seccomp.ScmpArch{"amd64": seccomp.ArchAMD64, "arm64": seccomp.ArchARM64}

func main() {
	check := flag.Bool("check", false, "fail if the folder's programs are out of date, and write nothing")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: seccomp [-check] FOLDER")
		os.Exit(2)
	}
	if err := run(flag.Arg(0), *check); err != nil {
		fmt.Fprintln(os.Stderr, "seccomp:", err)
		os.Exit(1)
	}
}

func run(folder string, check bool) error {
	for goarch, arch := range architectures {
		for _, f := range filters() {
			program, err := f.compile(arch)
			if err != nil {
				return fmt.Errorf("%s for %s: %w", f.name, goarch, err)
			}
			path := filepath.Join(folder, goarch, f.name+".bpf")
			if check {
				if have, err := os.ReadFile(path); err != nil || !bytes.Equal(have, program) {
					return fmt.Errorf("%s is out of date; run make generate with libseccomp 2.6.0", path)
				}
				continue
			}
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(path, program, 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}
