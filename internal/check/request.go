package check

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// Silence is waited out twice: before and after the server has shown, by
// answering something else, that it is not merely busy.
const (
	patience     = 750 * time.Millisecond // for a request that takes no work
	slowPatience = 3 * time.Second
)

// await runs one request, and reports whether its answer is the server's own verdict.
func (v *visit) await(ctx context.Context, wait time.Duration, send func(context.Context) answer) (answer, bool) {
	waiting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	checked := make(chan struct{})
	timer := time.AfterFunc(wait, func() {
		v.checkPulse(ctx)
		close(checked)
		transport.Sleep(waiting, wait)
		giveUp(errSilent)
	})
	a := send(waiting)
	stalled := !timer.Stop()
	if a.err != nil && errors.Is(context.Cause(waiting), errSilent) || fault.KindOf(a.err) == fault.Timeout {
		a.err = errSilent
		if stalled {
			<-checked
		}
	}
	return a, v.conclusive(ctx, a)
}

// checkPulse waits until the server answers a request that it has answered
// before. If it never does, no other silence says anything, and the visit ends.
func (v *visit) checkPulse(ctx context.Context) {
	method := v.heartbeat.Load()
	unanswered := v.transcript.unanswered()
	if method == nil {
		return
	}
	if _, err := v.client.Exchange(ctx, *method, rawjson.EmptyObject); fault.KindOf(err) == fault.Timeout {
		v.frozen.Do(func() {
			v.found.report(connectionLost, cmp.Or(unanswered, "the connection"),
				"gets no reply, nor does anything else for %s", v.session.Options.Timeout)
			v.timedOut.Store(true)
			v.abandon(errFrozen)
		})
	}
}

// conclusive sets aside what says nothing about the server's handling of a
// request: a lost connection, a login, a rate limit, a gateway's failure.
func (v *visit) conclusive(ctx context.Context, a answer) bool {
	status, refused := errors.AsType[*transport.StatusError](a.err)
	if refused {
		a.status = status.Code
	}
	mayBeServersDoing := refused || a.silent() || fault.KindOf(a.err) == fault.Timeout ||
		errors.Is(a.err, transport.ErrBroken)
	switch {
	case a.err != nil && v.isOver(ctx):
	case filter.IsWithheld(a.err):
		v.found.skip("a call to an unknown tool, which the filter on tools does not let through")
	case isIncidental(a.status), a.status == http.StatusUnauthorized, refused && status.DeniesAccess():
		v.found.skip("requests that got HTTP %d", a.status)
	case a.err != nil && !mayBeServersDoing:
		v.found.skip("requests that failed on the way: %v", a.err)
	default:
		return true
	}
	return false
}

func (v *visit) askUntilTimeout(ctx context.Context, method string, params rawjson.Value) answer {
	reply, err := v.client.Exchange(ctx, method, params)
	return answer{reply: reply, err: err}
}

// ask sends a request that a server can answer at once.
func (v *visit) ask(ctx context.Context, method string, params rawjson.Value) (answer, bool) {
	return v.await(ctx, patience, func(ctx context.Context) answer { return v.askUntilTimeout(ctx, method, params) })
}

// askSlow sends a request that may take real work, so silence proves nothing.
func (v *visit) askSlow(ctx context.Context, method string, params rawjson.Value) (answer, bool) {
	a, ok := v.await(ctx, slowPatience, func(ctx context.Context) answer {
		return v.askUntilTimeout(ctx, method, params)
	})
	if ok && a.silent() {
		v.found.report(slowReply, describe(&jsonrpc.Message{Method: method, Params: params}),
			"gets no reply within %s", min(2*slowPatience, v.session.Options.Timeout))
	}
	return a, ok && !a.silent()
}

// newRequest builds a request with an id that the client will not use.
func (v *visit) newRequest(method string, params rawjson.Value) *jsonrpc.Message {
	const firstID = 1_000_000_000
	if meta := v.meta(); meta.Len() > 0 {
		params = params.With("_meta", meta)
	}
	return jsonrpc.NewRequest(rawjson.Int(firstID+v.lastID.Add(1)), method, params)
}

// harmlessRequest builds a request that every server must answer, and that changes nothing.
func (v *visit) harmlessRequest() *jsonrpc.Message {
	if v.stateless() {
		return v.newRequest(mcp.MethodDiscover, rawjson.EmptyObject)
	}
	return v.newRequest(mcp.MethodPing, rawjson.EmptyObject)
}

// meta returns the _meta of a request made by hand: the user's, and that of a stateless client without capabilities.
func (v *visit) meta() rawjson.Value {
	meta := v.session.Options.Meta
	if v.stateless() {
		for _, m := range client.StatelessMeta(rawjson.EmptyObject) {
			meta = meta.With(m.Name, m.Value)
		}
	}
	return meta
}

// withMeta returns a stateless request with another _meta.
func withMeta(m *jsonrpc.Message, meta rawjson.Value) *jsonrpc.Message {
	return jsonrpc.NewRequest(m.ID, m.Method, m.Params.With("_meta", meta))
}

func params(name, text string) rawjson.Value {
	return rawjson.Object(rawjson.Field(name, rawjson.String(text)))
}

// send sends a request exactly as it is, past the client.
func (v *visit) send(ctx context.Context, m *jsonrpc.Message) (answer, bool) {
	if v.streamable() {
		return v.post(ctx, m, nil)
	}
	return v.await(ctx, patience, func(ctx context.Context) answer {
		replies := v.transcript.expect(m)
		if err := v.client.Transport().Send(ctx, m); err != nil {
			return answer{err: err}
		}
		select {
		case reply := <-replies:
			return answer{reply: reply}
		case <-v.client.Done():
			return answer{err: v.client.Err()}
		case <-ctx.Done():
			return answer{err: ctx.Err()}
		}
	})
}
