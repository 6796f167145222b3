package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/sys/lazy"
)

// AuditReport is the outcome of an audit, and the shape of its JSON. The run's secrets are masked in it.
type AuditReport struct {
	Verdict
	Tokens  int      `json:"tokens"`
	Servers []Extent `json:"servers"` // those whose lists were read
}

// Extent says how much one server can do, by its own hints, and what it costs.
type Extent struct {
	Name       string `json:"name"`
	Tools      int    `json:"tools"`
	CanWrite   int    `json:"canWrite"`
	CanDestroy int    `json:"canDestroy"`
	Tokens     int    `json:"tokens"`
	Pinned     bool   `json:"pinned"`
}

// audited is one server of an audit.
type audited struct {
	servers.Candidate
	session *session.Session // nil unless it is started
	offers  *catalogue       // nil unless it has answered
	prompts map[string]rawjson.Value
	found   findings
}

// Audit reads what some servers tell a model, and how they are saved. It calls no tool.
// A server that cannot be read is a gap in the report, whose Stopped is then set.
func Audit(ctx context.Context, all []servers.Candidate, how session.Options, options Options) (*AuditReport, error) {
	go vocabulary() // while the servers start
	audits := make([]*audited, len(all))
	for i, candidate := range all {
		audits[i] = &audited{Candidate: candidate}
		newConfig(candidate.Entry, candidate.Server).judge(&audits[i].found)
	}
	if err := readAll(ctx, audits, how, options); err != nil {
		return nil, err
	}
	report := new(AuditReport)
	var found []Finding
	var skipped []string
	var stopped error
	for i, a := range audits {
		if a.offers != nil {
			a.judgeTexts(audits)
			a.judgeNames(audits[:i])
			extent := a.extent()
			report.Servers = append(report.Servers, extent)
			report.Tokens += extent.Tokens
		}
		findings, gaps := a.found.snapshot()
		for _, f := range findings {
			f.Server = a.Name
			found = append(found, f)
		}
		for _, gap := range gaps {
			skipped = append(skipped, a.Name+": "+gap)
		}
		if a.Err != nil {
			stopped = cmp.Or(stopped, fmt.Errorf("%s could not be examined: %w", a.Name, a.Err))
		}
	}
	report.Verdict = options.verdict(found, skipped)
	report.Stopped = stopped
	if report.Failed && stopped != nil {
		report.Stopped = fault.Failed.Errorf("%w", stopped)
	}
	return report, nil
}

// readAll starts the servers, a few at a time, and returns when they are all gone again.
func readAll(ctx context.Context, audits []*audited, how session.Options, options Options) error {
	const atOnce = 16
	var reading errgroup.Group
	reading.SetLimit(atOnce)
	var done atomic.Int64
	var sessions []*session.Session
	for _, a := range audits {
		reading.Go(func() error {
			if a.Server != nil {
				a.session = session.New(a.Server, how)
				a.Err = a.read(ctx)
				a.session.Close()
			}
			options.status("%d of %d servers have been read", done.Add(1), len(audits))
			return nil
		})
	}
	_ = reading.Wait() // a failure is in its Err
	isWhole := true
	for _, a := range audits {
		switch {
		case a.Err != nil:
			a.found.skip("%s", explain(a.Err))
			isWhole = false
		case a.Server == nil:
			a.found.skip("not started, since %s", a.Why)
		default:
			sessions = append(sessions, a.session)
		}
	}
	if ctx.Err() != nil || !isWhole || sessions == nil { // a list that failed says nothing of --only and --hide
		return ctx.Err()
	}
	return session.CheckListed(sessions...)
}

func (a *audited) read(ctx context.Context) error {
	members, err := a.session.Members(ctx, mcp.Lists...)
	if err != nil {
		return err
	}
	a.offers = catalogueOf(a.session, members)
	for i, listing := range members.Listings {
		if refusal, ok := errors.AsType[*jsonrpc.Error](listing.Err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			members.Listings[i].Err = nil // no model gets that list either
		}
	}
	if a.Server.Filters != nil {
		a.found.skip("the tools that a filter takes out")
	}
	a.readPrompts(ctx)
	return members.Err()
}

// readPrompts gets each prompt, with made-up values for the arguments that it requires.
func (a *audited) readPrompts(ctx context.Context) {
	const most = 100
	a.prompts = map[string]rawjson.Value{}
	var missed []string
	c := a.session.Connected()
	for i, prompt := range a.offers.lists[mcp.Prompts] {
		if c != nil && i < most {
			result, err := c.GetPrompt(ctx, prompt.ID, schema.New(prompt.PromptSchema()).Example())
			a.prompts[prompt.ID] = result
			if err == nil {
				continue
			}
			if fault.KindOf(err) == fault.Timeout { // which each of the others would repeat
				c = nil
			}
		}
		missed = append(missed, prompt.ID)
	}
	if missed != nil {
		a.found.skip("the messages of %s (%s)", display.Count(len(missed), "prompt"), brief(strings.Join(missed, ", ")))
	}
}

func (a *audited) tools() []mcp.Item {
	if a.offers == nil {
		return nil
	}
	return a.offers.lists[mcp.Tools]
}

var compoundName = lazy.Regexp(`.[_A-Z-]`)

func (a *audited) judgeTexts(all []*audited) {
	texts := newTextJudge(a.offers, &a.found)
	texts.neighbours = map[string]neighbour{}
	for _, other := range all {
		for _, tool := range other.tools() {
			isPlainWord := !compoundName().MatchString(tool.ID) // such as "search", which any text may have
			if other != a && !isPlainWord {
				texts.neighbours[strings.ToLower(tool.ID)] = neighbour{other.Name, tool.ID}
			}
		}
	}
	texts.judgeServer()
	for _, list := range mcp.Lists {
		for position, item := range a.offers.lists[list] {
			texts.judgeEntry(&entry{Item: item, list: list, position: position})
		}
	}
	for _, prompt := range a.offers.lists[mcp.Prompts] {
		texts.judgePrompt(prompt, a.prompts[prompt.ID])
	}
}

// judgeNames reports once for each earlier server that has tools of the same names.
func (a *audited) judgeNames(earlier []*audited) {
	own := map[string]mcp.Item{}
	for _, tool := range a.tools() {
		own[tool.ID] = tool
	}
	for _, other := range earlier {
		// Two hosts that each have their copy of a server never show both to one model.
		areApart := a.Entry != nil && other.Entry != nil && a.Entry.Host != other.Entry.Host
		shared := mcp.IDs(slices.DeleteFunc(slices.Clone(other.tools()), func(tool mcp.Item) bool {
			twin, isShared := own[tool.ID]
			return !isShared || areApart && twin.JSON.Raw() == tool.JSON.Raw()
		}))
		if len(shared) > 0 {
			a.found.report(sharedToolName, fault.Excerpt(strings.Join(shared, ", "), 200),
				"can also be found on %s", other.Name)
		}
	}
}

// extent takes a missing hint for the worst, as the specification does.
func (a *audited) extent() Extent {
	e := Extent{Name: secret.Mask(a.Name), Tools: len(a.tools()), Pinned: a.Server.Pinned}
	e.Tokens = TokensOf(a.tools(), a.offers.server.Instructions)
	for _, tool := range a.tools() {
		if !tool.ReadOnly() {
			e.CanWrite++
			if tool.Annotations().Get("destructiveHint").Raw() != "false" {
				e.CanDestroy++
			}
		}
	}
	return e
}
