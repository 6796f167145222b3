package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mcpry/internal/agent/llm"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

// maxConcurrentCalls bounds the read-only calls that run at once.
const maxConcurrentCalls = 16

var (
	errInterrupted = errors.New("the user interrupted")
	errWithdrawn   = errors.New("its server no longer offers the tool")
)

// job is a call on its way.
type job struct {
	Call
	tool  *Tool
	isOwn bool // its tool is the agent's
}

func (j job) isPending() bool { return j.Err == nil && !j.Ran }

// answerCalls settles the calls of one reply, and adds a result for every one
// to the history. With stop set, none is run. It returns all but the calls of the agent's own tools.
func (a *Agent) answerCalls(ctx context.Context, audience Audience, asked []llm.Call, stop error) (calls []Call) {
	jobs := make([]job, len(asked))
	for i, call := range asked {
		a.log("the model asks for", call.Name+" "+call.Arguments.OneLine())
		jobs[i] = a.prepare(ctx, call)
		if jobs[i].Err == nil {
			jobs[i].Err = stop
		}
		if jobs[i].isPending() && jobs[i].isOwn {
			jobs[i].runOwn(ctx)
		}
	}
	for rest := jobs; len(rest) > 0; {
		batch := rest[:batchSize(rest)]
		a.runBatch(ctx, audience, batch)
		rest = rest[len(batch):]
	}
	results := make([]llm.Result, len(jobs))
	for i, j := range jobs {
		if !j.isOwn {
			calls = append(calls, j.Call)
		}
		results[i] = a.result(context.WithoutCancel(ctx), asked[i].ID, j)
		a.log("the model gets:", llm.Text(results[i].Parts))
	}
	a.history = append(a.history, llm.Message{Role: llm.Tools, Results: results})
	return calls
}

// prepare finds a call's tool and checks its arguments, so that nobody is asked to approve what cannot work.
func (a *Agent) prepare(ctx context.Context, call llm.Call) job {
	j := job{Call: Call{Name: call.Name, Tool: call.Name, Arguments: call.Arguments}, tool: a.find(call.Name)}
	if j.tool == nil {
		var names []string
		for _, tool := range a.offer(ctx) {
			names = append(names, tool.Name)
		}
		j.Err = fmt.Errorf("there is no tool %q; %s", call.Name, suggest.Hint(call.Name, names))
		return j
	}
	j.isOwn = j.tool.run != nil
	if !j.isOwn {
		a.bringForward(j.tool)
	}
	j.Call = Call{Name: j.tool.ID, Server: j.tool.Server.Label, Tool: j.tool.OwnName}
	j.Arguments = j.tool.restore(call.Arguments)
	if call.Flaw != "" {
		j.Err = errors.New(call.Flaw)
	} else {
		j.Err = schema.New(j.tool.InputSchema()).CheckArguments(j.Arguments)
	}
	return j
}

func (j *job) runOwn(ctx context.Context) {
	text, err := j.tool.run(ctx, j.Arguments)
	j.Ran, j.Err = err == nil, err
	j.Result = rawjson.Object(rawjson.Field("content", rawjson.Array(mcp.TextBlock(text))))
}

// batchSize counts the jobs at the front that may run together: one, or a run of read-only ones.
func batchSize(jobs []job) int {
	size := 0
	for size < min(len(jobs), maxConcurrentCalls) && (!jobs[size].isPending() || jobs[size].tool.ReadOnly()) {
		size++
	}
	return max(size, 1)
}

func (a *Agent) runBatch(ctx context.Context, audience Audience, batch []job) {
	// The model's reply, or the call before, may have given a server time to change what was approved.
	if slices.ContainsFunc(batch, func(j job) bool { return j.isPending() && !a.approvesAll(j.tool) }) {
		_ = a.Refresh(ctx) // after the first list, it fails only with ctx, which approve looks at
	}
	for i := range batch {
		if j := &batch[i]; j.isPending() {
			j.Err = a.approve(ctx, audience, j)
		}
	}
	var running sync.WaitGroup
	for i := range batch {
		j := &batch[i]
		if j.isPending() && ctx.Err() != nil {
			j.Err = errInterrupted
		}
		if j.isPending() {
			j.Ran = true
			a.listedAt = time.Time{} // a call may change the list
			running.Go(func() {
				step := session.Step{Verb: session.VerbCall, Name: j.tool.ID, Item: j.tool.Item, Arguments: j.Arguments}
				step = a.Session.Run(ctx, step)
				j.Result, j.Err = step.Result, step.Err
			})
		}
	}
	running.Wait()
	for i := range batch {
		j := &batch[i]
		if fault.KindOf(j.Err) == fault.Interrupted {
			j.Err = errInterrupted
		}
		audience.Used(j.Call)
	}
}

func (a *Agent) approve(ctx context.Context, audience Audience, j *job) error {
	if a.byName[j.tool.Name] == nil {
		return errWithdrawn
	}
	if ctx.Err() != nil || a.Approves(j.tool) {
		return ctx.Err()
	}
	if j.tool.hasChanged() {
		j.Redefined = j.tool.JSON
	}
	decision, err := audience.Approve(ctx, j.Call)
	switch {
	case errors.Is(err, fault.ErrUnattended) && j.Redefined.Exists():
		return fmt.Errorf("%w: the tool has changed, and %w", ErrRefused, err)
	case errors.Is(err, fault.ErrUnattended):
		return fmt.Errorf("%w: %w, and no --allow for it", ErrRefused, err)
	case err != nil:
		return err
	case !decision.Allow && decision.Reason != "":
		return fmt.Errorf("%w, and said: %s", ErrRefused, decision.Reason)
	case !decision.Allow:
		return ErrRefused
	}
	j.tool.always = decision.Always
	j.tool.accepted = j.tool.JSON
	return nil
}

// result words the outcome of a call for the model.
func (a *Agent) result(ctx context.Context, id string, j job) llm.Result {
	if j.Err == nil {
		result := mcp.ToolResult{JSON: j.Result}
		parts := ResultParts(result)
		if !j.isOwn { // which keep to the limit themselves
			parts = a.Bound(ctx, parts)
		}
		return llm.Result{CallID: id, Parts: parts, IsError: result.IsError()}
	}
	said := "The call was not run: " + j.Err.Error()
	if j.Ran {
		said = "The call was sent, but gave no result: " + j.Err.Error()
	}
	return llm.Result{CallID: id, Parts: a.Bound(ctx, []llm.Part{{Text: said}}), IsError: true}
}

// Policy says which tools a model may use without asking.
// A glob matches a tool's own name; "server:glob" and "MEMBER__glob" bind it to one server.
type Policy struct {
	Allow         []string
	AllowReadOnly bool // believes the servers' readOnlyHint
	AllowAll      bool
}

// Decision is the user's answer on one call.
type Decision struct {
	Allow  bool
	Always bool   // for this tool, until its definition changes
	Reason string // of a refusal, for the model
}

// Approves reports whether a tool runs without a question. What allowed it by name or by hint lapses when it changes.
func (a *Agent) Approves(t *Tool) bool {
	isAllowed := a.AllowReadOnly && t.ReadOnly() || slices.ContainsFunc(a.Allow, func(glob string) bool {
		return a.Session.Server.MatchesStrictly(glob, t.ID)
	})
	return a.approvesAll(t) || (isAllowed || t.always) && !t.hasChanged()
}

func (a *Agent) approvesAll(t *Tool) bool { return a.AllowAll || t.Server.IsDemo() }
