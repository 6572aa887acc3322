package main

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-.].*)?$`)

// builder installs programs from the packed proxy, as a user would, so an archive
// holds exactly what `go install` gives. It has a module cache of its own, since
// the caller's would keep a version that may yet be packed from another commit.
type builder struct {
	*sources
	goroot, gopath string
	env            []string
	// installed has the files of the programs that are built, by architecture and folder.
	installed map[[2]string]string
}

func newBuilder(s *sources, proxy tree, scratch string) (*builder, error) {
	if err := proxy.write(filepath.Join(scratch, "proxy")); err != nil {
		return nil, err
	}
	for _, program := range s.programs() {
		if err := s.download(s.owner(program), filepath.Join(scratch, "download")); err != nil {
			return nil, err
		}
	}
	out, err := output(exec.Command("go", "env", "GOROOT", "GOMODCACHE", "GOCACHE"))
	if err != nil {
		return nil, err
	}
	own := strings.Split(string(out), "\n")
	b := &builder{sources: s, goroot: own[0], gopath: filepath.Join(scratch, "go"), installed: map[[2]string]string{}}
	// Nothing else of the caller's environment may change the build.
	b.env = []string{
		"GOENV=off", "GOTOOLCHAIN=local", "CGO_ENABLED=0", "GOOS=linux", "GOCACHE=" + own[2], "GOPATH=" + b.gopath, "TMPDIR=" + scratch,
		"GOPROXY=" + fileURL(filepath.Join(scratch, "proxy")) + "," + fileURL(filepath.Join(own[1], "cache", "download")),
		"GOSUMDB=off", // checkSums takes its place
	}
	return b, nil
}

// download has the caller's cache hold what a module requires of other people's, by
// the caller's own settings. It works in dir, on a go.mod that has no siblings.
func (s *sources) download(folder, dir string) error {
	f, err := modfile.Parse(folder+"/go.mod", s.files[folder+"/go.mod"], nil)
	if err != nil {
		return err
	}
	for _, sibling := range s.modules[folder].requires {
		err = errors.Join(err, f.DropRequire(modulePrefix+sibling))
	}
	f.Cleanup()
	if err := errors.Join(err, tree{"go.mod": modfile.Format(f.Syntax), "go.sum": s.files[folder+"/go.sum"]}.write(dir)); err != nil {
		return err
	}
	cmd := exec.Command("go", "mod", "download")
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	_, err = output(cmd)
	return err
}

// fileURL returns a folder as an entry of GOPROXY.
func fileURL(dir string) string {
	return strings.ReplaceAll((&url.URL{Scheme: "file", Path: dir}).String(), ",", "%2C")
}

// install returns the files of programs, and builds those that it has not yet.
func (b *builder) install(arch string, programs []string) (files []string, _ error) {
	for _, program := range programs {
		key := [2]string{arch, program}
		if b.installed[key] == "" {
			cmd := exec.Command(filepath.Join(b.goroot, "bin", "go"), "install", "-trimpath", "-ldflags=-s", "-modcacherw", modulePrefix+program+"@"+b.version)
			cmd.Dir, cmd.Env = filepath.Dir(b.gopath), append([]string{"GOARCH=" + arch}, b.env...)
			if _, err := output(cmd); err != nil {
				return nil, err
			}
			bin := filepath.Join(b.gopath, "bin")
			if arch != runtime.GOARCH {
				bin = filepath.Join(bin, "linux_"+arch)
			}
			b.installed[key] = filepath.Join(bin, path.Base(program))
		}
		files = append(files, b.installed[key])
	}
	return files, nil
}

// choose returns the programs to build, the front door first, and the names of those
// that it bundles. It is such a node when it is started under the node's name.
func (b *builder) choose() (programs, bundled []string, _ error) {
	programs = []string{"cmd/" + frontDoor}
	front, err := b.install(runtime.GOARCH, programs)
	if err != nil {
		return nil, nil, err
	}
	for _, program := range b.programs() {
		name := path.Base(program)
		version, err := runAs(front[0], name, "--version")
		switch {
		case err != nil:
			return nil, nil, err
		case name == frontDoor:
		case bytes.HasPrefix(version, []byte(name+" ")):
			bundled = append(bundled, name)
		default:
			programs = append(programs, program)
		}
	}
	return programs, bundled, nil
}

// runAs runs a program under a name, with nothing of the caller's that could show in its answer.
func runAs(file, name string, args ...string) ([]byte, error) {
	cmd := exec.Command(file, args...)
	cmd.Args[0], cmd.Dir, cmd.Env = name, "/", []string{}
	return output(cmd)
}

// addPrograms adds programs to an archive's files, with the licences of what is linked into them.
func (b *builder) addPrograms(to tree, arch string, programs []string) error {
	files, err := b.install(arch, programs)
	if err != nil {
		return err
	}
	origins := map[string]string{"go": b.goroot}
	for i, file := range files {
		if to["bin/"+filepath.Base(file)], err = os.ReadFile(file); err != nil {
			return err
		}
		info, err := buildinfo.ReadFile(file)
		if err != nil {
			return err
		}
		if err := b.checkSums(programs[i], info); err != nil {
			return err
		}
		for _, dep := range info.Deps {
			if !strings.HasPrefix(dep.Path, modulePrefix) {
				dir, dirErr := module.EscapePath(dep.Path)
				version, versionErr := module.EscapeVersion(dep.Version)
				if err := errors.Join(dirErr, versionErr); err != nil {
					return err
				}
				origins[dep.Path] = filepath.Join(b.gopath, "pkg", "mod", dir+"@"+version)
			}
		}
	}
	for name, dir := range origins {
		if err := addLicences(to, name, dir); err != nil {
			return err
		}
	}
	return nil
}

// checkSums holds all that is linked into a program to its go.sum, which `go install` does not read.
func (s *sources) checkSums(program string, info *buildinfo.BuildInfo) error {
	name := s.owner(program) + "/go.sum"
	for _, dep := range info.Deps {
		line := fmt.Sprintf("\n%s %s %s\n", dep.Path, dep.Version, dep.Sum)
		if !strings.HasPrefix(dep.Path, modulePrefix) && !strings.Contains("\n"+string(s.files[name]), line) {
			return fmt.Errorf("%s was built with %s, which is not in %s", path.Base(program), strings.TrimSpace(line), name)
		}
	}
	return nil
}

func addLicences(to tree, name, dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && entry.Type().IsRegular() && licenceFile.MatchString(entry.Name()) {
			to[path.Join(docFolder, "licenses", name, entry.Name())], err = os.ReadFile(filepath.Join(dir, entry.Name()))
		}
	}
	return err
}
