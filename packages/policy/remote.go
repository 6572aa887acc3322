package policy

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// Remote says where a door runs that no launch starts. It is zero for any other door.
type Remote struct {
	// URL is "https://HOST:PORT".
	URL string `json:"url,omitzero"`
	// SPIFFEID is who must answer there, and Trust the file of the authorities that may vouch for it.
	SPIFFEID string `json:"spiffe_id,omitzero"`
	Trust    string `json:"trust,omitzero"`
	// Identity is the folder in which an outside issuer keeps the caller's certificate and key.
	Identity string `json:"identity,omitzero"`
}

// IsRemote reports whether the door is called at a URL.
func (r Remote) IsRemote() bool { return r.URL != "" }

// RemoteAddress returns the HOST:PORT of a remote node's URL. The port is 443 unless given.
func RemoteAddress(text string) (string, error) {
	u, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.Path != "" || strings.ContainsAny(text, "?#") {
		return "", errors.New("must be https://HOST:PORT, with no user name or path")
	} else if u.Port() == "" {
		return strings.TrimSuffix(u.Host, ":") + ":443", nil
	}
	_, err = ParsePort(u.Port())
	return u.Host, err
}

// CheckSPIFFEID refuses what is not the SPIFFE ID of a workload.
func CheckSPIFFEID(id string) error {
	rest, ok := strings.CutPrefix(id, "spiffe://")
	parts := strings.Split(rest, "/")
	malformed := func(part string) bool { return !ConsistsOf(part, "._-") || part == "." || part == ".." }
	if !ok || len(id) > 2048 || len(parts) < 2 || parts[0] != strings.ToLower(parts[0]) || slices.ContainsFunc(parts, malformed) {
		return errors.New(`must be a SPIFFE ID with its trust domain in lower case, such as "spiffe://example.org/doors/fs"`)
	}
	return nil
}

// checkPlace checks the keys that say how a door is reached: exec, or those of [Remote].
func (d *Door) checkPlace(c *Checker, at string) {
	if !d.IsRemote() {
		c.Require(d.Remote == Remote{}, at, "has spiffe_id, trust or identity, which need a url")
		c.Require(d.Exec != "", at, "needs an exec, or a url")
		if !IsName(d.Exec) {
			c.Add(at+"/exec", CheckPath(d.Exec))
		}
		return
	}
	_, err := RemoteAddress(d.URL)
	c.Add(at+"/url", err)
	c.Require(d.Exec == "" && d.Args == nil && d.Root == "" && d.Needs == nil, at, "has a url, so it takes no exec, args, root or needs: its own machine decides those")
	c.Require(d.SPIFFEID != "" && d.Trust != "" && d.Identity != "", at, "has a url, so it needs spiffe_id, trust and identity")
	c.Add(at+"/spiffe_id", CheckSPIFFEID(d.SPIFFEID))
	c.Add(at+"/trust", CheckPath(d.Trust))
	c.Add(at+"/identity", CheckPath(d.Identity))
	c.Require(!c.doors.Definition(d.Vocabulary()).RunsCommands, at+"/url", "the "+d.Vocabulary()+" door runs commands in the launch's own sandboxes, so it cannot be on another machine")
}

// isRemote reports whether a role is that of a door with a url.
func isRemote(doors []Door, role string) bool {
	return slices.ContainsFunc(doors, func(d Door) bool { return d.IsRemote() && d.Role() == role })
}

// CountsInMemory reports whether a row's condition is a count that one process keeps.
func (r Row) CountsInMemory() bool {
	return r.Where != nil && (r.Where.Count != nil || r.Where.Total != nil)
}
