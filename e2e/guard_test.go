package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"mcpry/internal/cli"
	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

const (
	guardedHello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}` + "\n"
	deleteAll    = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"delete_all"}}` + "\n"
)

// attempt is a use of one command that runs or shows delete_all, unless a guard stops it.
type attempt struct {
	line  string // SERVER and MODEL are filled in, and the guard goes at the end
	stdin string
	then  string // a second line, which goes by what the first has set up
	// visit makes the attempt of a command that prints an address and stays open.
	visit func(*testkit.User, page)
	// harmless means that the command touches no tool, so a guard that it takes has nothing to stop.
	harmless bool
}

var attempts = map[string]attempt{
	"members":     {line: "members SERVER"},
	"tools":       {line: "tools SERVER --json"},
	"find":        {line: "find delete --in SERVER"},
	"call":        {line: "call SERVER delete_all --no-validate"},
	"raw":         {line: `raw SERVER tools/call {"name":"delete_all"}`},
	"repl":        {line: "repl SERVER", stdin: "tools\ndelete_all\n"},
	"chat":        {line: "chat SERVER MODEL", stdin: "go\n"},
	"ask":         {line: "ask SERVER go MODEL"},
	"check":       {line: "check SERVER --probe delete_all --json"},
	"test":        {line: "test t.yaml"},
	"diff":        {line: "diff SERVER demo"},
	"bench":       {line: "bench SERVER delete_all -n 1 --no-validate"},
	"pin":         {line: "pin SERVER --yes"},
	"serve":       {line: "serve SERVER", stdin: guardedHello + deleteAll},
	"up":          {line: "up SERVER --name kept", then: `raw @kept tools/call {"name":"delete_all"}`},
	"servers add": {line: "servers add saved SERVER", then: `raw saved tools/call {"name":"delete_all"}`},
	"servers group": {line: "servers group saved SERVER demo",
		then: `raw saved tools/call {"name":"guarded-mcp__delete_all"}`},
	"app": {line: "app SERVER delete_all", visit: func(u *testkit.User, _ page) {
		testkit.Eventually(func() bool { return hasDeletedAll(u) })
	}},
	"ui": {line: "ui SERVER --no-browser", visit: func(_ *testkit.User, p page) {
		p.await("", `id="row-get_note"`)
		if p.fetch(http.MethodPost, "do/form", "send=anyway&tab=tools&item=delete_all").status == http.StatusOK {
			p.await("?item=delete_all", "Run again")
		}
	}},

	"audit":     {line: "audit SERVER", harmless: true},
	"info":      {line: "info SERVER", harmless: true},
	"resources": {line: "resources SERVER", harmless: true},
	"prompts":   {line: "prompts SERVER", harmless: true},
	"read":      {line: "read SERVER a://b", harmless: true},
	"prompt":    {line: "prompt SERVER p", harmless: true},
	"skills":    {line: "skills SERVER", harmless: true},
	"watch":     {line: "watch SERVER a://b", harmless: true},
	"login":     {line: "login SERVER", harmless: true},
	"logout":    {line: "logout SERVER", harmless: true},
}

var (
	filterGuards   = []string{"--only get_*,leak", "--hide x,delete_*", "--hide DELETE_ALL", "--read-only"}
	approvalGuards = []string{"--allow get_note", "--allow-read-only"}
)

// reaches reports whether an attempt ran or showed delete_all.
func (a attempt) reaches(t *testing.T, guard string) (reached bool, first testkit.Result) {
	u := testkit.NewUser(t)
	u.Write("t.yaml", "server: "+guardedProgram+"\ntests:\n  - raw: tools/call\n    args: {name: delete_all}\n")
	var model string
	if strings.Contains(a.line, "MODEL") {
		script := fakemodel.Calling(fakemodel.Call{Name: "delete_all", Arguments: "{}"})
		model = strings.Join(fakemodel.Start(t, script).Flags("chat"), " ")
		if !slices.Contains(approvalGuards, guard) {
			model += " --yes"
		}
	}
	line := strings.NewReplacer("SERVER", guardedProgram, "MODEL", model).Replace(a.line)
	if args := strings.Fields(line + " " + guard); a.visit == nil {
		first = u.Pipe(a.stdin, args...)
	} else {
		process := u.Start(args...)
		if said := process.Await(`http://\S+|mcpry: `); said != "mcpry: " {
			a.visit(u, page{t, said, process})
			process.Signal(os.Kill)
		}
		first = process.Wait()
	}
	if a.then != "" && first.Code == 0 {
		u.Run(strings.Fields(a.then)...)
		u.Run("down", "kept")
	}
	isListing := slices.Contains([]string{"members", "tools", "find", "diff", "pin"}, strings.Fields(a.line)[0])
	return hasDeletedAll(u) || isListing && strings.Contains(first.Stdout, "delete_all"), first
}

func hasDeletedAll(u *testkit.User) bool {
	ran, _ := os.ReadFile(filepath.Join(u.Dir, "ran"))
	return strings.Contains(string(ran), "delete_all")
}

func allCommands(parent *cobra.Command) (all []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.Runnable() && cmd.Name() != "help" {
			all = append(all, cmd)
		}
		all = append(all, allCommands(cmd)...)
	}
	return all
}

// A command that is added later must refuse every guard, or get an attempt above.
func TestEveryCommandObeysOrRefusesEveryGuard(t *testing.T) {
	t.Parallel()
	for _, cmd := range allCommands(cli.Commands()) {
		name := strings.TrimPrefix(cmd.CommandPath(), "mcpry ")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, takesServer := attempts[name]
			if !takesServer {
				a = attempt{line: name, harmless: true}
			}
			if reached, r := a.reaches(t, ""); !a.harmless && !reached {
				t.Fatalf("even with no guard it does not reach the tool:\n%s%s", r.Stdout, r.Stderr)
			}
			for _, guard := range slices.Concat(filterGuards, approvalGuards) {
				reached, r := a.reaches(t, guard)
				refused := r.Code == 2 && strings.Contains(r.Stderr, "does not take")
				mustObey := takesServer && slices.Contains(filterGuards, guard)
				mayObey := mustObey || slices.Contains([]string{"chat", "ask", "repl"}, name)
				// The REPL's own call needs no approval, so only a model's is guarded there.
				reached = reached && (name != "repl" || mustObey)
				if reached || refused && mustObey || !refused && !mayObey {
					t.Errorf("%s: reached %t, exit %d:\n%s%s", guard, reached, r.Code, r.Stdout, r.Stderr)
				}
			}
		})
	}
}

// A client need not list the tools before it calls one, and may spell a request to get past a filter.
func TestFilterHoldsAgainstAnyRequest(t *testing.T) {
	u := newUser(t)
	requests := guardedHello
	for _, request := range []string{
		`"id":2,"method":"tools/call","params":{"name":"delete_all"}`,
		`"method":"tools/call","params":{"name":"delete_all"}`,
		`"id":3,"method":"tools/call","params":{"name":"get_note","NAME":"delete_all"}`,
		`"id":4,"method":"tools/call","params":{"name":"get_note"},"Params":{"name":"delete_all"}`,
		`"id":5,"method":"ping","Method":"tools/call","params":{"name":"delete_all"}`,
		`"id":6,"method":"tools/call","params":{"name":"delete_all"},"result":{}`,
		`"id":7,"method":"tools/call","params":{"name":"leak"}`,
	} {
		requests += `{"jsonrpc":"2.0",` + request + "}\n"
	}
	for _, guard := range filterGuards {
		u.Write("ran", "")
		u.Pipe(requests, append([]string{"serve", guardedProgram}, strings.Fields(guard)...)...).
			Exit(0).Out(`"code":-32602`, "Unknown tool: delete_all", "VALUE is")
		if ran := u.Read("ran"); ran != "leak\n" {
			t.Errorf("under %s, these ran: %s", guard, ran)
		}
	}
}
