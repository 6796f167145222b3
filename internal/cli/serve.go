package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"mcpry/internal/demo"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/servers"
	"mcpry/internal/term"
)

// tokenVariable keeps the proxy's token out of the list of processes.
const tokenVariable = "MCPRY_TOKEN"

type serveOptions struct {
	address, token string
}

func (a *app) serveCommands() []*cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve <server> [--http ADDR]",
		Short: "Offer any server to another client, on stdio or HTTP",
		Long: `Offer any server to another client, on stdio or over Streamable HTTP.

Messages pass unchanged, and each client gets a connection of its own. Use it to
give a stdio-only host a remote server with your login, to put a stdio server on
HTTP, to see what a host says (--record), or to play a recording as a mock.`,
		Example:           examples(`serve demo --http 127.0.0.1:0`, `serve demo --hide 'get_*' --record trace.jsonl`),
		ValidArgsFunction: a.completeAfterServer(nil),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := onlyServer(cmd, args)
			if err != nil {
				return err
			}
			return a.serve(cmd.Context(), name, o)
		},
	}
	cmd.Flags().StringVar(&o.address, "http", "", "listen on this `ADDR`, a port or host:port, in place of stdio")
	cmd.Flags().StringVar(&o.token, "token", "", "require this bearer `TOKEN`, as any address but loopback must; or set "+tokenVariable)
	return []*cobra.Command{takes(cmd, a.flags.groups.forRelay()...), a.logCommand(), a.upCommand(), a.downCommand()}
}

func (a *app) serve(ctx context.Context, name servers.Name, o serveOptions) error {
	if o.token != "" && o.address == "" {
		return fault.Usage.Errorf("--token protects only --http").WithHint("add --http ADDR")
	}
	// The demo runs in this process, unless there is something for a proxy to do.
	var proxy *server.Proxy
	if f := &a.flags; name.Word != servers.Demo || !f.server.Tools.IsZero() || f.record != "" || f.verbose || f.trace {
		session, err := a.openApart(ctx, name)
		if err != nil {
			return err
		}
		proxy = &server.Proxy{Dialer: session.Server.Dialer, NewTap: a.proxyTap,
			MaxMessage: f.session.MaxMessage, StartTimeout: f.session.StartTimeout, Timeout: f.session.Timeout}
	}
	served := make(chan struct{})
	defer close(served)
	a.onExit(func() { <-served }) // its servers take a while to end
	if o.address == "" {
		if proxy == nil {
			return demo.ServeStdio(ctx)
		}
		return proxy.Stdio(ctx, os.Stdin, os.Stdout)
	}
	listener, err := server.Listen(o.address, cmp.Or(o.token, os.Getenv(tokenVariable)))
	if err != nil {
		return err
	}
	a.console.Err.Printf("serving %s at %s\n", name.Masked(), listener.URL())
	if proxy == nil {
		return listener.Serve(ctx, demo.Handler(ctx))
	}
	return proxy.HTTP(ctx, listener, a.console.Report)
}

// proxyTap also passes on what a server logs, since its host keeps our standard error.
func (a *app) proxyTap() wire.Tap {
	if a.flags.verbose || a.flags.trace {
		return a.newTap("")
	}
	return wire.Join(a.newTap(""), func(e wire.Event) {
		switch e.Kind {
		case wire.Stderr:
			a.console.Err.Paragraph("", term.Plain, e.Text)
		case wire.Stray:
			a.console.Warnf("kept text that is not MCP from the client: %q", fault.Excerpt(e.Text, 200))
		}
	})
}
