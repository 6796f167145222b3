package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/session"
)

// Options are the flags of one check.
type Options struct {
	Strict bool
	Ignore []string // names of rules
	Probe  []string // globs of the tools that may be called
	Seed   uint64
	// OnStatus, if set, is told what is being checked.
	OnStatus func(doing string)
}

// checker is one run over all of a server's revisions. It keeps one connection
// at a time, since two copies of a server may fight over a port, a lock or a file.
type checker struct {
	Options
	session    *session.Session
	found      findings
	cataloguer *cataloguer
	revisions  []mcp.Revision // those that were checked, newest first
	lingered   int            // on how many of them the process had to be stopped
	timedOut   bool           // on one of them, which the next would only repeat
	probed     Probed
}

// Run checks a server. It fails only where there is nothing to report on.
func Run(ctx context.Context, s *session.Session, options Options) (*Report, error) {
	for _, name := range options.Ignore {
		if !slices.Contains(RuleNames(), name) {
			return nil, fault.Usage.Errorf("--ignore: there is no rule %q", name).WithHint("%s", suggest.Hint(name, RuleNames()))
		}
	}
	go vocabulary() // while the server starts
	c := &checker{Options: options, session: s, cataloguer: newCataloguer()}
	c.status("checking %s", s.Server.Label)
	first, err := c.connectFirst(ctx)
	if errors.Is(err, errLostReply) {
		c.found.merge(&first.found, "")
		c.found.skip("all else, since the handshake got no reply under its own id")
		return c.report(mcp.Server{}, nil), nil
	} else if err != nil {
		return nil, withFindings(err, &first.found)
	}

	if err := c.examine(ctx, first); err != nil {
		return nil, err
	}
	var costs []Cost
	var counting sync.WaitGroup
	counting.Go(func() { costs = costsOf(first.lists[mcp.Tools]) })
	if !isLive(s) {
		c.found.skip("messages, requests and other revisions, which need the server itself; only its lists were judged")
	} else if s.Options.Revision == "" {
		c.tryOtherRevisions(ctx, first)
	}
	if c.lingered == len(c.revisions) { // once may be a busy machine's fault
		c.found.report(outlivesStdin, "the process", "had to be stopped by a signal")
	}
	if len(c.Probe) > 0 {
		err = c.probe(ctx, first)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	counting.Wait()
	c.found.merge(&c.cataloguer.found, "")
	return c.report(first.server, costs), nil
}

func (c *checker) status(format string, args ...any) {
	if c.OnStatus != nil {
		c.OnStatus(fmt.Sprintf(format, args...))
	}
}

// connectFirst finds the revision as any client would.
func (c *checker) connectFirst(ctx context.Context) (*visit, error) {
	v := &visit{session: c.session, pin: c.session.Options.Revision, leading: true}
	err := v.connect(ctx)
	if err == nil && v.stateless() && v.transcript.sawBothEras() {
		// A slow starter got initialize too, and may answer in either era from now on.
		v.close()
		return v.again(ctx)
	}
	return v, err
}

// withFindings adds to a failure to connect what may have caused it.
func withFindings(err error, found *findings) error {
	explained := fault.KindOf(err).Errorf("%w", err)
	list, _ := found.snapshot()
	for _, f := range list {
		explained.Details = append(explained.Details, fmt.Sprintf("%s: %s %s", f.Rule.Name, f.Subject, f.Message))
	}
	return explained
}

// examine judges an open connection, and closes it.
func (c *checker) examine(ctx context.Context, v *visit) error {
	c.status("checking %s on %s", c.session.Server.Label, v.server.Revision)
	var judging sync.WaitGroup
	err := v.examine(ctx, func() { judging.Go(func() { c.cataloguer.judge(v.catalogue()) }) })
	v.close()
	judging.Wait()
	c.found.merge(&v.found, v.server.Revision)
	c.timedOut = v.timedOut.Load()
	if c.revisions = append(c.revisions, v.server.Revision); v.lingered {
		c.lingered++
	}
	return err
}

// tryOtherRevisions examines each older revision that the server claims. A
// stateless server lists them; an older one claims a revision by agreeing to it.
func (c *checker) tryOtherRevisions(ctx context.Context, first *visit) {
	for _, revision := range mcp.Revisions {
		claimed := !first.stateless() || revision == mcp.LatestStateful || slices.Contains(first.server.Supported, revision)
		if revision < first.server.Revision && claimed && ctx.Err() == nil && !c.timedOut {
			c.tryRevision(ctx, first, revision)
		}
	}
	if c.timedOut {
		c.found.skip("other revisions, each of which would wait out the same timeout")
	} else {
		c.tryUnknownRevision(ctx)
	}
}

func (c *checker) tryRevision(ctx context.Context, first *visit, revision mcp.Revision) {
	newerOfItsEra := func(r mcp.Revision) bool { return r > revision && !r.Stateless() }
	v := &visit{session: c.session, pin: revision, leading: !slices.ContainsFunc(first.server.Supported, newerOfItsEra)}
	err := v.connect(ctx)
	c.timedOut = fault.KindOf(err) == fault.Timeout
	// What a server says in refusing a revision is not bound by it, so then v's findings are dropped.
	refusal := Finding{Revisions: []mcp.Revision{revision}}
	switch status, isStatus := errors.AsType[*transport.StatusError](err); {
	case err == nil:
		if err := c.examine(ctx, v); err != nil {
			c.found.skip("revision %s: %v", revision, err)
		}
	case isStatus && (isIncidental(status.Code) || status.DeniesAccess()):
		c.found.skip("revision %s, which got HTTP %d", revision, status.Code)
	case slices.Contains(first.server.Supported, revision):
		refusal.Rule, refusal.Subject, refusal.Message = refusedRevision, string(revision), explain(err)
		c.found.add(refusal)
	case errors.Is(err, transport.ErrExited) && !first.stateless():
		refusal.Rule, refusal.Subject, refusal.Message = connectionLost, mcp.MethodInitialize, explain(err)
		c.found.add(refusal)
	}
}

func (c *checker) tryUnknownRevision(ctx context.Context) {
	options := quietOptions(c.session)
	options.Revision, options.LogLevel, options.Responder = noSuchRevision, "", nil
	if agreed, err := client.Connect(ctx, c.session.Server.Dialer, options); err == nil {
		agreed.Close()
		c.found.report(echoedRevision, mcp.MethodInitialize, "agrees to the revision %s", noSuchRevision)
	}
}
