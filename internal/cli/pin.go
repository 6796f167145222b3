package cli

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/pin"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

type pinOptions struct {
	term.Format
	yes, remove bool
}

func (a *app) pinCommand() *cobra.Command {
	var o pinOptions
	cmd := &cobra.Command{
		Use:   "pin <server> ... [--yes | --remove]",
		Short: "Approve a server's tools, prompts and instructions as they stand",
		Long: `Show what a server offers that you have not approved yet, and ask.

From then on, a tool, prompt or instruction that differs from the pin is withheld
in every command, until you pin again. A group pins its members.

With no terminal and no --yes, it prints the differences and exits 1, or 0 if
there are none.`,
		Example:           examples(`pin demo --yes`, `pin demo --json`, `pin demo --remove`),
		ValidArgsFunction: a.completeAnyServer,
		RunE: func(cmd *cobra.Command, args []string) error {
			names := serverNames(cmd, args)
			switch {
			case len(names) == 0:
				return usageError(cmd, "name a server, such as demo")
			case o.yes && o.remove:
				return usageError(cmd, "give --yes or --remove, and not both")
			}
			sessions, err := a.openPinnable(cmd.Context(), names)
			if err != nil {
				return err
			}
			return a.runPin(cmd.Context(), sessions, o)
		},
	}
	cmd.Flags().BoolVar(&o.yes, "yes", false, "approve without asking")
	cmd.Flags().BoolVar(&o.remove, "remove", false, "delete the pin, so that nothing is withheld")
	command.BindFormat(cmd.Flags(), &o.Format)
	return takes(cmd, a.flags.groups.forClient()...)
}

// pastPins has a command judge a server as it is. A probe calls tools, so it still obeys the pin.
func (a *app) pastPins(cmd *cobra.Command) *cobra.Command {
	cmd.PreRun = func(*cobra.Command, []string) { a.flags.server.Unpinned = !cmd.Flags().Changed("probe") }
	return cmd
}

func (a *app) openPinnable(ctx context.Context, names []servers.Name) (sessions []*session.Session, _ error) {
	options := a.serverOptions()
	options.Unpinned = true
	named, err := options.ResolveAll(ctx, names...)
	if err != nil {
		return nil, err
	}
	all, err := named.Pinnable()
	for _, server := range all {
		sessions = append(sessions, a.newSession(server, a.flags.session))
	}
	return sessions, err
}

// runPin reads every server before it asks about any. One that fails does not stop the others.
func (a *app) runPin(ctx context.Context, sessions []*session.Session, o pinOptions) (failure error) {
	drafts := make([]*pin.Pin, len(sessions))
	for i, s := range sessions {
		err := s.Server.Err
		if err == nil && !o.remove {
			drafts[i], err = s.DraftPin(ctx, cmp.Or(s.Server.Pins.Current(), pin.New(nil)))
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil { // only the last is returned
			a.console.Report(failure)
		}
		failure = cmp.Or(err, failure)
	}
	if failure == nil && !o.remove && len(sessions) > 0 {
		if err := session.CheckListed(sessions...); err != nil {
			return err
		}
	}
	results := view.Pins{}
	for i, s := range sessions {
		result := view.Pin{Server: s.Server.Label}
		var err error
		switch {
		case o.remove && s.Server.Err == nil:
			err = a.removePin(s.Server)
		case drafts[i] != nil:
			result, err = a.reviewPin(ctx, s.Server, drafts[i], o)
		}
		if err != nil {
			return err
		}
		if !result.Pinned && !o.remove {
			failure = cmp.Or(failure, fault.ErrReported)
		}
		results = append(results, result)
	}
	if o.WantsJSON() {
		return cmp.Or(view.Present(ctx, a.console, o.Format, results), failure)
	}
	return failure
}

func (a *app) removePin(server *servers.Server) error {
	if server.Pins.Current() == nil {
		a.console.Err.Printf("%s has no pin\n", server.Label)
		return nil
	}
	if err := server.Pins.Remove(); err != nil {
		return fault.Failed.Errorf("cannot remove the pin of %s: %w", server.Label, err)
	}
	a.console.Err.Printf("%s is no longer pinned\n", server.Label)
	return nil
}

// reviewPin shows how a draft differs from the server's pin, and saves that very draft if the user agrees.
func (a *app) reviewPin(ctx context.Context, server *servers.Server, draft *pin.Pin, o pinOptions) (view.Pin, error) {
	old := server.Pins.Current()
	if old != nil && old.Err != nil {
		a.console.Warnf("%v; pinning replaces it", old.Err)
	}
	result := view.Pin{Server: server.Label, Changes: cmp.Or(old, pin.New(nil)).Compare(draft)}
	result.Pinned = old != nil && old.Err == nil && result.Changes == nil
	if result.Pinned && !o.yes {
		a.console.Err.Printf("%s matches its pin\n", server.Label)
		return result, nil
	}
	agreed, count := o.yes, display.Count(len(result.Changes), "difference")
	if !o.WantsJSON() {
		view.Pins{result}.Show(a.console.Out, a.console.Err)
	}
	if !agreed && !o.WantsJSON() && a.console.Out.IsTerminal() { // nobody is asked about what went into a pipe
		err := a.console.Converse(ctx, func(d *term.Dialog) (err error) {
			agreed, err = d.Confirm("Pin %s, with %s?", server.Label, count)
			return err
		})
		if err != nil && !errors.Is(err, fault.ErrUnattended) && !errors.Is(err, io.EOF) {
			return result, err
		}
	}
	if !agreed {
		a.console.Err.Printf("%s has %s; to approve: %s --yes\n", server.Label, count, server.PinCommand())
		return result, nil
	}
	if err := server.Pins.Save(draft); err != nil {
		return result, fault.Failed.Errorf("cannot save the pin of %s: %w", server.Label, err)
	}
	result.Pinned = true
	a.console.Err.Printf("%s is pinned, with %s\n", server.Label, display.Count(len(draft.Definitions), "definition"))
	return result, nil
}
