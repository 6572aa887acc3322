package launch

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
)

const maxGitConfig = 1 << 20

// gitConfigs match, in a git folder, the files in which a remote's address is kept.
const gitConfigs = "/{config,config.worktree,worktrees/*/config.worktree,modules/{*,*/*,*/*/*,*/*/*/*}/config}"

// FindSecret refuses a secret whose value the app could read in a repository's settings.
// within returns the name of one whose value is in a text, or "".
func (*Guard) FindSecret(plans []*sandbox.Plan, paths hostpath.Resolver, within func([]byte) string) error {
	for _, plan := range plans {
		for _, folder := range plan.GitFolders() {
			files, _ := paths.Glob(policy.QuotePattern(folder) + gitConfigs) // the app cannot read what is closed either
			for _, file := range files {
				if p, _ := paths.Resolve(file); p.Mode.IsRegular() && plan.Reach(p.Real).Read {
					if err := checkGitConfig(p.Real, within); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func checkGitConfig(file string, within func([]byte) string) error {
	config, err := os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil // the app cannot open it either
	}
	defer config.Close()
	text, _ := io.ReadAll(io.LimitReader(config, maxGitConfig)) // what could be read is enough
	refuse := func(name, where, fix string) error {
		return &policy.Refusal{
			Err:  fmt.Errorf("%s in %q holds the value of %s, which the app would read", where, file, name),
			Hint: fix + "; inside, git gets the secret from --secrets, and outside from a credential helper",
		}
	}
	settings, _ := gitconfig.Parse(string(text)) // what follows a fault is searched as text
	for _, setting := range settings {
		name := within(decodings(setting.Value))
		if name == "" || within(decodings(setting.Subsection)) != "" {
			continue
		}
		if setting.Key == "remote.url" {
			return refuse(name, fmt.Sprintf("the address of the remote %q", setting.Subsection), "take it out with `git remote set-url NAME https://HOST/PATH`")
		}
		return refuse(name, "the setting "+setting.Key, "take it out with `git config --edit`")
	}
	if name := within(text); name != "" {
		return refuse(name, "a line", "take it out with `git config --edit`")
	}
	return nil
}

// decodings returns a value with what it means as a URL, and as a header of basic authentication.
func decodings(value string) []byte {
	unescaped, _ := url.PathUnescape(value)                                                // most are no URL
	decoded, _ := base64.StdEncoding.DecodeString(value[strings.LastIndex(value, " ")+1:]) // nor a header
	return append([]byte(value+"\n"+unescaped+"\n"), decoded...)
}
