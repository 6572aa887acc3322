package chain_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// An act is something that a process might try. The properties judge a chain by
// the acts that its level 1 allows, and share no code with the package narrow.
type act struct{ role, verb, object string }

type acts map[act]bool

var (
	probedPaths = append([]string{"/a/other", "/a/b/c/deep", "/elsewhere"}, paths...)
	probedURLs  = []string{
		"a.test:443/", "a.test:443/v1", "a.test:443/v1/x", "a.test:443/v2", "x.a.test:443/", "y.a.test:443/",
		"b.test:443/", "b.test:8443/", "c.test:443/v1", "c.test:443/", "s.test:443/", "t.test:443/", "elsewhere.test:443/",
	}
	probedNames = []string{"X", "XY", "XZ", "Z", "W"}
	probedSizes = []int64{50, 150, 250, 350}
)

func inAny(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return policy.Within(path, root) })
}

func passes(env []string, name string) bool {
	return slices.ContainsFunc(env, func(entry string) bool {
		prefix, open := strings.CutSuffix(entry, "*")
		return entry == name || open && strings.HasPrefix(name, prefix)
	})
}

func reaches(s netsite.Site, url string) bool {
	address, path, _ := strings.Cut(url, "/")
	suffix, wild := strings.CutPrefix(fmt.Sprintf("%s:%d", s.Host, s.Port), "*")
	return (address == suffix || wild && strings.HasSuffix(address, suffix)) && (s.Path == "" || policy.Within("/"+path, s.Path))
}

func actsOf(c chain.Chain) acts {
	all, m := acts{}, chain.Body[*policy.Mechanisms](c)
	for _, p := range slices.Concat(m.Processes, m.Commands) {
		all.addPaths(p)
		if p.Door == nil {
			all.addProcess(p)
		} else {
			all.addDoor(*p.Door)
		}
	}
	maps.DeleteFunc(all, func(_ act, allowed bool) bool { return !allowed })
	return all
}

func (all acts) addPaths(p policy.Confinement) {
	by := map[string][]string{}
	for _, m := range p.Mounts {
		by[string(m.Kind)] = append(by[string(m.Kind)], m.Path)
		for _, access := range m.Access {
			if m.Kind == policy.MountBind {
				by[string(access)] = append(by[string(access)], m.Path)
			}
		}
	}
	for _, path := range probedPaths {
		if !inAny(path, by["hide"]) {
			all[act{p.Role, "read", path}] = inAny(path, by["read"]) || inAny(path, by["exec"])
			all[act{p.Role, "exec", path}] = inAny(path, by["exec"])
			all[act{p.Role, "write", path}] = (inAny(path, by["write"]) || inAny(path, by["replace"])) && !inAny(path, by["read_only"])
		}
	}
}

func (all acts) addProcess(p policy.Confinement) {
	for _, name := range probedNames {
		all[act{p.Role, "env", name}] = passes(p.Env, name)
	}
	for _, n := range probedSizes {
		all[act{p.Role, "memory", fmt.Sprint(n)}] = p.Limits.MemoryMB == 0 || n < p.Limits.MemoryMB
		all[act{p.Role, "pids", fmt.Sprint(n)}] = p.Limits.Pids == 0 || n < p.Limits.Pids
	}
}

func (all acts) addDoor(d policy.Door) {
	for _, row := range d.Rows {
		if row.Op == llmrules.OpAnswer || row.Op == bashrules.OpRun {
			all[act{d.Vocabulary(), string(row.Op), row.Resource}] = true
		}
		site, err := netsite.Of(row)
		if err != nil || d.Vocabulary() != "net" {
			continue
		}
		verbs := []string{"GET", "POST"}
		if w := row.Where; w != nil && w.Secret != "" {
			verbs = []string{"send " + w.Secret}
		} else if w != nil && w.Methods != nil {
			verbs = w.Methods
		}
		for _, url := range probedURLs {
			for _, verb := range verbs {
				if reaches(site, url) {
					all[act{"net " + row.Subject, verb, url}] = true
				}
			}
		}
	}
}

// beyond returns the acts that other lacks.
func (all acts) beyond(other acts) (more []act) {
	for a := range all {
		if !other[a] {
			more = append(more, a)
		}
	}
	return more
}

// names reports whether the words of level 3 grant an act, and whether they speak of its kind at all.
func names(g policy.Grants, a act) (granted, spoken bool) {
	f := g.Files
	below := func(limit *int64) bool {
		return limit == nil || *limit == 0 || len(a.object) == 2 || a.object < fmt.Sprint(*limit)
	}
	guarded := slices.ContainsFunc(fsrules.GuardKey.Get(f.Keys), func(g fsrules.Guard) bool { return policy.Within(a.object, g.Path) })
	program := bashrules.CommandsKey.Get(g.Keys) != nil && inAny(a.object, bashrules.CommandsKey.Get(g.Keys).Programs)
	switch a.verb {
	case "read":
		return inAny(a.object, slices.Concat(f.Read, f.Exec, f.Devices)) || guarded || program || a.role == "fs/disk" && inAny(a.object, f.Write), f.Read != nil
	case "write":
		return inAny(a.object, slices.Concat(f.Write, f.Devices)) || guarded && a.role == "fs/disk", f.Read != nil || f.Write != nil
	case "exec":
		return inAny(a.object, f.Exec) || program, f.Exec != nil
	case "env":
		return passes(g.Env, a.object), g.Env != nil
	case "memory":
		return below(g.Process.MaxMemoryMB), true
	case "pids":
		return below(g.Process.MaxPids), true
	case "GET", "POST":
		return namesSite(g, a), g.Network != nil
	case "run":
		return bashrules.CommandsKey.Get(g.Keys) != nil && slices.Contains(bashrules.CommandsKey.Get(g.Keys).Profiles, a.object[1:]), bashrules.CommandsKey.Get(g.Keys) != nil
	case "answer":
		return llmrules.ModelKey.Get(g.Keys) != nil && llmrules.ModelKey.Get(g.Keys).Quarantine != nil, false
	}
	host, _, _ := strings.Cut(a.object, ":")
	return slices.Contains(g.Secrets, strings.TrimPrefix(a.verb, "send ")+"@"+host), g.Secrets != nil
}

func namesSite(g policy.Grants, a act) bool {
	var sites []string
	for _, secret := range g.Secrets {
		_, site, _ := strings.Cut(secret, "@")
		sites = append(sites, site)
	}
	if g.Network != nil {
		sites = append(sites, g.Network.Sites...)
		for _, r := range g.Network.Requests {
			if slices.Contains(r.Methods, a.verb) {
				sites = append(sites, r.Site)
			}
		}
	}
	return slices.ContainsFunc(sites, func(text string) bool {
		site, err := netsite.Parse(text)
		return err == nil && reaches(site, a.object)
	})
}
