package netdoor

import "testing"

func TestEachRoleSendsOnlySoMuchAtOnce(t *testing.T) {
	var s sending
	if !s.add("app", maxSending) || s.add("app", 1) || !s.add("llm", 1) {
		t.Fatal("the limit is not one role's")
	}
	s.add("app", -1)
	if !s.add("app", 1) {
		t.Error("a call that has ended still counts")
	}
}
