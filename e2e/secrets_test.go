package e2e

import (
	"runtime"
	"strings"
	"testing"
)

// A server repeats a value in its log, as JSON, and in its result. Only a pipe that takes the result gets it.
func TestOneSetOfSecretsHoldsAtEveryOutput(t *testing.T) {
	t.Parallel()
	variables := []string{"API_TOKEN=fake123", `API_TOKEN=fa"ke<1>é`, "VALUE=x9Qk2LmZ", "API_TOKEN=hunter"}
	for _, variable := range variables {
		t.Run(variable, func(t *testing.T) {
			u := newUser(t)
			_, value, _ := strings.Cut(variable, "=")
			start := strings.Split(value, `"`)[0] + `\`
			if !strings.Contains(value, `"`) {
				start = value
			}
			r := u.Run("call", guardedProgram, "leak", "-e", variable, "--trace", "--record", "t.jsonl")
			r.Prints("VALUE is " + value + ".\n").Err(`stderr: {"level":"info","message":"VALUE is ***."}`)
			u.Write("t.yaml", "server: "+guardedProgram+"\ntests:\n  - call: leak\n    expect: {equals: other}\n")
			report := u.Run("test", "t.yaml", "-e", variable, "--json", "--junit", "r.xml").Exit(1).Out("VALUE is ***.")
			terminal := u.Terminal("call", guardedProgram, "leak", "-e", variable).Expect("VALUE is ***.")
			terminal.Wait()
			for output, text := range map[string]string{
				"the log": r.Stderr, "the recording": u.Read("t.jsonl"), "the report": report.Stdout,
				"the JUnit file": u.Read("r.xml"), "the terminal": terminal.Text(),
			} {
				if strings.Contains(text, value) || strings.Contains(text, start) {
					t.Errorf("%s shows it:\n%s", output, text)
				}
			}
			u.Run("call", "t.jsonl", "leak").Prints("VALUE is ***.\n")
		})
	}
}

func TestSettingsAreNotMasked(t *testing.T) {
	u := newUser(t)
	for _, value := range []string{"Europe/London", "staging", "8080", u.Dir} {
		u.Run("call", guardedProgram, "leak", "-e", "VALUE="+value, "-v").Exit(0).Err("VALUE is " + value + ".")
	}
}

func TestAPipeIsReadOnce(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "VALUE=prod")
	for _, name := range []string{"a.yaml", "b.yaml"} {
		u.Write(name, "server: "+guardedProgram+"\ntests:\n  - call: leak\n    expect: {contains: staging}\n")
	}
	u.Pipe("VALUE=staging\n", "test", "a.yaml", "b.yaml", "--env-file", "/dev/stdin").Exit(0).Out("2 passed")
}

func TestTextThatIsNotUTF8IsRefused(t *testing.T) {
	u := newUser(t)
	const latin1 = "caf\xe9"
	u.Run("call", "demo", "echo", `{"message":"`+latin1+`"}`).Exit(2).Err("not UTF-8")
	u.Pipe(`{"message":"`+latin1+`"}`, "call", "demo", "echo", "-").Exit(2).Err("not UTF-8")
	u.Run("raw", "demo", "ping", `{"a":"`+latin1+`"}`).Exit(2).Err("not UTF-8")
	u.Run("read", "demo", "greeting://"+latin1).Exit(2).Err("not UTF-8")
	u.Run("call", "demo", "summarize", "text=a", "--reply", latin1).Exit(2).Err("not UTF-8")
}

func TestAColourCodeDoesNotHideASecret(t *testing.T) {
	u := newUser(t)
	if runtime.GOOS == "windows" {
		t.Skip("it needs sh")
	}
	const script = `printf '\033[31mkey sk-first-half\033[0m-second-half\n' >&2`
	u.Run("tools", "-e", "API_KEY=sk-first-half-second-half", "--", "sh", "-c", script).
		Exit(3).Err("  key ***")
}
