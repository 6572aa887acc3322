package discover

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitindex"
)

// trackedIn returns the paths in a git folder's index, and the folders above them.
// From an index that cannot be read it returns none, so that more is hidden.
func trackedIn(gitFolder string) map[string]bool {
	tracked := map[string]bool{}
	shared, _ := filepath.Glob(policy.QuotePattern(gitFolder) + "/sharedindex.*") // a split index has most of its names there
	for _, file := range append(shared, gitFolder+"/index") {
		text := []byte(readSmall(file, gitindex.MaxSize))
		for _, hashSize := range []int{gitindex.SHA1, gitindex.SHA256} {
			var names []string
			if _, err := gitindex.Read(text, hashSize, func(e gitindex.Entry) { names = append(names, string(e.Name)) }); err != nil {
				continue
			}
			for _, name := range names {
				for name = strings.TrimSuffix(name, "/"); !tracked[name]; name = path.Dir(name) {
					tracked[name] = true
				}
			}
			break
		}
	}
	return tracked
}
