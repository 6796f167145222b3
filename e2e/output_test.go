package e2e

import "testing"

func TestForceReplacesEveryPartOfAResult(t *testing.T) {
	u := newUser(t)
	for _, name := range []string{"a.png", "a-2.png"} {
		u.Write(name, "old")
	}
	u.Run("call", guardedProgram, "images", "--no-validate", "-o", "a.png", "--force").Exit(0).Lacks("a-3.png")
	if got := u.Read("a.png") + u.Read("a-2.png"); got != "onetwo" {
		t.Errorf("the files hold %q", got)
	}
	// Without --force, a later part takes the next free name.
	u.Write("b-2.png", "mine")
	u.Run("call", guardedProgram, "images", "--no-validate", "-o", "b.png").Exit(0)
	if got := u.Read("b.png") + u.Read("b-2.png") + u.Read("b-3.png"); got != "oneminetwo" {
		t.Errorf("the files hold %q", got)
	}
}
