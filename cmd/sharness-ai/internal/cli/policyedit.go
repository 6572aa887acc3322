package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/edit"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher/inputs"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

func (a app) policyEdit() *cobra.Command {
	var changes edit.Changes
	var draft string
	cmd := &cobra.Command{
		Use:   "edit FILE",
		Short: "Change a policy, by flags or in $EDITOR, and say its new hash",
		Long: "Edit replaces the file only with a policy that compiles. A KEY is a key's full name, as in\n" +
			"network.sites, or its end. With no change among the flags, it opens a draft in $VISUAL or $EDITOR.",
		Example: "  sharness-ai policy edit agent.yaml --add sites=github.com --set memory_mb=2048",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			e, err := a.openPolicy(args[0])
			if err != nil {
				return err
			}
			if len(changes.Add)+len(changes.Set)+len(changes.Remove) == 0 {
				err = e.inEditor(draft)
			} else if draft != "" {
				err = frontend.Usagef("--draft is for an editor, and takes no other change")
			} else {
				err = e.byFlags(changes)
			}
			switch out := cmd.OutOrStdout(); {
			case err != nil:
			case frontend.IsJSON(cmd):
				err = frontend.WriteJSON(out, e.fileReport)
			case e.Hash == e.Was:
				_, err = fmt.Fprintf(out, "%s is still %s\n", say.Plain(e.File), e.Hash)
			default:
				_, err = fmt.Fprintf(out, "%s is now %s\n", say.Plain(e.File), e.Hash)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&changes.Add, "add", nil, "add one entry to a list: `KEY=VALUE`")
	flags.StringArrayVar(&changes.Set, "set", nil, "set a key: `KEY=VALUE`")
	flags.StringArrayVar(&changes.Remove, "remove", nil, "remove a key, or one entry of a list, from the fragments too: `KEY[=VALUE]`")
	flags.StringVar(&draft, "draft", "", "go on editing from this `FILE`, which an earlier edit kept")
	return frontend.WithFormat(cmd)
}

// policyFile is a file that is being edited.
type policyFile struct {
	doors policy.Vocabularies
	fileReport
	real string
	old  []byte
	// guard is nil if there is no record of what apps have written.
	guard *inputs.Guard
}

func (a app) openPolicy(file string) (*policyFile, error) {
	e := &policyFile{doors: a.vocabularies(), fileReport: fileReport{File: file}}
	real, err := filepath.EvalSymlinks(file)
	if err != nil {
		return nil, pathError("the policy", file, err)
	}
	host, hostErr := a.host()
	if hostErr == nil { // with no home there is no record of what apps have written
		_, err = host.Paths.Resolve(absolute(host.Paths, file))
		if link, planted := errors.AsType[*hostpath.LinkError](err); planted {
			return nil, link
		}
	}
	if docs, saved, err := chain.ReadFile(real, a.vocabularies()...); saved {
		return nil, fmt.Errorf("%s is a saved chain; edit the policy that it was made from, and save it again", file)
	} else if err == nil {
		e.Was = docs[0].Hash()
	}
	e.real = real
	if e.old, err = edit.Read(real); err != nil || hostErr != nil {
		return e, err
	}
	e.guard = new(host.Inputs())
	// The hash that an edit prints would vouch for the app's changes too.
	if err := e.guard.Accept(policy.Input{Kind: policy.InputPolicy, Path: file, Data: e.old}, false); errors.As(err, new(*inputs.ChangedError)) {
		say.Line(os.Stderr, "warning: %v; read all of it before you pass its hash to --expect-hash", err)
	}
	return e, nil
}

// save replaces the file if the text compiles. Faults are reported under name.
func (e *policyFile) save(name string, text []byte) error {
	doc, err := policy.Parse(name, text, e.doors...)
	if err == nil {
		if _, err = chain.Compile(doc); err != nil && isOnlyALayer(doc) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	e.Level, e.Hash = doc.Level(), doc.Hash()
	if bytes.Equal(text, e.old) {
		return nil
	}
	err = edit.Replace(e.real, e.old, text)
	if err == nil && e.guard != nil {
		_ = e.guard.Rewritten(e.File, e.old, text) // at worst, the next launch asks for a hash
	}
	return err
}

func (e *policyFile) byFlags(changes edit.Changes) error {
	text, err := edit.Apply(e.doors, e.File, e.old, changes)
	if err == nil {
		err = e.save(e.File, text)
		if fault, ok := errors.AsType[*policy.Error](err); ok {
			fault.Line = 0 // it is of a text that no file has
		}
	}
	if err != nil {
		return &policy.Refusal{Err: err, Hint: e.File + " is left as it was"}
	}
	return nil
}

// inEditor never removes a draft whose text is not in the file.
func (e *policyFile) inEditor(earlier string) (err error) {
	editor := strings.TrimSpace(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	if editor == "" {
		return frontend.Usagef("set EDITOR, or name a change with --add, --set or --remove")
	}
	start := e.old
	if earlier != "" {
		if start, err = edit.Read(earlier); err != nil {
			return err
		}
	}
	draft, err := edit.NewDraft(e.File, start)
	if err != nil {
		return err
	}
	editorErr := edit.RunEditor(editor, draft)
	text, err := edit.Read(draft)
	if err = cmp.Or(editorErr, err); err == nil {
		err = e.save(draft, text)
	}
	if err == nil || bytes.Equal(text, e.old) {
		os.RemoveAll(filepath.Dir(draft))
		if fault, ok := errors.AsType[*policy.Error](err); ok {
			fault.File = e.File
		}
		return err
	}
	return &policy.Refusal{Err: err, Hint: fmt.Sprintf(
		"%s is left as it was, and your text is kept; go on with `sharness-ai policy edit %s --draft %s`", e.File, say.Word(e.File), say.Word(draft))}
}
