package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

const (
	mostSamples = 100 // for one tool
	// workingTime is how long a call may go on once it has reported progress.
	// It is no hang, and the largest valid input may rightly take hours.
	workingTime = time.Second
)

var errWorking = errors.New("still working")

// Probed says how much probing was done.
type Probed struct {
	Tools int    `json:"tools"`
	Calls int    `json:"calls"`
	Seed  uint64 `json:"seed"`
}

// prober calls tools one at a time, so that a crash has one cause.
type prober struct {
	*checker
	first    *visit
	visit    *visit // the open connection, if any
	lastTool string
	logged   atomic.Pointer[string] // the first exception since the tool's probes began
}

func (c *checker) probe(ctx context.Context, first *visit) error {
	if c.session.Server.Kind == servers.Stored {
		return fault.Usage.Errorf("--probe needs a running server, and %s is a file", c.session.Server.Label)
	}
	if first.lists[mcp.Tools] == nil && first.found.hasError() { // the errors say why
		c.found.skip("the probes, since no tools were listed")
		return nil
	}
	tools, err := c.toolsToProbe(first.lists[mcp.Tools])
	if err != nil {
		return err
	}
	p := &prober{checker: c, first: first}
	defer p.disconnect()
	if err := p.connect(ctx); err != nil {
		return err
	}
	c.probed.Seed = c.Seed
	for _, tool := range tools {
		c.status("probing %s", tool.ID)
		if err := p.probeTool(ctx, tool); err != nil {
			c.found.skip("the probes from %s on: %v", brief(tool.ID), err)
			return nil
		}
	}
	if p.connect(ctx) == nil && isLive(c.session) {
		p.visit.tryUnknownTool(ctx)
	}
	return nil
}

// toolsToProbe matches the globs. A tool that says that it changes something is taken only by its exact name.
func (c *checker) toolsToProbe(listed []mcp.Item) (tools []mcp.Item, _ error) {
	var skipped []string
	unmatched := slices.Clone(c.Probe)
	for _, tool := range listed {
		matches := func(glob string) bool {
			return glob == tool.ID || filter.Matches(glob, tool.ID, c.session.Server.Names...)
		}
		if tool.ID == "" || !slices.ContainsFunc(c.Probe, matches) {
			continue
		}
		unmatched = slices.DeleteFunc(unmatched, matches)
		if saysItWrites(tool) && !slices.Contains(c.Probe, tool.ID) {
			skipped = append(skipped, tool.ID)
		} else {
			tools = append(tools, tool)
		}
	}
	if len(unmatched) > 0 {
		return nil, c.noToolMatches(unmatched[0], listed)
	}
	if skipped != nil {
		c.found.skip("calls to destructive tools and others that write, which --probe takes only by their exact names: %s",
			brief(strings.Join(skipped, ", ")))
	}
	return tools, nil
}

// saysItWrites goes by a tool's hints, and takes one that is malformed for the worst.
func saysItWrites(tool mcp.Item) bool {
	hints := tool.Annotations()
	destroys := hints.Get("destructiveHint").IsSet() && hints.Get("destructiveHint").Raw() != "false"
	return !tool.ReadOnly() && (destroys || hints.Get("readOnlyHint").IsSet())
}

func (c *checker) noToolMatches(glob string, listed []mcp.Item) error {
	if slices.ContainsFunc(c.session.Server.Filters, func(f *filter.Filter) bool { return f.HasListed(glob) }) {
		return fault.Usage.Errorf("--probe: every tool that matches %q is filtered out", glob).
			WithHint("see --only, --hide and --read-only; --all-tools lifts the filter of a saved server")
	}
	return fault.Usage.Errorf("--probe: no tool matches %q", glob).WithHint("%s", suggest.Hint(glob, mcp.IDs(listed)))
}

func (p *prober) connect(ctx context.Context) error {
	if p.visit != nil && p.visit.client.Err() == nil {
		return ctx.Err()
	}
	if p.visit != nil {
		p.found.report(connectionLost, "after a call to "+brief(p.lastTool), "%s", explain(p.visit.client.Err()))
	}
	p.disconnect()
	v, err := p.first.reconnect(ctx, p.watchLog)
	if err != nil {
		return err
	}
	p.visit = v
	_, _ = v.client.List(ctx, mcp.Tools) // the transport learns from it which arguments are headers too
	return nil
}

func (p *prober) disconnect() {
	if p.visit != nil {
		p.visit.close()
		p.found.merge(&p.visit.found, p.visit.server.Revision)
		p.visit = nil
	}
}

// outcome is what came of one call.
type outcome struct {
	schema.Sample
	tool   mcp.Item
	result mcp.ToolResult
	err    error
	breach *session.Breach // of the tool's outputSchema
	ended  bool            // the connection ended in the call
}

func (o outcome) succeeded() bool { return o.err == nil && !o.result.IsError() }

func (p *prober) probeTool(ctx context.Context, tool mcp.Item) (err error) {
	call := func(sample schema.Sample) outcome {
		o := outcome{Sample: sample, tool: tool}
		err = p.connect(ctx)
		if err != nil {
			o.err = context.Canceled // which no rule reports
		} else {
			p.call(ctx, &o)
		}
		return o
	}
	p.probed.Tools++
	sampler := schema.New(tool.InputSchema()).Sampler()
	rules := rulesThat(func(r *Rule) bool { return r.call != nil })
	succeeded := false
	var refused outcome // the first valid call that the tool turned down
	p.logged.Store(nil)
	for _, sample := range sampler.Samples(p.Seed, mostSamples) {
		o := call(sample)
		if filter.IsWithheld(o.err) {
			p.found.skip("further calls to %s, which is filtered out by now", brief(tool.ID))
			return nil
		}
		if o.succeeded() && o.Verdict == schema.Valid && !succeeded {
			succeeded = true
			p.visit.tryMirroredCall(ctx, tool, o.Value)
		}
		if o.Verdict == schema.Valid && !refused.result.IsError() {
			refused = o
		}
		// One finding of a rule is enough for a tool.
		rules = slices.DeleteFunc(rules, func(rule *Rule) bool { return p.judge(rule, o, sampler, call) })
		if err != nil || hangs(o) != "" { // each further hang would cost another timeout
			return err
		}
	}
	if !succeeded {
		p.judgeRefusals(tool, refused)
	}
	return nil
}

// judgeRefusals tells a broken tool from one that rightly refuses made-up input, such as an unknown city.
func (p *prober) judgeRefusals(tool mcp.Item, first outcome) {
	var cause string
	for _, content := range first.result.Content() {
		cause = cmp.Or(cause, unintendedException(content.Text.Text()))
	}
	if logged := p.logged.Load(); logged != nil {
		cause = *logged
	}
	if cause != "" && first.result.IsError() {
		p.report(probeAlwaysFails, tool, first.Value, "fails on every generated input: "+brief(cause))
	} else {
		p.found.skip("the output of %s, since it refused every generated input", brief(tool.ID))
	}
}

// watchLog keeps the first exception on standard error, since an SDK may hide its cause from the client.
func (p *prober) watchLog(e wire.Event) {
	if e.Kind != wire.Stderr {
		return
	}
	if found := unintendedException(e.Text); found != "" {
		p.logged.CompareAndSwap(nil, &found)
	}
}

func (p *prober) call(ctx context.Context, o *outcome) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	working := sync.OnceFunc(func() { time.AfterFunc(workingTime, func() { stop(errWorking) }) })
	p.lastTool = o.tool.ID
	ctx = client.WithProgress(ctx, func(mcp.Progress) { working() })
	o.result, o.err = p.visit.client.CallTool(ctx, o.tool, o.Value)
	if !filter.IsWithheld(o.err) {
		p.probed.Calls++
	}
	if o.succeeded() {
		o.breach = p.judgeOutput(o.tool, o.result)
	}
	o.ended = o.err != nil && p.visit.client.Err() != nil
	if kind := fault.KindOf(o.err); kind == fault.Timeout || kind == fault.Unreachable {
		p.disconnect() // the next call deserves a fresh start
	}
}

// judgeOutput returns how a result breaks its tool's outputSchema, if it does.
func (p *prober) judgeOutput(tool mcp.Item, result mcp.ToolResult) *session.Breach {
	step := session.Step{Verb: session.VerbCall, Name: tool.ID, Item: tool, Result: result.JSON}
	switch breach, found := errors.AsType[*session.Breach](step.Judge()); {
	case !found:
	case breach.Flaw == session.Malformed:
		if !isLive(p.session) { // or the transcript has said so, more exactly
			p.found.report(malformedResult, mcp.MethodCallTool+" "+brief(tool.ID), "gets %s", show(result.JSON))
		}
	case p.visit.server.Revision < firstStructured || !tool.OutputSchema().IsObject():
	case breach.Flaw == session.Unjudged:
		p.found.skip("some output, since mcpry %s", fault.Excerpt(breach.Error(), 300))
	default:
		return breach
	}
	return nil
}

// judge reports a rule's finding on a call, with the smallest input that repeats it.
func (p *prober) judge(rule *Rule, o outcome, sampler schema.Sampler, call func(schema.Sample) outcome) (found bool) {
	message := rule.call(o)
	if message == "" {
		return false
	}
	tries := 100
	if rule == probeHang {
		tries = 3
	} else if o.ended {
		tries = 20 // each restarts the server
	}
	if o.ended && rule.call(call(o.Sample)) == "" {
		message += "; it did not again on a fresh start, so an earlier call may be the cause"
		tries = 0
	}
	smallest := sampler.Shrink(o.Sample, tries, func(sample schema.Sample) bool {
		again := rule.call(call(sample))
		if again != "" {
			message = again
		}
		return again != ""
	})
	p.report(rule, o.tool, smallest.Value, message)
	return true
}

// report records a finding with the command line that repeats its call.
func (p *prober) report(rule *Rule, tool mcp.Item, arguments rawjson.Value, message string) {
	step := session.Step{Verb: session.VerbCall, Name: tool.ID, Item: tool, Arguments: arguments}
	step.Unchecked = step.Schema().CheckArguments(step.Arguments) != nil
	line := display.Quote(p.session.Line(step))
	if pin := p.session.Options.Revision; pin != "" {
		line += fmt.Sprintf(" --protocol %s", pin)
	}
	p.found.add(Finding{Rule: rule, Subject: brief(tool.ID), Message: message, Repeat: line, tool: tool.ID})
}

// tryUnknownTool waits for --probe only because it sends a tools/call.
func (v *visit) tryUnknownTool(ctx context.Context) {
	call := params("name", noSuchName).With("arguments", rawjson.EmptyObject)
	a, ok := v.askSlow(ctx, mcp.MethodCallTool, call)
	if a.reply == nil && v.session.Server.Filters != nil {
		return // the filter may have stopped the call, and one made by hand would get round it
	}
	if ok && a.result().Exists() && !a.result().Get("isError").Bool() {
		v.found.report(unknownItem, "an unknown tool", "gets %s", show(a.result()))
	}
	v.tryMirroredCall(ctx, mcp.Item{ID: noSuchName}, rawjson.EmptyObject)
}
