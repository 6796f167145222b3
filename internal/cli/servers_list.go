package cli

import (
	"context"

	"mcpry/internal/check"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

func (a *app) listServers(ctx context.Context, names []string, withStatus bool) (view.Result, error) {
	listed, err := a.flags.server.ListNamed(names)
	if err != nil {
		return nil, err
	}
	statuses := make([]*session.Status, len(listed))
	if withStatus {
		statuses = a.survey(ctx, listed)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var rows view.Servers
	var failure error
	for i, status := range statuses {
		rows = append(rows, view.ServerRow{Listed: listed[i], Status: status})
		if status != nil && !status.OK {
			failure = fault.ErrReported
		}
	}
	return rows, failure
}

func (a *app) survey(ctx context.Context, listed []servers.Listed) []*session.Status {
	survey := session.Survey{Servers: a.serverOptions(), Session: a.unattended()}
	survey.Session.NewTap = func() wire.Tap { return a.newTap().Without(wire.Warning) }
	survey.Progress = func(done, total int) {
		a.console.Err.Status("%d of %d servers have answered or failed", done, total)
	}
	statuses := survey.Run(ctx, listed)
	for _, status := range statuses {
		if status != nil && status.OK && status.Tokens == nil {
			status.Tokens = new(check.TokensOf(status.Offered, status.Instructions))
		}
	}
	return statuses
}

// unattended returns the options of a session that asks nothing and prints nothing.
func (a *app) unattended() session.Options {
	given := a.flags.session
	return session.Options{Limits: given.Limits, Revision: given.Revision, Meta: given.Meta}
}
