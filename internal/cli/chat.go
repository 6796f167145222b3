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
	for _, c := range chat.Commands() {
		commands = append(commands, a.chatCommand(c))
	}
	return commands
}

// chatCommand offers ask or chat in the shell, where they can take several servers and a saved chat.
// The words after the first server are a question for the one, and more servers for the other.
func (a *app) chatCommand(c *command.Command) *cobra.Command {
	var options command.Options
	var with []string
	var resume string
	cmd := &cobra.Command{
		Use:               c.Name + " <server> " + cmp.Or(c.Args, "[<server> ...]"),
		Short:             c.Summary,
		Long:              c.Summary + ".\n\n" + c.Help + modelHelp,
		Example:           examples(c.Examples...),
		ValidArgsFunction: a.completeAfterServer(nil),
	}
	if !c.Prose {
		cmd.ValidArgsFunction = a.completeAnyServer
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		first, words, err := splitServer(cmd, args)
		if err != nil {
			return err
		}
		if len(words) < c.MinArgs {
			return usageError(cmd, "give a server and then a question")
		}
		if !c.Prose {
			if i := slices.IndexFunc(words, a.isSentence); i >= 0 {
				return fault.Usage.Errorf("%q looks like a question, and chat takes only servers", words[i]).
					WithHint("ask one question with mcpry ask; if it is a server's command, put --with before it")
			}
			with, words = slices.Concat(words, with), nil
		}
		s, err := a.openForChat(cmd.Context(), first, with, c.Foreground)
		if err != nil {
			return err
		}
		env := &command.Env{Session: s, Console: a.console, Agent: a.newAgent()}
		env.Agent.Session = s
		if resume != "" {
			if err := chat.Resume(env, resume); err != nil {
				return err
			}
		}
		return c.Execute(cmd.Context(), env, words, options)
	}
	c.Bind(cmd.Flags(), &options)
	cmd.Flags().StringArrayVar(&with, "with", nil, "offer the tools of this `SERVER` too")
	cmd.Flags().StringVar(&resume, "resume", "", "go on from a chat that /save wrote to this `FILE`")
	return takes(cmd, a.flags.groups.forChat()...)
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
func (a *app) openForChat(
	ctx context.Context, first servers.Name, others []string, hasPrompt bool,
) (*session.Session, error) {
	names := []servers.Name{first}
	for _, word := range others {
		names = append(names, servers.Name{Word: word})
	}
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
