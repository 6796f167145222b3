package cli

import (
	"cmp"
	"context"
	"os"
	"sync"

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

Messages pass unchanged. Use it to give a stdio-only host a remote server with
your login, to put a stdio server on HTTP, to see what a host says (--record),
or to play a recording as a mock.`,
		Example:           examples(`serve demo --http 127.0.0.1:0`, `serve demo --hide 'get_*' --record trace.jsonl`),
		ValidArgsFunction: a.completeAfterServer(nil),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := onlyServer(cmd, args)
			if err != nil {
				return err
			}
			if o.address != "" && cmd.Flags().Changed("timeout") {
				return fault.Usage.Errorf("serve --http does not take --timeout").
					WithHint("leave it out: each client decides how long it waits")
			}
			// This is the demo's own process. Given any flag, we are a proxy that starts it.
			if name.Word == servers.Demo && cmd.Flags().NFlag() == 0 {
				return demo.ServeStdio(cmd.Context())
			}
			return a.serve(cmd.Context(), name, o)
		},
	}
	cmd.Flags().StringVar(&o.address, "http", "", "listen on this `ADDR`, a port or host:port, in place of stdio")
	cmd.Flags().StringVar(&o.token, "token", "",
		"require this bearer `TOKEN`, as any address but loopback must; or set "+tokenVariable)
	takes(cmd, a.flags.groups.forRelay()...)
	return []*cobra.Command{cmd, a.logCommand(), a.upCommand(), a.downCommand()}
}

func (a *app) serve(ctx context.Context, name servers.Name, o serveOptions) error {
	if o.token != "" && o.address == "" {
		return fault.Usage.Errorf("--token protects only --http").WithHint("add --http ADDR")
	}
	s, err := a.openApart(ctx, name)
	if err != nil {
		return err
	}
	proxy := server.Proxy{Dialer: s.Server.Dialer, NewTap: a.proxyTap, Limits: s.Options.Limits}
	if s.Server.Kind == servers.Remote { // a process that ends has crashed, but a stream may just have been idle
		proxy.Dialer = server.Redialer{Dialer: proxy.Dialer, StartTimeout: s.Options.StartTimeout}
	}
	defer a.holdExit()()
	if o.address == "" {
		return proxy.Stdio(ctx, os.Stdin, os.Stdout)
	}
	listener, err := server.Listen(o.address, cmp.Or(o.token, os.Getenv(tokenVariable)))
	if err != nil {
		return err
	}
	a.console.Err.Printf("serving %s at %s\n", name.Masked(), listener.URL())
	return proxy.HTTP(ctx, listener, a.console.Report)
}

// holdExit keeps an interrupted program from ending before release is called, since servers take a while to end.
func (a *app) holdExit() (release func()) {
	released := make(chan struct{})
	a.onExit(func() { <-released })
	return func() { close(released) }
}

// proxyTap also passes on what a server logs, since its host keeps our standard error.
func (a *app) proxyTap() wire.Tap {
	var recordingFailed sync.Once
	isLogged := a.flags.verbose || a.flags.trace
	return wire.Join(a.newTap(""), func(e wire.Event) {
		if a.recorder != nil && a.recorder.Err() != nil {
			recordingFailed.Do(func() { a.console.Warnf("%v", a.recorder.Err()) })
		}
		switch {
		case isLogged:
		case e.Kind == wire.Stderr:
			a.console.Err.Paragraph("", term.Plain, e.Text)
		case e.Kind == wire.Stray:
			a.console.Warnf("kept text that is not MCP from the client: %q", fault.Excerpt(e.Text, 200))
		}
	})
}
