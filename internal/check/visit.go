package check

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

// The reasons to abandon a connection that is still open.
var (
	errLostReply = errors.New("a reply came under the wrong id")
	errFrozen    = errors.New("the server stopped answering")
)

// visit is one connection, on one revision, and what was found on it.
type visit struct {
	session     *session.Session
	pin         mcp.Revision
	newestOfEra bool     // it is the newest revision of its era, which stands for the rest over HTTP
	tap         wire.Tap // may be nil
	found       findings

	client     *client.Client
	server     mcp.Server
	http       *transport.Manual // nil unless over HTTP
	transcript *transcript
	lists      map[*mcp.List][]mcp.Item
	lastID     atomic.Int64
	heartbeat  atomic.Pointer[string] // a method that is known to get an answer
	abandoned  context.Context        // ends with the reason
	abandon    context.CancelCauseFunc
	frozen     sync.Once
	timedOut   atomic.Bool // a request has waited out --timeout
	lingered   bool
	tookFuture bool // a process has answered a request in an unknown revision as any other
}

// isLive reports whether a server's own bytes reach us. A recording and a warm
// server answer through mcpry, so only their lists can be judged.
func isLive(s *session.Session) bool {
	return s.Server.Kind == servers.Remote || isProcess(s)
}

func isProcess(s *session.Session) bool { return s.Server.Kind == servers.Process }

// quietOptions are those of a connection whose faults become findings, and so need no warning.
func quietOptions(s *session.Session) client.Options {
	options := s.ClientOptions()
	options.Tap = options.Tap.Without(wire.Warning)
	options.LogLevel = ""
	options.Patient = true // how the server ends is judged too
	return options
}

func (v *visit) stateless() bool  { return v.server.Revision.Stateless() }
func (v *visit) streamable() bool { return v.http != nil && v.http.Binding() == transport.Streamable }

// connect opens the connection, with a transcript on its tap.
func (v *visit) connect(ctx context.Context) (err error) {
	options := quietOptions(v.session)
	options.Revision = v.pin
	options.WrapHTTP = func(network http.RoundTripper) http.RoundTripper { return incidentalBodyDropper{network} }
	options.Responder = unattended{options.Responder}
	v.abandoned, v.abandon = context.WithCancelCause(context.Background())
	v.transcript = newTranscript(&v.found, options.Responder.Capabilities(), func() { v.abandon(errLostReply) })
	if isLive(v.session) {
		options.Tap = wire.Join(options.Tap, v.transcript.watch, v.tap)
	}
	ctx, stop := v.untilAbandoned(ctx)
	defer stop()
	v.client, err = client.Connect(ctx, v.session.Server.Dialer, options)
	if err != nil {
		v.transcript.finish(v.channel())
		return err
	}
	v.server = v.client.Server()
	v.http = v.client.Carrier().HTTP
	if v.stateless() {
		v.heartbeat.Store(new(mcp.MethodDiscover))
	}
	return nil
}

// reconnect opens another connection like v's, without the wait that finding the revision may take.
func (v *visit) reconnect(ctx context.Context, tap wire.Tap) (*visit, error) {
	next := &visit{session: v.session, pin: v.server.Revision, newestOfEra: v.newestOfEra, tap: tap}
	err := next.connect(ctx)
	if errors.Is(err, client.ErrRevision) { // the revision was only our best guess
		next = &visit{session: v.session, pin: v.pin, newestOfEra: v.newestOfEra, tap: tap}
		err = next.connect(ctx)
	}
	return next, err
}

func (v *visit) untilAbandoned(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	unhook := context.AfterFunc(v.abandoned, func() { cancel(context.Cause(v.abandoned)) })
	return ctx, func() {
		unhook()
		cancel(nil)
	}
}

func (v *visit) isOver(ctx context.Context) bool {
	return ctx.Err() != nil || v.abandoned.Err() != nil || v.client.Err() != nil
}

func (v *visit) catalogue() *catalogue {
	return &catalogue{v.server, v.lists, v.session.Server.Filters}
}

func (v *visit) channel() string {
	if isProcess(v.session) {
		return "standard output"
	}
	return "the event stream"
}

// examine reads the lists, which it then hands to listed, and runs the trials.
func (v *visit) examine(ctx context.Context, listed func()) error {
	ctx, stop := v.untilAbandoned(ctx)
	defer stop()
	if err := v.readLists(ctx); err != nil {
		return err
	}
	listed()
	if isLive(v.session) {
		v.runTrials(ctx)
	}
	if isLive(v.session) && v.newestOfEra {
		v.readViews(ctx)
	}
	if err := v.client.Err(); err != nil {
		v.found.report(connectionLost, cmp.Or(v.transcript.unanswered(), "the connection"), "%s", explain(err))
		v.found.skip("the remaining requests, since the connection ended")
	} else if reason := context.Cause(v.abandoned); reason != nil {
		v.found.skip("the remaining requests, since %v", reason)
	}
	return nil
}

// runTrials starts each trial when the last has ended or has stalled. So a
// crash points at its cause, and yet the waits for silence overlap.
func (v *visit) runTrials(ctx context.Context) {
	stall := 100 * time.Millisecond
	if v.http != nil {
		stall /= 5 // a network's delay is no stall, but would add up
	}
	var running sync.WaitGroup
	defer running.Wait()
	for _, rule := range Rules() {
		if rule.trial == nil || rule.when != nil && !rule.when(v) || v.isOver(ctx) {
			continue
		}
		ended := make(chan struct{})
		running.Go(func() {
			defer close(ended)
			rule.trial(ctx, v, v.found.reporter(rule))
		})
		select {
		case <-ended:
		case <-time.After(stall):
		}
	}
}

// close ends the connection. A process's last output is read before it returns.
func (v *visit) close() {
	v.client.Close()
	v.transcript.finish(v.channel())
	if process := v.client.Carrier().Process; process != nil {
		v.lingered = process.Lingered()
	}
}

// explain words an error with the likeliest cause among its details, such as a dying server's exception.
func explain(err error) string {
	details, _ := fault.Explain(err)
	if cause := fault.Cause(details); cause != "" {
		return err.Error() + ": " + brief(cause)
	}
	return err.Error()
}

// unattended offers what the user's responder does, since that may decide
// which tools are listed, but answers without a person or a model.
type unattended struct{ client.Responder }

func (u unattended) Respond(ctx context.Context, q client.Question) (rawjson.Value, error) {
	switch q.Method {
	case mcp.MethodElicit:
		return rawjson.MustParse(`{"action":"decline"}`), nil
	case mcp.MethodSample:
		return rawjson.MustParse(`{"role":"assistant","model":"mcpry-check","stopReason":"endTurn",` +
			`"content":{"type":"text","text":"A sample."}}`), nil
	}
	return u.Responder.Respond(ctx, q)
}
