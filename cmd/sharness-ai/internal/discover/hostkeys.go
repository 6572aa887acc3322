package discover

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	netrules "github.com/sharness-ai/sharness-go/packages/net/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const maxKnownHosts = 4 << 20

// hostKeys gives the private home the public keys that the person's SSH knows the
// listed sites by, and no word of any other host. They go in the second file that
// ssh reads, so that the first stays the app's own.
func (f *finder) hostKeys() (g policy.Grants) {
	names := f.sshNames()
	if len(names) == 0 || !f.forAgents() {
		return g
	}
	file, err := f.paths.Resolve("~/.ssh/known_hosts")
	if err != nil {
		return g
	}
	if text := keysOf(names, readSmall(file.Real, maxKnownHosts)); text != "" {
		g.Home = &policy.Home{Files: []policy.HomeFile{{Path: "~/.ssh/known_hosts2", Text: strings.ToValidUTF8(text, "?")}}}
	}
	return g
}

// sshNames returns the sites that may speak SSH, as known_hosts writes them.
func (f *finder) sshNames() (names []string) {
	for _, text := range f.intent.Contain.Sites {
		sites, _ := netrules.Sites(text) // compiling reports a bad one
		for _, site := range sites {
			switch site.Port {
			case 80, 443:
			case 22:
				names = append(names, site.Host)
			default:
				names = append(names, fmt.Sprintf("[%s]:%d", site.Host, site.Port))
			}
		}
	}
	return names
}

// keysOf picks from a known_hosts file, leaving out keys that it revokes.
func keysOf(names []string, knownHosts string) string {
	var keys, revoked []string
	for line := range strings.Lines(knownHosts) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 4 && fields[0] == "@revoked":
			revoked = append(revoked, fields[3])
		case len(fields) >= 3:
			for _, name := range names {
				if listsHost(fields[0], name) {
					keys = append(keys, name+" "+fields[1]+" "+fields[2]+"\n")
				}
			}
		}
	}
	return strings.Join(slices.DeleteFunc(keys, func(line string) bool { return slices.Contains(revoked, strings.Fields(line)[2]) }), "")
}

// listsHost reads a line's first field: names with commas between, or one that is hashed.
func listsHost(field, name string) bool {
	hashed, isHashed := strings.CutPrefix(field, "|1|")
	if !isHashed {
		return field[0] != '#' && slices.Contains(strings.Split(strings.ToLower(field), ","), name)
	}
	salt, sum, _ := strings.Cut(hashed, "|")
	key, err := base64.StdEncoding.DecodeString(salt)
	mac := hmac.New(sha1.New, key)
	mac.Write([]byte(name))
	return err == nil && base64.StdEncoding.EncodeToString(mac.Sum(nil)) == sum
}
