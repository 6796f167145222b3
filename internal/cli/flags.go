package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpry/internal/agent"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

// sharedFlags are the flags that several commands have in common. Each command takes just the groups that it
// obeys, with app.takes, and any other flag is refused.
type sharedFlags struct {
	server  servers.Options
	session session.Options
	models  agent.Models
	agent   agent.Options

	verbose, trace bool
	record         string
	meta           []string
	roots, answers []string

	groups flagGroups
}

// flagGroups holds each shared flag once.
type flagGroups struct {
	logs, logLevel          *pflag.FlagSet
	launch, saved, protocol *pflag.FlagSet
	tools                   *pflag.FlagSet
	login                   *pflag.FlagSet
	roots, answers          *pflag.FlagSet
	model, talk, approval   *pflag.FlagSet
	limits, clientLimits    *pflag.FlagSet
}

// flagSection is a heading in `mcpry help flags`.
type flagSection struct {
	title  string
	groups []*pflag.FlagSet
}

func (g *flagGroups) sections() []flagSection {
	return []flagSection{
		{"Seeing what happens", []*pflag.FlagSet{g.logs, g.logLevel}},
		{"Reaching a server", []*pflag.FlagSet{g.launch, g.saved, g.protocol}},
		{"Choosing tools", []*pflag.FlagSet{g.tools}},
		{"Logging in", []*pflag.FlagSet{g.login}},
		{"Answering a server", []*pflag.FlagSet{g.roots, g.answers}},
		{"Choosing a model", []*pflag.FlagSet{g.model}},
		{"Talking to a model", []*pflag.FlagSet{g.talk, g.approval}},
		{"Limits", []*pflag.FlagSet{g.limits, g.clientLimits}},
	}
}

// forRelay is for a command that reaches a server, and leaves the talking to another client.
func (g *flagGroups) forRelay() []*pflag.FlagSet {
	return []*pflag.FlagSet{g.logs, g.launch, g.saved, g.tools, g.login, g.limits}
}

// forClient is for a command that talks to a server, and answers none of its questions but that for roots.
func (g *flagGroups) forClient() []*pflag.FlagSet {
	return append(g.forRelay(), g.protocol, g.roots, g.clientLimits)
}

// forSession is for a command that also answers a server's forms and sampling.
func (g *flagGroups) forSession() []*pflag.FlagSet {
	return append(g.forClient(), g.logLevel, g.answers, g.model)
}

// forChat is for a command that lets a model use tools.
func (g *flagGroups) forChat() []*pflag.FlagSet { return append(g.forSession(), g.talk, g.approval) }

// takes gives a command some groups of shared flags.
func takes(cmd *cobra.Command, groups ...*pflag.FlagSet) *cobra.Command {
	for _, group := range groups {
		cmd.Flags().AddFlagSet(group)
	}
	return cmd
}

// lookUp returns a shared flag, or nil.
func (g *flagGroups) lookUp(find func(*pflag.FlagSet) *pflag.Flag) *pflag.Flag {
	for _, group := range g.forChat() {
		if flag := find(group); flag != nil {
			return flag
		}
	}
	return nil
}

func (g *flagGroups) named(name string) *pflag.Flag {
	return g.lookUp(func(group *pflag.FlagSet) *pflag.Flag { return group.Lookup(name) })
}

func (g *flagGroups) shortened(letter string) *pflag.Flag {
	return g.lookUp(func(group *pflag.FlagSet) *pflag.Flag { return group.ShorthandLookup(letter) })
}

func (f *sharedFlags) define() {
	group := func(bind func(*pflag.FlagSet)) *pflag.FlagSet {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SortFlags = false
		bind(flags)
		return flags
	}
	f.session.Limits = client.DefaultLimits
	f.groups = flagGroups{
		logs: group(f.bindLogs), logLevel: group(f.bindLogLevel),
		launch: group(f.bindLaunch), saved: group(f.bindSaved), protocol: group(f.bindProtocol),
		tools: group(f.bindTools),
		login: group(f.bindLogin),
		roots: group(f.bindRoots), answers: group(f.bindAnswers),
		model: group(f.bindModel), talk: group(f.bindTalk), approval: group(f.bindApproval),
		limits: group(f.bindLimits), clientLimits: group(f.bindClientLimits),
	}
}

func (f *sharedFlags) bindLogs(flags *pflag.FlagSet) {
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "log one line for each step, and the server's stderr")
	flags.BoolVar(&f.trace, "trace", false, "log every message as it is sent")
	flags.StringVar(&f.record, "record", "", "append every message to this `FILE`")
}

func (f *sharedFlags) bindLogLevel(flags *pflag.FlagSet) {
	flags.Var(oneOf(&f.session.LogLevel, mcp.LogLevels...), "log-level",
		"show the server's log messages from this `LEVEL` up")
}

func (f *sharedFlags) bindLaunch(flags *pflag.FlagSet) {
	o := &f.server
	flags.StringArrayVarP(&o.Env, "env", "e", nil, "set a variable as `NAME=value`, or pass NAME on")
	flags.StringArrayVar(&o.EnvFiles, "env-file", nil, "load variables from this `FILE`")
	flags.BoolVar(&o.CleanEnv, "clean-env", false, "pass only the few variables that desktop hosts pass")
	flags.StringVar(&o.Cwd, "cwd", "", "run the server in this `DIR`")
	flags.StringVar(&o.URL, "url", "", "start the server's command, and speak HTTP to it at this `URL`")
	flags.StringArrayVarP(&o.Headers, "header", "H", nil, "add an HTTP header, as `'Name: value'`")
	flags.Var(oneOf(&o.Binding, transport.Streamable, transport.LegacySSE), "transport",
		"use only this HTTP transport: `http|sse`")
}

func (f *sharedFlags) bindProtocol(flags *pflag.FlagSet) {
	flags.Var(oneOf(&f.session.Revision, mcp.Revisions...), "protocol",
		"speak this `REVISION`, such as "+string(mcp.LatestStateful))
	flags.StringArrayVar(&f.meta, "meta", nil, "add `key=value` or key:=json to each request's _meta")
}

func (f *sharedFlags) bindTools(flags *pflag.FlagSet) {
	rules := &f.server.Tools
	flags.Var(globs(&rules.Only), "only", "keep only the tools that match this `GLOB`; repeat it, or use commas")
	flags.Var(globs(&rules.Hide), "hide", "take out the tools that match this `GLOB`, whatever --only says")
	flags.BoolVar(&rules.ReadOnly, "read-only", false, "keep only the tools that the server marks read-only")
	flags.BoolVar(&f.server.AllTools, "all-tools", false, "lift the filter of a saved server, for this run")
}

func (f *sharedFlags) bindRoots(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.roots, "root", nil, "offer this `DIR` as a root")
}

func (f *sharedFlags) bindAnswers(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.answers, "answer", nil, "fill in a server's form with `name=value`; {} takes its defaults")
	flags.Var(prose(&f.session.Presets.Reply), "reply", "answer sampling requests with this `TEXT`")
	flags.BoolVar(&f.session.AllowSampling, "allow-sampling", false, "let servers use the model without asking")
	flags.BoolVar(&f.agent.AllowAll, "yes", false, "approve sampling, and in chat and ask every tool call")
}

func (f *sharedFlags) bindLimits(flags *pflag.FlagSet) {
	limits := &f.session.Limits
	given := &f.server.Timeouts
	flags.Var(noted{duration(&limits.Timeout), &given.Request}, "timeout", "wait this `TIME` for a reply or progress")
	flags.Var(noted{duration(&limits.StartTimeout), &given.Start}, "start-timeout",
		"wait this `TIME` for a server's first reply")
	flags.Var(byteSize(&limits.MaxMessage), "max-message", "refuse a message, or a whole list, over this `SIZE`")
}

func (f *sharedFlags) bindClientLimits(flags *pflag.FlagSet) {
	limits := &f.session.Limits
	flags.Var(duration(&limits.MaxTime), "max-time", "give one request this `TIME`, whatever its progress")
	flags.Var(count(&limits.MaxItems), "max-items", "refuse a list of more than `N` items")
	flags.Var(count(&limits.MaxRounds), "max-rounds", "let a request come back for input `N` times")
}
