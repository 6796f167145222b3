package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/display"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/servers/warm"
)

// completionPatience is how long a Tab may wait for a server.
const completionPatience = 3 * time.Second

func (a *app) completionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:   "completion " + strings.Join(shells, "|"),
		Short: "Print the script that makes Tab complete servers, tools and arguments",
		Long: `Print the script that makes Tab complete servers, tools and arguments.

Load it from your shell's start-up file:
  bash         source <(mcpry completion bash)      needs the bash-completion package
  zsh          source <(mcpry completion zsh)       after compinit
  fish         mcpry completion fish | source
  powershell   mcpry completion powershell | Out-String | Invoke-Expression

To list tools, Tab starts the demo or a trusted name, or asks a server that is up.
It starts no other server.`,
		Example:   examples(`completion bash`),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			root := cmd.Root()
			var write func(io.Writer) error
			switch strings.ToLower(strings.Join(args, " ")) {
			case "bash":
				write = func(w io.Writer) error { return root.GenBashCompletionV2(w, true) }
			case "zsh":
				write = root.GenZshCompletion
			case "fish":
				write = func(w io.Writer) error { return root.GenFishCompletion(w, true) }
			case "powershell", "pwsh":
				write = root.GenPowerShellCompletionWithDesc
			default:
				return usageError(cmd, "name one of the shells that mcpry can complete in")
			}
			var script strings.Builder
			err := write(&script)
			a.console.Out.Text(script.String())
			return err
		},
	}
}

// completeAfterServer completes a server's name, and then the arguments of c, which may be nil.
func (a *app) completeAfterServer(c *command.Command) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		switch {
		case len(args) == 0:
			// With no name to offer, the shell offers files.
			return completions(a.serverCandidates(), typed), cobra.ShellCompDirectiveDefault
		case c == nil, strings.Contains(typed, "@="):
			return nil, cobra.ShellCompDirectiveDefault
		case c.Complete == nil:
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		candidates := a.askServer(cmd.Context(), c, args, typed)
		directive := cobra.ShellCompDirectiveNoFileComp
		isUnfinished := func(c command.Candidate) bool { return strings.TrimRight(c.Value, "=.") != c.Value }
		if slices.ContainsFunc(candidates, isUnfinished) {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		return completions(candidates, typed), directive
	}
}

// completeAdd completes the server that follows a new name.
func (a *app) completeAdd(
	cmd *cobra.Command, args []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeAfterServer(nil)(cmd, args[1:], typed)
}

// askServer starts only what the user has trusted for good: a --trust or --config
// on a line that is still being typed is no consent yet.
func (a *app) askServer(ctx context.Context, c *command.Command, args []string, typed string) []command.Candidate {
	word := args[0]
	entry, err := a.flags.server.FindSaved(word)
	approvals, _ := hosts.ReadApprovals()
	isWarm := slices.ContainsFunc(warm.List(), func(w warm.Server) bool { return "@"+w.Name == word })
	isTrusted := err == nil && entry != nil && approvals.Trusts(entry) && a.flags.server.Saved.Config == ""
	if !isTrusted && !isWarm && word != servers.Demo {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, completionPatience)
	defer cancel()
	server, err := a.serverOptions().ResolveUnattended(ctx, word, entry)
	if err != nil {
		return nil
	}
	return c.Complete(ctx, a.newSession(server, a.unattended()), args[1:], typed)
}

func (a *app) serverCandidates() []command.Candidate {
	candidates := []command.Candidate{{Value: servers.Demo, Description: "the built-in server"}}
	for _, w := range warm.List() {
		about := display.EscapeLine(w.Server)
		candidates = append(candidates, command.Candidate{Value: "@" + w.Name, Description: about})
	}
	return append(candidates, a.savedCandidates(false)...)
}

// completeSaved completes a saved name alone.
func (a *app) completeSaved(ownOnly bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completions(a.savedCandidates(ownOnly), typed), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) savedCandidates(ownOnly bool) []command.Candidate {
	catalog, err := a.flags.server.Catalog()
	if err != nil {
		return nil
	}
	var candidates []command.Candidate
	for _, e := range catalog.Entries {
		if e.HiddenBy == nil && (e.IsOwn() || !ownOnly && e.Err == nil) {
			about := display.EscapeLine(hosts.Abbreviate(e.File))
			word := a.flags.server.WordFor(catalog, e)
			candidates = append(candidates, command.Candidate{Value: word, Description: about})
		}
	}
	return candidates
}

// completions leaves out a word that a shell could take for code, since the
// scripts pass the line through eval.
func completions(candidates []command.Candidate, typed string) []cobra.Completion {
	var offered []cobra.Completion
	seen := map[string]bool{}
	for _, c := range candidates {
		harmless := !strings.ContainsAny(c.Value, "$`;&|<>()'\"\\") && display.EscapeLine(c.Value) == c.Value
		if harmless && strings.HasPrefix(c.Value, typed) && !seen[c.Value] {
			seen[c.Value] = true
			offered = append(offered, cobra.CompletionWithDesc(c.Value, c.Description))
		}
	}
	return offered
}
