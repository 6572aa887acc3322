package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/door/level"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// inputFiles are the files that flags named. A launch hands them to the launcher's
// guard, so every file that goes into a policy is read through add.
type inputFiles []policy.Input

func (files *inputFiles) add(kind policy.InputKind, path string) (policy.Input, error) {
	in, err := policy.ReadInput(kind, path)
	if err == nil {
		*files = append(*files, in)
	}
	return in, err
}

// loadFlags are --layer and --compiler. Every verb that compiles a policy
// registers them, and calls load for a file or under for a document.
type loadFlags struct {
	layers, compilers, trust, ids []string
	timeout                       time.Duration
	// read has the policy's file and the layers', once they are read.
	read inputFiles
	// issued are the folders of the outside identities that compilers are asked with.
	issued []string
}

func (f *loadFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.layers, "layer", nil, "allow only what the policy in `FILE` allows too; repeatable")
	flags.StringArrayVar(&f.compilers, "compiler", nil, "have an organisation's compiler narrow the policy, as `LEVEL=URL`")
	flags.StringArrayVar(&f.trust, "compiler-trust", nil, "the folder with a compiler's ca.pem and your cert.pem and key.pem, as `[LEVEL=]DIR`")
	flags.StringArrayVar(&f.ids, "compiler-id", nil, "the SPIFFE ID of a compiler that has an outside identity, as `[LEVEL=]ID`")
	flags.DurationVar(&f.timeout, "compiler-timeout", 10*time.Second, "how long a compiler may take to answer")
}

// load reads a document of any level, or a saved chain, for this host.
func (f *loadFlags) load(a app, path string) (chain.Chain, error) {
	host, err := a.host()
	if err != nil { // a policy can be shown where it cannot be launched
		host = launcher.Host{Doors: a.vocabularies()}
	}
	return f.under(host, func(o chain.Options) (chain.Chain, error) {
		in, err := f.read.add(policy.InputPolicy, path)
		if err != nil {
			return nil, err
		}
		return o.Load(in, host.Doors)
	})
}

// under compiles for this host, with the layers and compilers.
func (f *loadFlags) under(host launcher.Host, compile func(chain.Options) (chain.Chain, error)) (chain.Chain, error) {
	here := placesOf(host)
	o, err := f.options(host.Doors, here.real())
	if err != nil {
		return nil, err
	}
	c, err := compile(o)
	if err != nil {
		return nil, err
	}
	if n, ok := c[0].Body().(*policy.Nouns); ok && n.Level == 3 && n.Layer != "" {
		o.Tell(fmt.Sprintf(`the key "layer" is only a label, so %q applies nothing; --layer and "layers" do`, n.Layer))
	}
	return c, here.checkLayers(c)
}

func (f *loadFlags) options(doors policy.Vocabularies, real narrow.Real) (chain.Options, error) {
	o := chain.Options{Real: real, Compilers: map[int]chain.Compiler{}}
	o.Tell = func(message string) { say.Line(os.Stderr, "warning: %s", message) }
	f.read, f.issued = nil, nil
	for _, path := range f.layers {
		in, err := f.read.add(policy.InputLayer, path)
		if err != nil {
			return o, fmt.Errorf("--layer: %w", err)
		}
		layers, err := chain.LayersOf(in, doors, o.Real)
		if err != nil {
			return o, fmt.Errorf("--layer: %w", err)
		}
		o.Layers = append(o.Layers, layers...)
	}
	trust, ids := byLevel(f.trust), byLevel(f.ids)
	for _, entry := range f.compilers {
		n, url := cutLevel(entry)
		dir := cmp.Or(trust[n], trust[0])
		switch {
		case n == 0:
			return o, frontend.Usagef("--compiler takes a level from 5 to 2 and a URL, as in 3=https://HOST:PORT")
		case o.Compilers[n] != nil:
			return o, frontend.Usagef("--compiler names level %d twice", n)
		case dir == "":
			return o, frontend.Usagef("--compiler needs --compiler-trust DIR, the folder with that compiler's ca.pem and your cert.pem and key.pem")
		case f.timeout <= 0:
			return o, frontend.Usagef("--compiler-timeout must be more than zero")
		}
		remote, err := f.newCompiler(n, url, dir, cmp.Or(ids[n], ids[0]))
		if err != nil {
			return o, fmt.Errorf("--compiler: %w", err)
		}
		remote.Timeout, o.Compilers[n] = f.timeout, remote
	}
	if len(f.trust) > 0 && len(f.compilers) == 0 {
		return o, frontend.Usagef("--compiler-trust needs --compiler")
	}
	if len(f.ids) > 0 && len(f.compilers) == 0 {
		return o, frontend.Usagef("--compiler-id needs --compiler")
	}
	return o, nil
}

func (f *loadFlags) newCompiler(n int, url, dir, spiffeID string) (*level.Remote, error) {
	if spiffeID == "" {
		return level.NewRemote(n, url, dir)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f.issued = append(f.issued, dir)
	return level.NewIssuedRemote(n, url, dir, spiffeID)
}

func byLevel(entries []string) map[int]string {
	values := map[int]string{}
	for _, entry := range entries {
		n, value := cutLevel(entry)
		values[n] = value
	}
	return values
}

// cutLevel reads "3=text". Without a level that compiles, it returns 0 and all of entry.
func cutLevel(entry string) (int, string) {
	before, after, found := strings.Cut(entry, "=")
	if n, err := strconv.Atoi(before); found && err == nil && n >= 2 && n <= 5 {
		return n, after
	}
	return 0, entry
}

// fromFile reports whether the policy is a file's, to which no flag can add.
func (f *loadFlags) fromFile() bool {
	return slices.ContainsFunc(f.read, func(in policy.Input) bool { return in.Kind == policy.InputPolicy })
}

func compileBody(doors policy.Vocabularies, body policy.Body) (chain.Chain, error) {
	doc, err := policy.New(body, doors...)
	if err != nil {
		return nil, err
	}
	return chain.Compile(doc)
}
