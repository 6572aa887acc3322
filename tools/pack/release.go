package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// release commits the stamped sources on top of HEAD, on no branch, and tags the commit
// with version and for each module. It moves neither HEAD, the index nor a file.
// unkept is that of the package chain, as compiled from the checkout.
func release(c checkout, version string, unkept func() (string, []string, error), stdout io.Writer) error {
	if version == "" {
		return errors.New("name the version, as in `make release VERSION=v1.2.3`")
	}
	head, err := c.head()
	if err != nil {
		return err
	}
	s, err := stamp(head, version)
	if err != nil {
		return err
	}
	// Such a file could be built in here, and so pass the next check, and not be released.
	if others, err := c.text(nil, "ls-files", "--others", "--exclude-standard", "packages"); err != nil {
		return err
	} else if others != "" {
		return fmt.Errorf("these files would not be in the release; commit or remove them:\n%s", others)
	}
	if err := checkKept(unkept); err != nil {
		return err
	}
	tags := []string{version}
	for _, folder := range s.folders() {
		tags = append(tags, folder+"/"+version)
	}
	if taken, err := c.text(nil, append([]string{"tag", "--list", "--no-column"}, tags...)...); err != nil {
		return err
	} else if taken != "" {
		return fmt.Errorf("the tag %s exists, and a release never changes; take the next version", strings.Fields(taken)[0])
	}
	id, err := c.commit(s)
	if err != nil {
		return err
	}
	var updates []byte
	for _, tag := range tags {
		updates = fmt.Appendf(updates, "create refs/tags/%s %s\n", tag, id)
	}
	if _, err := c.git(updates, "update-ref", "--stdin"); err != nil { // all of them or none
		return err
	}
	_, err = fmt.Fprintf(stdout, "%s is commit %s, with %d tags. To publish it:\n  git push --atomic origin $(git tag --points-at %[1]s)\n", version, id, len(tags))
	return err
}

func checkKept(unkept func() (string, []string, error)) error {
	newest, files, err := unkept()
	if err != nil || len(files) == 0 {
		return err
	}
	number, err := strconv.Atoi(newest)
	if err != nil {
		return err
	}
	return fmt.Errorf("the built-in data differs from the kept set %s in %s, so a later release could not open the chains that this one saves\n"+
		"hint: run `go test ./packages/chain -run EveryRelease -release %04d` and commit what it writes", newest, strings.Join(files, ", "), number+1)
}

// commit writes the sources as a commit. It has a fixed author and its parent's
// time, so that anyone can make the same one.
func (c checkout) commit(s *sources) (string, error) {
	scratch, err := os.MkdirTemp("", "sharness-release-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	c.env = []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		c.env = append(c.env, role+"_NAME=make release", role+"_EMAIL=release@sharness.invalid", fmt.Sprintf("%s_DATE=@%d +0000", role, s.parent.time.Unix()))
	}
	if _, err := c.git(nil, "read-tree", s.parent.id); err != nil {
		return "", err
	}
	var entries []byte
	for name, data := range s.files {
		if bytes.Equal(data, s.parent.files[name]) {
			continue
		}
		blob, err := c.text(data, "hash-object", "-w", "--stdin")
		if err != nil {
			return "", err
		}
		entries = fmt.Appendf(entries, "100644 %s\t%s\x00", blob, name)
	}
	if _, err := c.git(entries, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	root, err := c.text(nil, "write-tree")
	if err != nil {
		return "", err
	}
	message := "Release " + s.version + "\n\nThe modules require each other at this version, since go install refuses\nreplace lines.\n"
	return c.text([]byte(message), "commit-tree", "--no-gpg-sign", "-p", s.parent.id, root)
}
