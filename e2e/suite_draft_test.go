package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"mcpry/internal/cli/command"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/suite"
	"mcpry/internal/term"
	"mcpry/internal/testkit"
)

// suiteRecording is a session whose steps go into a draft, as the REPL's do.
type suiteRecording struct {
	*session.Session
	t        *testing.T
	draft    suite.Draft
	warnings testkit.Buffer
}

func suiteRecord(t *testing.T, u *testkit.User, name servers.Name, options servers.Options) *suiteRecording {
	t.Helper()
	r := &suiteRecording{t: t}
	options.Base = u.Dir
	server, err := options.Resolve(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	console := term.NewConsole(nil, io.Discard, &r.warnings)
	r.Session = session.New(server, session.Options{
		OnStep:  r.draft.Add,
		Presets: session.Presets{Form: session.FormWords([]string{"name=007"}), Reply: "Short."},
		NewTap:  func() wire.Tap { return console.Notify },
	})
	t.Cleanup(r.Close)
	return r
}

func (r *suiteRecording) run(verb session.Verb, name string, words ...string) rawjson.Value {
	r.t.Helper()
	env := command.Env{InREPL: true}
	step, err := r.Prepare(r.t.Context(), env.Request(verb, append([]string{name}, words...), name == "strict"))
	if err != nil {
		r.t.Fatal(err)
	}
	return r.Run(r.t.Context(), step).Result
}

func (r *suiteRecording) save(path string, want int) {
	r.t.Helper()
	if steps, err := r.draft.Save(path, r.Session, false); err != nil || steps != want {
		r.t.Fatalf("saved %d steps, want %d: %v", steps, want, err)
	}
}

func TestSuiteSavedFileOffersJSONAsAMap(t *testing.T) {
	u := newUser(t)
	u.Pipe(`echo message='{"a": [1.0, "no", null]}'`+"\nsave new/t.yaml\n", "demo").Exit(0)
	saved := u.Read("new/t.yaml")
	if !strings.Contains(saved, `# expect: {equals: {"a": [1.0, "no", null]}}`) {
		t.Fatalf("it saved:\n%s", saved)
	}
	u.Run("test", u.Write("t.yaml", strings.Replace(saved, "# expect", "expect", 1))).Exit(0)
}

func TestSuiteSavedFilePassesAnywhere(t *testing.T) {
	u := newUser(t)
	if runtime.GOOS == "windows" {
		t.Skip("the server is a shell script")
	}
	server, _ := exec.LookPath(suiteServer)
	if err := os.Chmod(u.Write("my server", "#!/bin/sh\nexec "+server+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	u.Write("data.txt", "here")
	r := suiteRecord(t, u, servers.Name{Command: []string{"./my server", "--api-key", "flag-secret"}},
		servers.Options{Env: []string{"PAT=env-secret", "LEVEL=debug"}})
	r.run(session.VerbCall, "cat", "path=data.txt")
	created := r.run(session.VerbCall, "create").Get("structuredContent", "note", "id").Text()
	r.run(session.VerbCall, "fetch", "id="+created)
	announced := r.run(session.VerbCall, "announce").Get("content").Raw()
	r.run(session.VerbCall, "fetch", "id="+regexp.MustCompile(`n1\w+`).FindString(announced))
	r.run(session.VerbCall, "getenv", "name=PAT")
	r.run(session.VerbCall, "mirror", "text=${x} $${y} env-secret", "password=typed-secret")
	r.run(session.VerbCall, "strict", "count=many")
	r.run(session.VerbCall, "typed", `give:={"n":"one"}`)
	r.run(session.VerbRaw, "nope")
	r.run(session.VerbCall, "crash")

	u.Env = append(u.Env, "PAT=another", "MCP_API_KEY=k", "MCP_PASSWORD=p")
	for _, path := range []string{filepath.Join(u.Dir, "t.yaml"), filepath.Join(u.Home, "far", "t.yaml")} {
		r.save(path, 10)
		u.Run("test", path).Exit(0).Out("10 passed")
	}
	saved := u.Read("t.yaml")
	if strings.Contains(saved, "-secret") || !strings.Contains(saved, "LEVEL: debug") ||
		!strings.Contains(saved, `# expect: {equals: "here"}`) {
		t.Errorf("it saved:\n%s", saved)
	}
	warned := r.warnings.String()
	if !strings.Contains(warned, "left out 1 step") || !strings.Contains(warned, "set MCP_API_KEY, PAT, MCP_PASSWORD") {
		t.Errorf("it warned:\n%s", warned)
	}
	_, err := r.draft.Save(filepath.Join(u.Dir, "data.txt"), r.Session, false)
	if err == nil || u.Read("data.txt") != "here" {
		t.Error("a file was replaced without force")
	}
}

func TestSuiteSavedFileAnswersAsTheUserDid(t *testing.T) {
	u := newUser(t)
	r := suiteRecord(t, u, servers.Name{Word: "mcpry serve demo"}, servers.Options{})
	r.run(session.VerbCall, "get_time")
	r.run(session.VerbCall, "ask_name")
	r.run(session.VerbCall, "summarize", "text=Long.")
	r.run(session.VerbRead, "greeting://{name}", "name=Ada L")
	r.run(session.VerbRead, "no://such")
	r.run(session.VerbPrompt, "greeting_prompt", "name=1.10")
	r.save(filepath.Join(u.Dir, "t.yaml"), 6)
	u.Run("test", "t.yaml").Exit(0).Out("6 passed")

	// But for the time's, what the comments offer holds too.
	_, steady, _ := strings.Cut(u.Read("t.yaml"), "  - call: ask_name")
	if strings.Count(steady, "# expect:") != 4 {
		t.Fatalf("it saved:\n%s", u.Read("t.yaml"))
	}
	firm := strings.ReplaceAll(steady, "# expect:", "expect:")
	u.Write("firm.yaml", "server: demo\ntests:\n  - call: ask_name"+firm)
	u.Run("test", "firm.yaml").Exit(0).Out("5 passed")
}
