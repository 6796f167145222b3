package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/auth"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// serverStatus is what came of connecting to a server.
type serverStatus struct {
	OK        bool         `json:"ok"`
	Revision  mcp.Revision `json:"protocolVersion,omitzero"`
	Tools     *int         `json:"tools,omitzero"`
	StartupMs *int64       `json:"startupMs,omitzero"`
	Error     string       `json:"error,omitzero"`
	Details   []string     `json:"details,omitempty"`
	Hint      string       `json:"hint,omitzero"`
}

// probesAtOnce keeps a long list from starting more servers than a laptop can hold.
const probesAtOnce = 16

// probeServers fills in the Status of each server that may be started unasked.
func (a *app) probeServers(ctx context.Context, servers []*listedServer) {
	// Hosts often share a definition, and two copies of a server may want one port.
	distinct := map[string]*serverStatus{}
	var probes []*listedServer
	for _, s := range servers {
		identity := s.Word
		switch {
		case !s.Trusted, s.Disabled, s.HiddenBy != "":
			continue
		case s.entry != nil && s.entry.Err != nil:
			s.Status = &serverStatus{Error: s.Error}
			continue
		case s.entry != nil:
			identity = s.entry.Identity()
		}
		if distinct[identity] == nil {
			distinct[identity], probes = new(serverStatus), append(probes, s)
		}
		s.Status = distinct[identity]
	}

	var running sync.WaitGroup
	var finished atomic.Int64
	slots := make(chan struct{}, probesAtOnce)
	progress := func(done int64) { a.console.Err.Status("%d of %d servers have answered or failed", done, len(probes)) }
	progress(0)
	for _, s := range probes {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			if err := a.probe(ctx, s); err != nil {
				s.Status.Error = err.Error()
				s.Status.Details, s.Status.Hint = fault.Explain(err)
			}
			progress(finished.Add(1))
		})
	}
	running.Wait()
}

func (a *app) probe(ctx context.Context, s *listedServer) error {
	tap := func() wire.Tap { return a.newTap("").Without(wire.Warning) }
	session, err := a.openUnattended(ctx, s.Word, s.entry, tap)
	if err != nil {
		return err
	}
	defer session.Close()
	start := time.Now()
	c, err := session.Client(ctx)
	if err != nil {
		return err
	}
	s.Status.Revision, s.Status.StartupMs = c.Server().Revision, new(time.Since(start).Milliseconds())
	tools, err := c.List(ctx, mcp.Tools)
	if err != nil && !errors.Is(err, client.ErrUnsupported) {
		return err
	}
	s.Status.OK, s.Status.Tools = true, new(len(tools))
	return nil
}

// openUnattended is open for a server that the user has not asked for in so
// many words: nothing is asked or printed, and no login starts. entry, which
// must be trusted, is nil where word is no saved name.
func (a *app) openUnattended(ctx context.Context, word string, entry *hosts.Entry, newTap func() wire.Tap) (*session.Session, error) {
	options := a.serverOptions()
	options.Prompter, options.Tap = nil, nil
	options.Remote.Login = auth.Options{Timeout: auth.DefaultTimeout}
	var t *servers.Server
	err := ctx.Err()
	if err == nil && entry != nil {
		t, err = options.ResolveEntry(ctx, word, entry)
	} else if err == nil {
		t, err = options.Resolve(ctx, servers.Name{Word: word})
	}
	if err != nil {
		return nil, err
	}
	given := a.flags.session
	return a.newSession(t, session.Options{Limits: given.Limits, Revision: given.Revision, Meta: given.Meta, NewTap: newTap}), nil
}

func (s *serverStatus) show(out *term.Stream, indent string) {
	if s.OK {
		unit := "tools"
		if *s.Tools == 1 {
			unit = "tool "
		}
		out.Printf("%s  %s  %3d %s  %5d ms\n", term.Green.Of("ok"), s.Revision, *s.Tools, unit, *s.StartupMs)
		return
	}
	out.Printf("%s  %s\n", term.Red.Of("failed"), s.Error)
	for _, line := range gist(s.Details) {
		out.Printf("%s%s\n", indent, term.Dim.Of(strings.TrimSpace(line)))
	}
	if s.Hint != "" {
		out.Printf("%s%s %s\n", indent, term.Cyan.Of("hint:"), s.Hint)
	}
}

// gist shortens the details of a failure, since a stack trace would bury the other servers.
func gist(details []string) []string {
	const most = 4
	if len(details) <= most {
		return details
	}
	for _, line := range slices.Backward(details) {
		if strings.Contains(line, "Error") {
			return []string{details[0], line}
		}
	}
	return append(details[:1:1], details[len(details)-most+1:]...)
}
