package web

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/auth"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/session"
	"mcpry/internal/web/form"
)

// question waits for the person at the page.
type question struct {
	ID        int
	Title     string
	Quote     string // what someone else wrote, set apart from our own words
	Link      *url.URL
	Yes, No   string // the buttons
	CanCancel bool   // walking away is an answer of its own

	schema   schema.Schema
	draft    *form.Draft // nil where there is nothing to fill in
	answered chan answer
}

type answer struct {
	value  rawjson.Value
	agreed bool
	err    error
}

// asker is the page's session.Prompter and servers.Prompter.
type asker struct {
	changed func()

	mu    sync.Mutex
	asked int
	open  []*question // the first is shown
	login *auth.Visit
}

func (a *asker) update(change func()) {
	a.mu.Lock()
	change()
	a.mu.Unlock()
	a.changed()
}

func (a *asker) ask(ctx context.Context, q *question) answer {
	q.answered = make(chan answer, 1)
	a.update(func() {
		a.asked++
		q.ID = a.asked
		a.open = append(a.open, q)
	})
	defer a.withdraw(q)
	select {
	case given := <-q.answered:
		return given
	case <-ctx.Done():
		return answer{err: ctx.Err()}
	}
}

func (a *asker) withdraw(q *question) {
	a.update(func() { a.open = slices.DeleteFunc(a.open, func(open *question) bool { return open == q }) })
}

// pending returns the question and the login that are shown. Either may be nil.
func (a *asker) pending() (*question, *auth.Visit) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.open) == 0 {
		return nil, a.login
	}
	return a.open[0], a.login
}

// take acts on a post of a question's form. A post for any but the question that is shown does nothing, so a
// late click cannot answer the next one.
func (a *asker) take(posted url.Values) {
	q, _ := a.pending()
	if q == nil || posted.Get("question") != strconv.Itoa(q.ID) {
		return
	}
	if q.draft != nil {
		q.draft.Take(q.schema, posted)
	}
	var given answer
	switch posted.Get("answer") {
	case "yes":
		given.agreed = true
		if q.draft != nil {
			given.value, given.agreed = q.draft.Submit(q.schema)
		}
		if !given.agreed {
			return
		}
	case "no":
	case "cancel":
		given.err = io.EOF
	default:
		return
	}
	a.withdraw(q)
	offer(q.answered, given)
}

func (a *asker) confirm(ctx context.Context, q *question) (bool, error) {
	given := a.ask(ctx, q)
	return given.agreed, given.err
}

// askText asks for one text. A refusal is io.EOF.
func (a *asker) askText(ctx context.Context, q *question, name string, kind field) (string, error) {
	kind.Type = "string"
	q.schema, q.draft = kind.named(name), new(form.Draft)
	given := a.ask(ctx, q)
	if given.err == nil && !given.agreed {
		return "", io.EOF
	}
	return given.value.Get(name).Text(), given.err
}

// AskArguments never asks, since the page has shown a form already.
func (a *asker) AskArguments(context.Context, rawjson.Value, []schema.Property) (rawjson.Value, error) {
	return rawjson.Value{}, fault.ErrUnattended
}

func (a *asker) FillForm(ctx context.Context, q client.Question, wanted schema.Schema) (rawjson.Value, bool, error) {
	defaults := rawjson.EmptyObject
	for _, p := range wanted.Properties() {
		defaults = defaults.With(p.Name, session.DefaultOf(p))
	}
	draft := new(form.Draft)
	draft.Fill(wanted, defaults)
	given := a.ask(ctx, &question{
		Title: q.Server + " asks", Quote: q.Params.Get("message").Text(),
		Yes: "Send", No: "Decline", CanCancel: true, schema: wanted, draft: draft,
	})
	return given.value, given.agreed, given.err
}

func (a *asker) Visit(ctx context.Context, q client.Question, page *url.URL) (bool, error) {
	return a.confirm(ctx, &question{
		Title: q.Server + " asks you to open a web page", Quote: q.Params.Get("message").Text(), Link: page,
		Yes: "I have finished there", No: "Decline", CanCancel: true,
	})
}

func (a *asker) AllowSampling(ctx context.Context, q client.Question, model string) (bool, error) {
	asked := sampling(q)
	asked.Yes = "Send to " + model
	return a.confirm(ctx, asked)
}

func (a *asker) TypeReply(ctx context.Context, q client.Question) (string, error) {
	asked := sampling(q)
	asked.Title += ". No model is set up, so type its reply"
	return a.askText(ctx, asked, "reply", field{})
}

func sampling(q client.Question) *question {
	var lines []string
	for _, message := range mcp.SamplingMessages(q.Params) {
		for _, content := range message.Content {
			lines = append(lines, message.Role+": "+content.Describe())
		}
	}
	for tool := range q.Params.Get("tools").Items() {
		lines = append(lines, "tool: "+tool.Get("name").Text())
	}
	title := q.Server + " asks for a model's reply, of at most " + q.Params.Get("maxTokens").Text() + " tokens"
	return &question{Title: title, Quote: strings.Join(lines, "\n"), Yes: "Send", No: "Refuse"}
}

func (a *asker) Approve(ctx context.Context, approval servers.Approval) (bool, error) {
	lines := slices.Concat(approval.Entry.Describe(false), approval.Notes)
	return a.confirm(ctx, &question{
		Title: approval.Reason, Quote: strings.Join(lines, "\n"), Yes: "Use it, now and until it changes", No: "No",
	})
}

func (a *asker) AskInput(ctx context.Context, server string, input hosts.Part) (string, error) {
	kind := field{Format: "password"}
	if input.Open {
		kind = field{Default: *cmp.Or(input.Default, new(""))}
	}
	q := &question{Title: server + " needs a setting", Quote: input.Question, Yes: "Go on", No: "Stop"}
	return a.askText(ctx, q, input.Value, kind)
}

func (a *asker) CanAsk() bool { return true }

func (a *asker) ShowLogin(visit auth.Visit) { a.update(func() { a.login = &visit }) }

func (a *asker) endLogin() { a.update(func() { a.login = nil }) }

func (a *asker) AskRedirect(ctx context.Context) (string, error) {
	const title = "If the login ends at a page that does not load, paste that page's whole address here"
	return a.askText(ctx, &question{Title: title, Yes: "Go on", No: "Give up"}, "address", field{})
}

func (a *asker) OfferToGoOn(ctx context.Context, offer auth.Offer) (bool, error) {
	return a.confirm(ctx, &question{
		Title: "The login to " + offer.Server + " stopped. Go on only if " + offer.Condition, Quote: offer.Problem,
		Yes: "Go on with " + offer.Flag, No: "Stop",
	})
}

// beforeThePage asks in the terminal what must be settled before a server starts, and in the page for a login.
type beforeThePage struct {
	auth.Prompter
	terminal servers.Prompter
}

func (b beforeThePage) Approve(ctx context.Context, approval servers.Approval) (bool, error) {
	return b.terminal.Approve(ctx, approval)
}

func (b beforeThePage) AskInput(ctx context.Context, server string, input hosts.Part) (string, error) {
	return b.terminal.AskInput(ctx, server, input)
}
