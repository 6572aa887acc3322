package kmshost

import (
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
)

func TestScrubLeavesNoCopy(t *testing.T) {
	env := []string{"INNER=twelve-bytes", "OUTER=twelve-bytes-and-more", "SHORT=postgres", "URL=https://u:twelve-bytes-and-more@h", "COPY=twelve-bytes", "USER=postgres"}
	set, err := Sources{}.gather([]string{"INNER", "OUTER", "SHORT"}, env, "")
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"URL=https://u:" + set[1].StandIn + "@h", "COPY=" + set[0].StandIn, "USER=postgres"}
	if got := set.scrub(env); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	value := set[0].value
	set.wipe()
	if strings.Trim(string(value), "\x00") != "" {
		t.Errorf("after a wipe the value is %q", value)
	}
}

func TestFromReader(t *testing.T) {
	longest := strings.Repeat("x", envelope.MaxValue)
	for text, want := range map[string]string{"v\n": "v", "v\r\n": "v", "a \n b": "a \n b", longest + "\r\n": longest, longest + "x": "", longest + "\n\n\nx": "", "\n": "", "": ""} {
		if got, err := FromReader(strings.NewReader(text)); string(got) != want || (err == nil) != (want != "") {
			t.Errorf("%.20q: got %.20q, %v", text, got, err)
		}
	}
}
