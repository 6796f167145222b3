package client

import (
	"cmp"
	"context"
	"slices"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

type preferTaskKey struct{}

// PreferTask has tools called under ctx run as tasks wherever that is our choice.
func PreferTask(ctx context.Context) context.Context {
	return context.WithValue(ctx, preferTaskKey{}, true)
}

// taskRequest returns the "task" param by which a 2025-11-25 call asks to be
// a task. In the stateless era the server decides.
func (c *Client) taskRequest(ctx context.Context, tool mcp.Item) rawjson.Value {
	if c.server.Revision.Stateless() || !c.server.Supports("tasks", "requests", "tools", "call") {
		return rawjson.Value{}
	}
	support := tool.JSON.Get("execution", "taskSupport").Text()
	if support == "required" || support == "optional" && ctx.Value(preferTaskKey{}) != nil {
		return rawjson.EmptyObject
	}
	return rawjson.Value{}
}

// task follows one task, in either era's form.
type task struct {
	*Client
	op       *operation
	params   rawjson.Value   // names the task
	answered map[string]bool // the keys of its questions so far
	rounds   int
	payload  call // a tasks/result in flight
}

// followTask polls a task to its end, and cancels it if we give up first.
func (c *Client) followTask(op *operation, state rawjson.Value) (rawjson.Value, error) {
	params := rawjson.Object(rawjson.Field("taskId", state.Get("taskId")))
	t := &task{Client: c, op: op, params: params, answered: map[string]bool{}}
	defer func() { c.calls.Take(t.payload.id) }()
	for polled := false; ; polled = true {
		status := state.Get("status").Text()
		op.report(mcp.Progress{Message: cmp.Or(state.Get("statusMessage").Text(), "task "+status)})
		var err error
		switch status {
		case "completed", "failed", "cancelled":
			if polled || !c.server.Revision.Stateless() {
				return t.conclude(status, state)
			}
		case "input_required":
			err = t.provideInput(state)
			fallthrough
		default:
			err = cmp.Or(err, t.pause(state))
		}
		if err == nil {
			state, err = c.roundTrip(op, c.newCall(), mcp.MethodGetTask, t.params)
		}
		if err != nil {
			t.cancel()
			return rawjson.Value{}, err
		}
	}
}

func (t *task) pause(state rawjson.Value) error {
	const usual, shortest = 500 * time.Millisecond, 10 * time.Millisecond
	asked := time.Duration(state.Get("pollIntervalMs").Or(state.Get("pollInterval")).Int()) * time.Millisecond
	transport.Sleep(t.op.ctx, min(max(cmp.Or(asked, usual), shortest), t.options.MaxTime-(clock()-t.op.started)))
	t.op.touch()
	_, err := t.timeLeft(t.op)
	return cmp.Or(t.op.ctx.Err(), err)
}

func (t *task) provideInput(state rawjson.Value) error {
	if !t.server.Revision.Stateless() {
		t.requestPayload() // a 2025-11-25 server asks its questions while that is open
		return nil
	}
	questions := slices.DeleteFunc(slices.Clone(state.Get("inputRequests").Members()),
		func(q rawjson.Member) bool { return t.answered[q.Name] })
	if len(questions) == 0 {
		return nil
	}
	t.rounds++
	if t.rounds > t.options.MaxRounds {
		return t.tooManyRounds()
	}
	answers, err := t.answerAll(t.op.ctx, questions)
	if err != nil {
		return err
	}
	for _, q := range questions {
		t.answered[q.Name] = true
	}
	_, err = t.roundTrip(t.op, t.newCall(), mcp.MethodUpdateTask, t.params.With("inputResponses", answers))
	return err
}

func (t *task) requestPayload() {
	if t.payload.number == 0 {
		t.payload = t.send(t.op.ctx, t.newCall(), mcp.MethodTaskResult, t.params)
	}
}

func (t *task) conclude(status string, state rawjson.Value) (rawjson.Value, error) {
	switch {
	case status != "cancelled" && !t.server.Revision.Stateless():
		t.requestPayload()
		return t.await(t.op, t.payload).result()
	case state.Get("error").IsSet():
		return rawjson.Value{}, jsonrpc.ErrorFromJSON(state.Get("error"))
	case status == "completed":
		return state.Get("result").Or(rawjson.EmptyObject), nil
	}
	reason := cmp.Or(state.Get("statusMessage").Text(), "no reason given")
	return rawjson.Value{}, fault.Failed.Errorf("the task ended as %s: %s", status, reason)
}

func (t *task) cancel() { t.parting(mcp.MethodCancelTask, t.params) }

// parting sends a request whose reply is not worth a long wait.
func (c *Client) parting(method string, params rawjson.Value) {
	ctx, cancel := context.WithTimeout(c.ctx, partingTime)
	defer cancel()
	_, _ = c.Exchange(ctx, method, params)
}
