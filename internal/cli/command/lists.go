package command

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"mcpry/internal/cli/view"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/session"
)

// Info shows who a server is.
var Info = &Command{
	Name:     "info",
	Summary:  "Show a server's name, version, revision, capabilities and instructions",
	Examples: []string{`info demo`, `info demo --protocol 2025-06-18 --json`},
	Run: func(ctx context.Context, env *Env, _ []string, _ Options) (view.Result, error) {
		c, err := env.Client(ctx)
		if err != nil {
			return nil, err
		}
		return view.Info(c.Server()), nil
	},
}

// Members shows all that a server offers.
var Members = &Command{
	Name:     "members",
	Summary:  "List all of a server's tools, prompts and resources",
	Help:     "Its JSON can be saved, and then stands in for the server in list commands and diff.",
	Examples: []string{`members demo`, `members demo --json`},
	Run: func(ctx context.Context, env *Env, _ []string, _ Options) (view.Result, error) {
		members, err := env.Members(ctx, mcp.Lists...)
		if err != nil {
			return nil, err
		}
		return view.Overview{Members: members, Label: env.Server.Label}, members.Err()
	},
}

// The commands that show one kind of member.
var (
	Tools = listCommand("tools", "List tools with their parameters, or show one in full",
		[]string{`tools demo`, `tools demo --brief`, `tools demo get_current_weather`,
			`tools demo 'get_*' --jq '.[].name'`}, mcp.Tools)
	Resources = listCommand("resources", "List resources and resource templates",
		[]string{`resources demo`}, mcp.Resources, mcp.Templates)
	Prompts = listCommand("prompts", "List prompts with their arguments",
		[]string{`prompts demo`}, mcp.Prompts)
)

func listCommand(name, summary string, examples []string, lists ...*mcp.List) *Command {
	return &Command{
		Name: name, Args: "[name or glob]", Summary: summary, Examples: examples, MaxArgs: 1,
		Flags: func(flags *pflag.FlagSet, o *Options) {
			if lists[0] == mcp.Tools {
				flags.BoolVar(&o.Brief, "brief", false, "give each tool one line: its signature and first sentence")
			}
		},
		Run: func(ctx context.Context, env *Env, args []string, o Options) (view.Result, error) {
			return env.list(ctx, lists, strings.Join(args, ""), o)
		},
		Complete: func(ctx context.Context, s *session.Session, args []string, typed string) []Candidate {
			if len(args) > 0 {
				return nil
			}
			return completeItem(lists...)(ctx, s, nil, typed)
		},
	}
}

func (env *Env) list(ctx context.Context, lists []*mcp.List, glob string, o Options) (view.Result, error) {
	all, err := env.Members(ctx, lists...)
	if err != nil {
		return nil, err
	}
	succeeded := func(listing session.Listing) bool { return listing.Err == nil }
	switch first := all.Listings[0]; {
	case errors.Is(first.Err, client.ErrUnsupported):
		return nil, first.Err
	case !slices.ContainsFunc(all.Listings, succeeded):
		return nil, all.Err()
	}
	chosen := view.List{Members: all, Glob: glob}
	if glob != "" {
		chosen.Members = all.Matching(glob)
	}
	isName := glob != "" && !strings.ContainsAny(glob, "*?")
	switch {
	case isName && len(chosen.Items()) == 0:
		return nil, cmp.Or(all.Err(), client.NotFound(env.Server.Label, lists[0], glob, all.Items()))
	case o.Brief:
		return view.Brief{List: chosen}, all.Err()
	case !isName:
		return chosen, all.Err()
	case env.InREPL:
		return view.Details{List: chosen, Line: session.Step.Words}, all.Err()
	}
	return view.Details{List: chosen, Line: env.Line}, all.Err()
}
