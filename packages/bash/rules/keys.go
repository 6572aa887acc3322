package bashrules

import (
	"errors"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// The profiles that a command can run under.
const (
	ProfileAnalyse = "analyse" // reads; writes only a scratch space, and has no network
	ProfileBuild   = "build"   // has the policy's files and sites
	ProfileAdmin   = "admin"   // the same, once the person has approved the command
)

// Operations of the bash door's rows, beside [OpExec] for a program's path.
const (
	OpRun  policy.Op = "run"  // offers the profile that the resource names, as in "/build"
	OpArgs policy.Op = "args" // is about commands with the resource's words, as in "git push"
)

// Commands is the level-3 word for the bash door.
type Commands struct {
	// Profiles are those that the door offers.
	Profiles []string `json:"profiles,omitzero"`
	// Programs, if set, are all that a command and its descendants may run.
	Programs []string `json:"programs,omitzero"`
	// Never and Ask list commands, by a program's name and some of its arguments,
	// that are refused or wait for the person.
	Never []string `json:"never,omitzero"`
	Ask   []string `json:"ask,omitzero"`
	// MaxSeconds and MaxOutputBytes limit each command.
	MaxSeconds     *int64 `json:"max_seconds,omitzero"`
	MaxOutputBytes *int64 `json:"max_output_bytes,omitzero"`
	// Exclusive makes the document's grants the commands' alone. The app keeps
	// reading, and its shell is the door.
	Exclusive bool `json:"exclusive,omitzero"`
	// App is what the app has and the commands do not.
	App AppOnly `json:"app,omitzero"`
}

// AppOnly are grants for the app alone.
type AppOnly struct {
	Exec  []string `json:"exec,omitzero"`
	Sites []string `json:"sites,omitzero"`
	Env   []string `json:"env,omitzero"`
}

func checkCommands(c *policy.Checker, at string, w *Commands) {
	for i, profile := range w.Profiles {
		policy.OneOf(c, policy.Index(at+"/profiles", i), profile, ProfileAnalyse, ProfileBuild, ProfileAdmin)
	}
	c.Require(w.Programs == nil || len(w.Programs) > 0, at+"/programs", "must name a program")
	policy.Each(c, at+"/programs", w.Programs, policy.CheckPath)
	policy.Each(c, at+"/never", w.Never, CheckCommandWords)
	policy.Each(c, at+"/ask", w.Ask, CheckCommandWords)
	c.Limit(at+"/max_seconds", w.MaxSeconds)
	c.Limit(at+"/max_output_bytes", w.MaxOutputBytes)
	policy.Each(c, at+"/app/exec", w.App.Exec, policy.CheckPath)
	policy.Each(c, at+"/app/sites", w.App.Sites, c.Site)
	policy.Each(c, at+"/app/env", w.App.Env, policy.CheckEnv)
}

// CheckCommandWords refuses what cannot be the resource of an [OpArgs] row.
func CheckCommandWords(text string) error {
	words := strings.Fields(text)
	if len(words) == 0 || policy.HasControl(text) || strings.Contains(words[0], "/") || strings.ContainsAny(text, "\"'`\\;&|()<>") {
		return errors.New(`must be a program's name and then plain words, as in "git push"`)
	}
	return nil
}
