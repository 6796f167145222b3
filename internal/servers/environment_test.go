package servers

import (
	"slices"
	"testing"

	"mcpry/internal/agent/llm"
)

func TestWhatAChildInherits(t *testing.T) {
	forWindows := []string{"COMSPEC", "PROGRAMDATA", "PROGRAMFILES(X86)", "PROGRAMW6432", "WINDIR"}
	forModels := []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}
	for _, name := range slices.Concat(forWindows, forModels, []string{"OTHER"}) {
		t.Setenv(name, "1")
	}
	for _, isClean := range []bool{false, true} {
		env, _, err := Options{CleanEnv: isClean, Withheld: llm.Config{}.KeyVariables()}.environment()
		if err != nil {
			t.Fatal(err)
		}
		check := func(want bool, names ...string) {
			for _, name := range names {
				if got := slices.Contains(env, name+"=1"); got != want {
					t.Errorf("with CleanEnv %t, %s is passed on: %t", isClean, name, got)
				}
			}
		}
		check(true, forWindows...)
		check(false, forModels...)
		check(!isClean, "OTHER")
	}
}
