// Conformancedriver is the client that the official conformance suite runs. It
// chooses options and calls, as a user would. All protocol and login is mcpry's own.
package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/auth"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/mcp/skill"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/sys/userdir"
	"mcpry/internal/term"
	"mcpry/internal/term/prompt"
)

const browseWord = "browse"

func main() {
	console := term.NewConsole(os.Stdin, os.Stdout, os.Stderr)
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == browseWord:
		err = browse(args[1])
	case len(args) == 1:
		err = run(context.Background(), console, args[0])
	default:
		err = errors.New("usage: conformancedriver URL")
	}
	if err != nil {
		console.Report(err)
		os.Exit(1)
	}
}

// browse plays the user: the suite's login pages redirect at once.
func browse(page string) error {
	response, err := http.Get(page)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func run(ctx context.Context, console *term.Console, address string) error {
	home, err := os.MkdirTemp("", "conformancedriver")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	given, _ := rawjson.Parse(os.Getenv("MCP_CONFORMANCE_CONTEXT")) // most scenarios give none
	s := scenario{os.Getenv("MCP_CONFORMANCE_SCENARIO"), given}
	login, err := s.login(home)
	root, rootErr := session.NewRoot(home)
	if err := errors.Join(err, rootErr,
		os.Setenv(userdir.Variable, home),
		os.Setenv(auth.KeyringVariable, "off"),
		os.Setenv(auth.SecretVariable, given.Get("client_secret").Text()),
		os.Setenv("BROWSER", shellquote.Join(os.Args[0], browseWord))); err != nil {
		return err
	}
	options := servers.Options{
		Prompter: prompt.Terminal{Console: console},
		Tap:      console.Notify,
		Remote:   servers.RemoteOptions{Login: login},
	}
	server, err := options.Resolve(ctx, servers.Name{Word: address})
	if err != nil {
		return err
	}
	user := session.New(server, session.Options{
		Revision: mcp.Revision(os.Getenv("MCP_CONFORMANCE_PROTOCOL_VERSION")),
		Presets:  session.Presets{Form: session.FormWords(s.answers())},
		Roots:    []session.Root{root},
		NewTap:   func() wire.Tap { return (&term.WireLog{To: console.Err}).Show },
	})
	defer user.Close()
	if strings.HasPrefix(s.name, "sep-2640-") {
		return useSkills(ctx, user, s.name != "sep-2640-client-no-prefetch")
	}
	c, err := user.Client(ctx)
	if err != nil {
		return err
	}
	return s.use(ctx, c)
}

// scenario is what the suite tells a client about its task.
type scenario struct {
	name  string
	given rawjson.Value
}

// login returns the flags that a user with the scenario's credentials would give.
func (s scenario) login(dir string) (o auth.Options, err error) {
	file := func(field string) string {
		if !s.given.Get(field).Exists() {
			return ""
		}
		path := filepath.Join(dir, field)
		err = errors.Join(err, os.WriteFile(path, []byte(s.given.Get(field).Text()), 0o600))
		return path
	}
	o = auth.Options{
		Attended:          true,
		ClientID:          s.given.Get("client_id").Text(),
		Issuer:            s.given.Get("issuer").Text(),
		KeyFile:           file("private_key_pem"),
		ClientCredentials: s.name == "auth/client-credentials-basic" || s.name == "auth/client-credentials-jwt",
		AssertionFile:     file("valid_jwt"),
		IDTokenFile:       file("idp_id_token"),
		IDP:               s.given.Get("idp_issuer").Text(),
		IDPClientID:       s.given.Get("idp_client_id").Text(),
	}
	if s.name == "auth/basic-cimd" {
		o.MetadataURL = "https://conformance-test.local/client-metadata.json" // compared, never fetched
	}
	return o, err
}

// answers is --answer.
func (s scenario) answers() []string {
	if s.name == "sep-2322-client-request-state" {
		return []string{"confirmed=true"}
	}
	return []string{"{}"}
}

// useSkills is `mcpry skills URL`. To load them, it is then `mcpry skills URL NAME FILE` for every file of each,
// SKILL.md first, until one fails. A client that verified nothing would get to the supporting files.
func useSkills(ctx context.Context, user *session.Session, load bool) error {
	entries, err := user.Skills(ctx)
	if err != nil || !load {
		return err
	}
	for _, entry := range entries {
		name := entry.JSON.Get("frontmatter", "name").Text()
		main, err := user.ReadSkill(ctx, name, skill.MainFile)
		if err != nil {
			return err
		}
		for _, file := range main.Skill.Files {
			if _, err := user.ReadSkill(ctx, name, file.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// use makes the calls that the scenario lists, or else uses all that the server offers.
func (s scenario) use(ctx context.Context, c *client.Client) error {
	for call := range s.given.Get("toolCalls").Items() {
		tool, err := c.Find(ctx, mcp.Tools, call.Get("name").Text())
		if err == nil {
			_, err = c.CallTool(ctx, tool, call.Get("arguments"))
		}
		if err != nil {
			return err
		}
	}
	if s.given.Get("toolCalls").Exists() {
		return nil
	}
	return errors.Join(
		each(ctx, c, mcp.Tools, func(tool mcp.Item, all []mcp.Item) error {
			if s.name == "json-schema-ref-no-deref" { // its server takes no calls
				return schema.New(tool.InputSchema()).CheckArguments(rawjson.MustParse(`{"id":"1","profile":{}}`))
			}
			_, err := c.CallTool(ctx, tool, argumentsFor(tool, all))
			return err
		}),
		each(ctx, c, mcp.Resources, func(resource mcp.Item, _ []mcp.Item) error {
			_, err := c.ReadResource(ctx, resource.ID)
			return err
		}),
		each(ctx, c, mcp.Prompts, func(prompt mcp.Item, _ []mcp.Item) error {
			_, err := c.GetPrompt(ctx, prompt.ID, rawjson.EmptyObject)
			return err
		}))
}

func each(ctx context.Context, c *client.Client, list *mcp.List, use func(item mcp.Item, all []mcp.Item) error) error {
	if !c.Server().Supports(list.Capability) {
		return nil
	}
	items, err := c.List(ctx, list)
	for _, item := range items {
		err = errors.Join(err, use(item, items))
	}
	return err
}

func argumentsFor(tool mcp.Item, all []mcp.Item) rawjson.Value {
	switch tool.ID {
	case "add_numbers":
		return rawjson.MustParse(`{"a":5,"b":3}`)
	case "json_schema_echo":
		return rawjson.Object(rawjson.Field("schema", all[0].JSON.Get("inputSchema")))
	}
	return rawjson.EmptyObject
}
