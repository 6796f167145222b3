package cli

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpry/internal/agent"
	"mcpry/internal/cli/chat"
	"mcpry/internal/cli/command"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

const modelHelp = `

The model is OpenAI's with OPENAI_API_KEY, Anthropic's with ANTHROPIC_API_KEY,
and with neither a running LM Studio or Ollama. A .env file can set the keys.
--model names a model, --local insists on a local one, and --base-url takes any
OpenAI-compatible server.

Each tool call needs approval, except the demo's. --allow GLOB,
--allow-read-only and --yes approve ahead. --only GLOB and --hide GLOB choose
the tools, and --system TEXT shapes the answers.`

func (a *app) chatCommands() (commands []*cobra.Command) {
	saving := new(chat.Saving)
	for _, c := range saving.Commands() {
		commands = append(commands, a.chatCommand(c, saving))
	}
	return commands
}

// chatCommand offers ask or chat in the shell, where they can take several servers and a saved chat.
func (a *app) chatCommand(c *command.Command, saving *chat.Saving) *cobra.Command {
	var options command.Options
	var with []string
	cmd := a.describe(c, cmp.Or(c.Args, "[<server> ...]"))
	cmd.Long += modelHelp
	if !c.Prose {
		cmd.ValidArgsFunction = a.completeAnyServer
	}
	cmd.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := saving.Load(cmd.Flags(), a.console); err != nil { // first, since it may bring flags back
			return err
		}
		return a.applyFlags(cmd)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		names, question, err := a.chatArguments(cmd, c, args)
		if len(args) == 0 && saving.Continue {
			names, err = saving.Journal.Launch.Names()
		}
		if err != nil {
			return err
		}
		for _, word := range with {
			names = append(names, servers.Name{Word: word})
		}
		s, err := a.openForChat(cmd.Context(), names, c.Foreground)
		if err != nil {
			return err
		}
		saving.Journal.Launch = chat.NewLaunch(names, cmd.Flags())
		env := &command.Env{Session: s, Console: a.console, Agent: a.newAgent()}
		env.Agent.Session = s
		return c.Execute(cmd.Context(), env, question, options)
	}
	c.Bind(cmd.Flags(), &options)
	saving.Bind(cmd.Flags(), c)
	cmd.Flags().StringArrayVar(&with, "with", nil, "offer the tools of this `SERVER` too")
	return takes(cmd, a.flags.groups.forChat()...)
}

// chatArguments takes the words after the first server for a question in ask, and for more servers in chat.
func (a *app) chatArguments(cmd *cobra.Command, c *command.Command, args []string) ([]servers.Name, []string, error) {
	first, words, err := splitServer(cmd, args)
	if err == nil && len(words) < c.MinArgs {
		err = usageError(cmd, "give a server and then a question")
	}
	if err != nil || c.Prose {
		return []servers.Name{first}, words, err
	}
	if i := slices.IndexFunc(words, a.isSentence); i >= 0 {
		return nil, nil, fault.Usage.Errorf("%q looks like a question, and chat takes only servers", words[i]).
			WithHint("ask one question with mcpry ask; if it is a server's command, put --with before it")
	}
	return serverNames(cmd, args), nil, nil
}

func (a *app) completeAnyServer(
	cmd *cobra.Command, _ []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	return a.completeAfterServer(nil)(cmd, nil, typed)
}

// isSentence keeps a question such as "make a list of cities" from being run as a command.
func (a *app) isSentence(word string) bool {
	isProse, _ := regexp.MatchString(`^[\pL']+,?( [\pL\d']+,?){2,}[.!]?$|^[\pL']+,? .*\?$`, word)
	first, _, _ := strings.Cut(word, " ")
	return isProse && !a.flags.server.IsProgram(first)
}

// openForChat opens the servers of a conversation as one. At a prompt, missing arguments can be asked for, and a
// server that fails is only left out.
func (a *app) openForChat(ctx context.Context, names []servers.Name, hasPrompt bool) (*session.Session, error) {
	options, resolver := a.flags.session, a.serverOptions()
	options.AskMissing = hasPrompt
	resolver.Group = servers.GroupOptions{
		Attended: true, NeedsAll: !hasPrompt,
		Revision: options.Revision, StartTimeout: options.StartTimeout, Timeout: options.Timeout,
	}
	server, err := resolver.ResolveAll(ctx, names...)
	if err != nil {
		return nil, err
	}
	if server.Kind == servers.Group {
		const forever = 30 * 24 * time.Hour // each member has its own clock, which stands still during its login
		options.StartTimeout, options.Timeout = forever, forever
		options.Revision = mcp.LatestStateful // in which a member can ask for roots between calls
	}
	s := a.newSession(server, options)
	return s, session.CheckGlobs(ctx, s)
}

func (a *app) newAgent() *agent.Agent { return agent.New(&a.flags.models, a.flags.agent) }
