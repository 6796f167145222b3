package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"mcpry/internal/agent"
	"mcpry/internal/cli/chat"
	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/sys/textfile"
	"mcpry/internal/term"
)

const modelHelp = `

The model is OpenAI's with OPENAI_API_KEY, Anthropic's with ANTHROPIC_API_KEY,
and with neither a running LM Studio or Ollama. A .env file can set the keys.
--model names a model, --local insists on a local one, and --base-url takes any
OpenAI-compatible server.

Each tool call needs approval, except the demo's. --allow GLOB,
--allow-read-only and --yes approve ahead. --hide GLOB keeps tools from the
model, and --system TEXT shapes its answers.`

func (a *app) chatCommands() []*cobra.Command {
	return []*cobra.Command{a.chatCommand(), a.askCommand()}
}

// chatFlags are the flags that chat and ask have of their own.
type chatFlags struct {
	with   []string
	resume string
}

func (f *chatFlags) bind(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.with, "with", nil, "offer the tools of this `SERVER` too")
	cmd.Flags().StringVar(&f.resume, "resume", "", "go on from a chat that /save wrote to this `FILE`")
}

func (a *app) chatCommand() *cobra.Command {
	var flags chatFlags
	cmd := &cobra.Command{
		Use:   "chat <server> [<server> ...]",
		Short: "Talk to a model that can use the servers' tools",
		Long:  "Talk to a model that can use the servers' tools. /help lists the chat's commands." + modelHelp,
		Example: examples(`chat demo`, `chat demo --local --system "Answer in one sentence."`,
			`chat demo server.py --model claude-haiku-5-5 --allow 'get_*'`),
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return a.completeAfterServer(nil)(cmd, nil, typed) // every word is a server
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			first, others, err := splitServer(cmd, args)
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(others, a.isSentence); i >= 0 {
				return fault.Usage.Errorf("%q looks like a question, and chat takes only servers", others[i]).
					WithHint("ask one question with mcpry ask; if it is a server's command, put --with before it")
			}
			flags.with = slices.Concat(others, flags.with)
			conversation, err := a.openChat(cmd.Context(), first, flags, true)
			if err != nil {
				return err
			}
			return conversation.Run(cmd.Context())
		},
	}
	flags.bind(cmd)
	return takes(cmd, a.flags.groups.forChat()...)
}

// isSentence keeps a question such as "make a list of cities" from being run as a command.
func (a *app) isSentence(word string) bool {
	isProse, _ := regexp.MatchString(`^[\pL']+,?( [\pL\d']+,?){2,}[.!]?$|^[\pL']+,? .*\?$`, word)
	first, _, _ := strings.Cut(word, " ")
	return isProse && !a.flags.server.IsProgram(first)
}

func (a *app) askCommand() *cobra.Command {
	var flags chatFlags
	var format term.Format
	cmd := &cobra.Command{
		Use:   "ask <server> <question>",
		Short: "Have a model answer one question with the server's tools",
		Long:  "Have a model answer one question with the server's tools. The question - is read\nfrom standard input, and standard output gets the answer alone." + modelHelp,
		Example: examples(`ask demo "What's the weather in London?"`, `ask demo "What's the weather in London?" -v`,
			`ask demo "Add 5 and 3" --jq '.calls[].arguments'`),
		ValidArgsFunction: a.completeAfterServer(nil),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, words, err := splitServer(cmd, args)
			if err != nil {
				return err
			}
			if len(words) == 0 {
				return usageError(cmd, "give a server and then a question")
			}
			conversation, err := a.openChat(cmd.Context(), name, flags, false)
			if err != nil {
				return err
			}
			question, err := a.question(words)
			if err != nil {
				return err
			}
			return conversation.Ask(cmd.Context(), question, format)
		},
	}
	command.BindFormat(cmd.Flags(), &format)
	flags.bind(cmd)
	return takes(cmd, a.flags.groups.forChat()...)
}

// question joins words, and puts standard input in the place of a last "-".
func (a *app) question(words []string) (string, error) {
	question := strings.Join(words, " ")
	if last := len(words) - 1; words[last] == "-" {
		input, err := textfile.ReadAll(a.console.In)
		if err != nil {
			return "", fault.Usage.Errorf("cannot read the question: %w", err)
		}
		question = strings.Join(words[:last], " ") + "\n\n" + string(input)
	}
	return checkQuestion(question)
}

func checkQuestion(question string) (string, error) {
	if question = strings.TrimSpace(question); question == "" {
		return "", fault.Usage.Errorf("the question is empty")
	}
	return question, nil
}

// openChat resolves the servers of a conversation. With a prompt, standard input belongs to it.
func (a *app) openChat(ctx context.Context, first servers.Name, flags chatFlags, hasPrompt bool) (*chat.Chat, error) {
	names := []servers.Name{first}
	for _, word := range flags.with {
		names = append(names, servers.Name{Word: word})
	}
	sessions := make([]*session.Session, len(names))
	for i, name := range names {
		options := a.flags.session
		options.AskMissing = hasPrompt
		if len(names) > 1 {
			options.NewTap = func() wire.Tap { return a.newTap(fmt.Sprintf("[%d] ", i+1)) }
		}
		s, err := a.openWith(ctx, name, options)
		if err != nil {
			return nil, err
		}
		if len(names) > 1 {
			s.Tap.Stepf("server: %s", s.Server.Label)
		}
		sessions[i] = s
	}
	if err := session.CheckGlobs(ctx, sessions...); err != nil {
		return nil, err
	}
	conversation := a.newChat(sessions, a.flags.agent)
	if flags.resume != "" {
		return conversation, conversation.Resume(flags.resume)
	}
	return conversation, nil
}

func (a *app) newChat(sessions []*session.Session, options agent.Options) *chat.Chat {
	return chat.New(a.console, sessions, a.flags.models.Open, options)
}

// replChatCommands returns ask and chat as the REPL offers them. They share one conversation.
func (a *app) replChatCommands() []*command.Command {
	var busy sync.Mutex
	var conversation *chat.Chat
	inChat := func(s *session.Session, use func(*chat.Chat) error) error {
		if !busy.TryLock() {
			return fault.Usage.Errorf("the model is still busy with another question")
		}
		defer busy.Unlock()
		if conversation == nil {
			conversation = a.newChat([]*session.Session{s}, a.flags.agent)
		}
		return use(conversation)
	}
	return []*command.Command{{
		Name: "ask", Args: "<question>", Summary: "Have a model answer a question with the server's tools",
		Help: "It remembers earlier questions, and shares them with chat.", MinArgs: 1, MaxArgs: command.Unlimited,
		Run: func(ctx context.Context, env *command.Env, words []string, o command.Options) (view.Result, error) {
			question, err := checkQuestion(strings.Join(words, " "))
			if err != nil {
				return nil, err
			}
			return nil, inChat(env.Session, func(c *chat.Chat) error { return c.Ask(ctx, question, o.Format) })
		},
	}, {
		Name: "chat", Summary: "Talk to a model that can use the server's tools", Help: "quit or Ctrl-D comes back here.",
		Traits: command.Traits{NoJSON: true, Foreground: true},
		Run: func(ctx context.Context, env *command.Env, _ []string, _ command.Options) (view.Result, error) {
			return nil, inChat(env.Session, func(c *chat.Chat) error { return c.Run(ctx) })
		},
	}}
}
