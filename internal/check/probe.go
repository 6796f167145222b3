package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/match"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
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

// toolsToProbe matches the globs. A wildcard passes over a tool that says it is destructive.
func (c *checker) toolsToProbe(listed []mcp.Item) (tools []mcp.Item, _ error) {
	for _, glob := range c.Probe {
		matches := func(tool mcp.Item) bool { return tool.ID == glob || match.Match(tool.ID, glob) }
		if !slices.ContainsFunc(listed, matches) {
			return nil, fault.Usage.Errorf("--probe: no tool matches %q", glob).
				WithHint("%s", suggest.Hint(glob, mcp.IDs(listed)))
		}
	}
	var spared []string
	for _, tool := range listed {
		switch {
		case slices.Contains(c.Probe, tool.ID):
			tools = append(tools, tool)
		case tool.ID == "" ||
			!slices.ContainsFunc(c.Probe, func(glob string) bool { return match.Match(tool.ID, glob) }):
		case tool.Annotations().Get("destructiveHint").Bool() && !tool.ReadOnly():
			spared = append(spared, tool.ID)
		default:
			tools = append(tools, tool)
		}
	}
	if spared != nil {
		c.found.skip("calls to destructive tools, which --probe takes only by their exact names: %s",
			brief(strings.Join(spared, ", ")))
	}
	return tools, nil
}

func (p *prober) connect(ctx context.Context) error {
	if p.visit != nil && p.visit.client.Err() == nil {
		return ctx.Err()
	}
	if p.visit != nil {
		p.found.report(connectionLost, "after a call to "+brief(p.lastTool), "%s", explain(p.visit.client.Err()))
	}
	p.disconnect()
	v, err := p.first.reconnect(ctx)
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
	tool     mcp.Item
	revision mcp.Revision
	output   *schema.Validator // nil without a usable outputSchema
	result   mcp.ToolResult
	err      error
	ended    bool // the connection ended in the call
}

func (o outcome) succeeded() bool { return o.err == nil && !o.result.IsError() }

func (p *prober) probeTool(ctx context.Context, tool mcp.Item) (err error) {
	blank := outcome{tool: tool, revision: p.first.server.Revision}
	if tool.OutputSchema().IsObject() {
		blank.output, err = schema.New(tool.OutputSchema()).Compile()
		if err != nil {
			p.found.skip("the output of %s, whose outputSchema mcpry cannot use: %s",
				brief(tool.ID), brief(err.Error()))
		}
	}
	call := func(sample schema.Sample) outcome {
		o := blank
		o.Sample = sample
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
	rules := probeRules()
	succeeded := false
	for _, sample := range sampler.Samples(p.Seed, mostSamples) {
		o := call(sample)
		if o.succeeded() && o.Verdict == schema.Valid && !succeeded {
			succeeded = true
			p.visit.tryMirroredCall(ctx, tool, o.Value)
		}
		// One finding of a rule is enough for a tool.
		rules = slices.DeleteFunc(rules, func(rule *Rule) bool { return p.judge(rule, o, sampler, call) })
		if err != nil || hangs(o) != "" { // each further hang would cost another timeout
			return err
		}
	}
	if !succeeded {
		p.found.skip("the output of %s, since it refused every generated input", brief(tool.ID))
	}
	return nil
}

func (p *prober) call(ctx context.Context, o *outcome) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	working := sync.OnceFunc(func() { time.AfterFunc(workingTime, func() { stop(errWorking) }) })
	p.probed.Calls++
	p.lastTool = o.tool.ID
	ctx = client.WithProgress(ctx, func(mcp.Progress) { working() })
	o.result, o.err = p.visit.client.CallTool(ctx, o.tool, o.Value)
	o.ended = o.err != nil && p.visit.client.Err() != nil
	if kind := fault.KindOf(o.err); kind == fault.Timeout || kind == fault.Unreachable {
		p.disconnect() // the next call deserves a fresh start
	}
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
	step := session.Step{Verb: session.VerbCall, Name: o.tool.ID, Item: o.tool, Arguments: smallest.Value}
	step.Unchecked = step.Schema().CheckArguments(step.Arguments) != nil
	line := display.Quote(p.session.Line(step))
	if pin := p.session.Options.Revision; pin != "" {
		line += fmt.Sprintf(" --protocol %s", pin)
	}
	p.found.add(Finding{Rule: rule, Subject: subjectOf(mcp.Tools, o.tool), Message: message, Repeat: line})
	return true
}

// tryUnknownTool waits for --probe only because it sends a tools/call.
func (v *visit) tryUnknownTool(ctx context.Context) {
	call := params("name", noSuchName).With("arguments", rawjson.EmptyObject)
	a, ok := v.askSlow(ctx, mcp.MethodCallTool, call)
	if ok && a.result().Exists() && !a.result().Get("isError").Bool() {
		v.found.report(unknownItem, "an unknown tool", "gets %s", show(a.result()))
	}
	v.tryMirroredCall(ctx, mcp.Item{ID: noSuchName}, rawjson.EmptyObject)
}
