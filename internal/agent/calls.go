package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"mcpry/internal/agent/llm"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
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
	tool *Tool
}

// answerCalls settles the calls of one reply, and adds a result for every one
// to the history. With stop set, none is run.
func (a *Agent) answerCalls(ctx context.Context, audience Audience, asked []llm.Call, stop error) []Call {
	jobs := make([]job, len(asked))
	for i, call := range asked {
		a.log("the model asks for", call.Name+" "+call.Arguments.OneLine())
		jobs[i] = a.prepare(call)
		if jobs[i].Err == nil {
			jobs[i].Err = stop
		}
	}
	for rest := jobs; len(rest) > 0; {
		batch := rest[:batchSize(rest)]
		a.runBatch(ctx, audience, batch)
		rest = rest[len(batch):]
	}
	calls, results := make([]Call, len(jobs)), make([]llm.Result, len(jobs))
	for i, j := range jobs {
		calls[i] = j.Call
		results[i] = a.result(context.WithoutCancel(ctx), asked[i].ID, j.Call)
		a.log("the model gets:", llm.Text(results[i].Parts))
	}
	a.history = append(a.history, llm.Message{Role: llm.Tools, Results: results})
	return calls
}

// prepare finds a call's tool and checks its arguments, so that nobody is asked to approve what cannot work.
func (a *Agent) prepare(call llm.Call) job {
	j := job{Call{Name: call.Name, Tool: call.Name, Arguments: call.Arguments}, a.find(call.Name)}
	if j.tool == nil {
		hint := suggest.Hint(call.Name, slices.Sorted(maps.Keys(a.byName)))
		j.Err = fmt.Errorf("there is no tool %q; %s", call.Name, hint)
		return j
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

// batchSize counts the jobs at the front that may run together: one, or a run of read-only ones.
func batchSize(jobs []job) int {
	size := 0
	for size < min(len(jobs), maxConcurrentCalls) && (jobs[size].Err != nil || jobs[size].tool.ReadOnly()) {
		size++
	}
	return max(size, 1)
}

func (a *Agent) runBatch(ctx context.Context, audience Audience, batch []job) {
	// The model's reply, or the call before, may have given a server time to change what was approved.
	if slices.ContainsFunc(batch, func(j job) bool { return j.Err == nil && !a.approvesAll(j.tool) }) {
		_ = a.Refresh(ctx) // after the first list, it fails only with ctx, which approve looks at
	}
	for i := range batch {
		if j := &batch[i]; j.Err == nil {
			j.Err = a.approve(ctx, audience, j)
		}
	}
	var running sync.WaitGroup
	for i := range batch {
		j := &batch[i]
		if j.Err == nil && ctx.Err() != nil {
			j.Err = errInterrupted
		}
		if j.Err == nil {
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
	case decision == No:
		return ErrRefused
	}
	j.tool.always = decision == Always
	j.tool.accepted = j.tool.JSON
	return nil
}

// result words the outcome of a call for the model.
func (a *Agent) result(ctx context.Context, id string, call Call) llm.Result {
	if call.Err == nil {
		result := mcp.ToolResult{JSON: call.Result}
		return llm.Result{CallID: id, Parts: a.Bound(ctx, resultParts(result)), IsError: result.IsError()}
	}
	said := "The call was not run: " + call.Err.Error()
	if call.Ran {
		said = "The call was sent, but gave no result: " + call.Err.Error()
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
type Decision int

// The decisions.
const (
	No Decision = iota
	Yes
	Always // for this tool, until its definition changes
)

// Approves reports whether a tool runs without a question. What allowed it by name or by hint lapses when it changes.
func (a *Agent) Approves(t *Tool) bool {
	isAllowed := a.AllowReadOnly && t.ReadOnly() || slices.ContainsFunc(a.Allow, func(glob string) bool {
		return a.Session.Server.MatchesStrictly(glob, t.ID)
	})
	return a.approvesAll(t) || (isAllowed || t.always) && !t.hasChanged()
}

func (a *Agent) approvesAll(t *Tool) bool { return a.AllowAll || t.Server.IsDemo() }
