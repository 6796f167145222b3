package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpry/internal/cli/command"
	"mcpry/internal/fault"
	"mcpry/internal/watch"
	"mcpry/internal/web"
	"mcpry/internal/web/site"
)

type uiOptions struct {
	port  int
	watch watch.Options
}

func (a *app) uiCommand() *cobra.Command {
	var options uiOptions
	cmd := &cobra.Command{
		Use:   "ui [<server>]",
		Short: "Explore a server in a web page",
		Long: `Open a web page with a form for each tool, the results, the traffic and the log.
Without a server, the page lists the saved ones. It runs until you press Ctrl-C.

The first line of output is the page's address. It holds a token for this run:
anyone on this machine who has the address can use the server. --no-browser
prints it and opens nothing.`,
		Example:           examples(`ui demo`, `ui server.py --watch`, `ui --port 7000 --no-browser`),
		ValidArgsFunction: a.completeAfterServer(nil),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.runUI(cmd, args, options) },
	}
	bindWatch(cmd, &options.watch)
	cmd.Flags().IntVar(&options.port, "port", 0, "listen on port `N` of loopback; by default, on any that is free")
	return takes(cmd, a.flags.groups.forSession()...)
}

func (a *app) runUI(cmd *cobra.Command, args []string, options uiOptions) error {
	for _, name := range []string{"watch", "watch-path", "url", "header"} { // a header would go to every saved server
		if len(args) == 0 && cmd.Flags().Changed(name) {
			return fault.Usage.Errorf("--%s needs a server", name).WithHint("name one, as in: mcpry ui server.py")
		}
	}
	ctx := cmd.Context()
	on, err := site.Listen(options.port)
	if err != nil {
		return err
	}
	page := web.New(ctx, on, web.Options{Servers: a.serverOptions(), Session: a.flags.session, Flags: a.reachFlags()})
	a.onExit(page.Close)
	if len(args) > 0 {
		name, err := a.replServer(cmd, args)
		if err == nil {
			err = page.Only(name, options.watch)
		}
		if err != nil {
			return err
		}
	}
	a.console.Out.Printf("%s\n", on.URL("/"))
	if a.flags.server.Remote.Login.NoBrowser || on.Open("/") != nil {
		a.console.Err.Printf("Open that address in a browser. Ctrl-C stops the page.\n")
	} else {
		a.console.Err.Printf("The page is opening in your browser. Ctrl-C stops it.\n")
	}
	return on.Serve(ctx)
}

// reachFlags spells the flags that were given to reach the server.
func (a *app) reachFlags() (words []string) {
	for _, group := range []*pflag.FlagSet{a.flags.groups.launch, a.flags.groups.saved, a.flags.groups.protocol} {
		group.VisitAll(func(flag *pflag.Flag) {
			if flag.Name == "url" { // which Session.Line gives
				return
			}
			for _, value := range command.GivenValues(flag) {
				words = append(words, "--"+flag.Name+"="+value)
			}
		})
	}
	return words
}
