// Package check finds what is wrong with a server: breaches of the protocol, and what hosts and models reject.
// It is the one strict part of mcpry. Run returns a Report, and prints nothing.
//
// Run makes one visit, which is a connection, for each revision that the server speaks. Each kind of fault is a
// Rule in a rules_*.go file, and is found in one of four ways:
//
//   - The transcript watches the visit's tap, and holds every message to the revision's grammar.
//   - A rule's trial sends a request of its own, over HTTP often a spoilt one, and judges the answer.
//   - The listJudge hands the lists, each item and each part of a schema to the rules that look at those.
//   - The prober calls the tools that the user names, on generated input, and hands each outcome to the rules.
//
// Audit is the part of that for a server's user. It lists many servers, once each, and applies only the rules of
// trust: the textJudge hands them each text that a model would read, and a config says how one is saved.
//
// To add a rule, define it, name it in its group, and give it an example in e2e/check_examples_test.go. The tests
// run the example, and `go test ./e2e -run RulesPage -update-rules` adds it to docs/rules.md.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	Strict   bool
	Ignore   []string // each is a rule's name, or NAME:GLOB for the tools that match
	Baseline Baseline // the findings to leave out
	Hosts    []string // those of HostNames whose limits alone are judged
	Probe    []string // globs of the tools that may be called
	Seed     uint64
	// OnStatus, if set, is told what is being checked.
	OnStatus func(doing string)
}

// Validate fails on a name that is no rule's or host's.
func (o Options) Validate() error {
	for _, ignored := range o.Ignore {
		name, glob, hasGlob := strings.Cut(ignored, ":")
		if hasGlob && glob == "" {
			return fault.Usage.Errorf("--ignore %s has no glob", ignored).
				WithHint("write one, as in '%sget_*'", ignored)
		}
		if !slices.Contains(RuleNames(), name) {
			return fault.Usage.Errorf("--ignore: there is no rule %q", name).
				WithHint("%s", suggest.Hint(name, RuleNames()))
		}
	}
	for _, host := range o.Hosts {
		if !slices.Contains(HostNames(), strings.ToLower(host)) {
			return fault.Usage.Errorf("--host: mcpry knows no limits of %q", host).
				WithHint("it knows those of %s", strings.Join(HostNames(), ", "))
		}
	}
	return nil
}

// checker is one run over all of a server's revisions. It keeps one connection
// at a time, since two copies of a server may fight over a port, a lock or a file.
type checker struct {
	Options
	session   *session.Session
	found     findings
	listJudge *listJudge
	revisions []mcp.Revision // those that were checked, newest first
	lingered  int            // on how many of them the process had to be stopped
	timedOut  bool           // on one of them, which the next would only repeat
	probed    Probed
}

// Run checks a server. It fails only where there is nothing to report on.
func Run(ctx context.Context, s *session.Session, options Options) (*Report, error) {
	go vocabulary() // while the server starts
	c := &checker{Options: options, session: s, listJudge: newListJudge(options.Hosts)}
	c.status("checking %s", s.Server.Label)
	if entry, _ := s.Server.Options.FindSaved(s.Server.Name.Word); entry != nil {
		newConfig(entry, s.Server).judge(&c.found)
	}
	first, lockedOut, err := c.connectAndJudgeLogin(ctx)
	if lockedOut != nil {
		return lockedOut, nil
	}
	if errors.Is(err, errLostReply) {
		c.found.merge(&first.found, "")
		c.found.skip("all else, since the handshake got no reply under its own id")
		return c.report(mcp.Server{}, nil), nil
	}
	if err != nil {
		return nil, withFindings(err, &first.found)
	}

	if err := c.examine(ctx, first); err != nil {
		return nil, err
	}
	if !first.found.hasAbout(mcp.MethodListTools) { // a list that failed says nothing of --only and --hide
		if err := session.CheckListed(s); err != nil {
			return nil, err
		}
	}
	c.judgePackage(ctx, first)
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
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	counting.Wait()
	c.found.merge(&c.listJudge.found, "")
	return c.report(first.server, costs), nil
}

// Lists judges only the lists that a session has fetched, and counts their tokens. It sends nothing.
func Lists(s *session.Session, members session.Members, options Options) *Report {
	c := &checker{Options: options, listJudge: newListJudge(options.Hosts)}
	c.revisions = []mcp.Revision{members.Server.Revision}
	c.listJudge.judge(catalogueOf(s, members))
	c.found.merge(&c.listJudge.found, "")
	return c.report(members.Server, costsOf(c.listJudge.lists[mcp.Tools]))
}

func (o Options) status(format string, args ...any) {
	if o.OnStatus != nil {
		o.OnStatus(fmt.Sprintf(format, args...))
	}
}

// connectFirst finds the revision as any client would.
func (c *checker) connectFirst(ctx context.Context) (*visit, error) {
	v := &visit{session: c.session, pin: c.session.Options.Revision, newestOfEra: true}
	err := v.connect(ctx)
	if err == nil && v.stateless() && v.transcript.sawBothEras() {
		// A slow starter got initialize too, and may answer in either era from now on.
		v.close()
		return v.reconnect(ctx, nil)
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
	err := v.examine(ctx, func() { judging.Go(func() { c.listJudge.judge(v.catalogue()) }) })
	v.close()
	if v.tookFuture {
		c.tryFutureFirst(ctx, v)
	}
	judging.Wait()
	c.found.merge(&v.found, v.server.Revision)
	c.timedOut = v.timedOut.Load()
	c.revisions = append(c.revisions, v.server.Revision)
	if v.lingered {
		c.lingered++
	}
	return err
}

// tryOtherRevisions examines each older revision that the server agrees to. A server of both eras often accepts more
// than it lists.
func (c *checker) tryOtherRevisions(ctx context.Context, first *visit) {
	for _, revision := range mcp.Revisions {
		if revision < first.server.Revision && ctx.Err() == nil && !c.timedOut {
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
	v := &visit{session: c.session, pin: revision, newestOfEra: c.revisions[len(c.revisions)-1].Stateless()}
	err := v.connect(ctx)
	c.timedOut = fault.KindOf(err) == fault.Timeout
	// What a server says in refusing a revision is not bound by it, so then v's findings are dropped.
	only := []mcp.Revision{revision}
	switch status, isStatus := errors.AsType[*transport.StatusError](err); {
	case err == nil:
		if err := c.examine(ctx, v); err != nil {
			c.found.skip("revision %s: %v", revision, err)
		}
	case isStatus && (isIncidental(status.Code) || status.DeniesAccess()):
		c.found.skip("revision %s, which got HTTP %d", revision, status.Code)
	case slices.Contains(first.server.Supported, revision):
		c.found.add(Finding{Rule: refusedRevision, Subject: string(revision), Message: explain(err), Revisions: only})
	case errors.Is(err, transport.ErrExited) && !first.stateless():
		c.found.add(Finding{Rule: connectionLost, Subject: mcp.MethodInitialize,
			Message: explain(err), Revisions: only})
	}
}

func (c *checker) tryUnknownRevision(ctx context.Context) {
	options := quietOptions(c.session)
	options.Revision = noSuchRevision
	options.Responder = nil
	if agreed, err := client.Connect(ctx, c.session.Server.Dialer, options); err == nil {
		agreed.Close()
		c.found.report(echoedRevision, mcp.MethodInitialize, "agrees to the revision %s", noSuchRevision)
	}
}
