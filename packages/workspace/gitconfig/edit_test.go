package gitconfig

import (
	"slices"
	"testing"
)

func TestEditKeepsTheRest(t *testing.T) {
	const text = "# mine\n[core]\n\tbare = false # why\n\tpager = a \\\n b\n[alias] x = y ; note\n[user]\n\tname = A"
	got, err := Edit(text, func(s Setting) bool { return s.Key == "core.pager" || s.Key == "alias.x" }, []Setting{{"a.b", `c"d`, " e#\n"}})
	const want = "# mine\n[core]\n\tbare = false # why\n[alias]; note\n[user]\n\tname = A\n[a \"c\\\"d\"]\n\tb = \" e#\\n\"\n"
	if got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

// FuzzEdit holds that a setting which is removed and added again moves to the end, and nothing else changes.
func FuzzEdit(f *testing.F) {
	for _, sample := range append(samples, "[a]\nb = c\nd = e\\") {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		settings, err := Parse(text)
		if err != nil || len(settings) == 0 || settings[0].Key[0] == '.' || slices.ContainsFunc([]byte(text), func(c byte) bool { return c == '\r' }) {
			return
		}
		isFirst := func(s Setting) bool { return s == settings[0] }
		edited, _ := Edit(text, isFirst, settings[:1])
		want := append(slices.DeleteFunc(slices.Clone(settings), isFirst), settings[0])
		if got, err := Parse(edited); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q became %q", text, edited)
		}
	})
}
