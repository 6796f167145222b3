package apphost

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/sys/browser"
)

const (
	protocolVersion = "2026-01-26"
	maxRunning      = 100
	maxState        = 1 << 20
)

// serve answers a view's request. One that has to wait is answered later.
func (l *load) serve(m *jsonrpc.Message) {
	result := rawjson.EmptyObject
	var err error
	switch m.Method {
	case "ui/initialize":
		result = l.initialize(m.Params.Get("appCapabilities"))
	case "ui/request-display-mode":
		l.changeMode(m.Params.Get("mode").Text())
		result = object("mode", rawjson.String(l.display.Mode))
	case "ui/set-view-state":
		err = l.view.saveState(m.Params.Get("state"))
	case mcp.MethodPing, "ui/message", "ui/update-model-context": // there is no chat, so the log is where they go
	default:
		if l.open.Load() < maxRunning {
			l.startRequest(m)
			return
		}
		err = fmt.Errorf("the view already has %d requests open", maxRunning)
	}
	l.reply(m, result, err)
}

func (l *load) reply(request *jsonrpc.Message, result rawjson.Value, err error) {
	reply := jsonrpc.NewResult(request.ID, result)
	if refusal, isRPC := errors.AsType[*jsonrpc.Error](err); isRPC {
		reply = jsonrpc.NewError(request.ID, refusal)
	} else if err != nil {
		const codeDenied = -32000
		reply = jsonrpc.NewError(request.ID, &jsonrpc.Error{Code: codeDenied, Message: masked(err.Error())})
	}
	l.send(request.Method, reply)
}

func (l *load) initialize(app rawjson.Value) rawjson.Value {
	v, modes := l.view, []string{"inline", "fullscreen", "pip"}
	for _, declaration := range []rawjson.Value{app, v.meta} {
		declared := declaration.Get("availableDisplayModes").Texts()
		isUndeclared := func(mode string) bool { return !slices.Contains(declared, mode) }
		if shared := slices.DeleteFunc(slices.Clone(modes), isUndeclared); len(shared) > 0 {
			modes = shared
		}
	}
	l.report.Initialized = false // a view that reloads itself shakes hands again
	for _, replies := range l.asked.Drain() {
		close(replies)
	}
	l.display = display{modes[0], modes}
	l.changeMode(v.meta.Get("preferredDisplayMode").Text())
	l.told, l.ownsTools = l.context, app.Get("tools").IsSet()

	text, _ := fs.ReadFile(files, "files/host.json")
	fixed := rawjson.MustParse(string(text))
	hostContext := rawjson.Object(slices.Concat(fixed.Get("context").Members(), l.context.Members())...)
	granted, _ := permissions(v.meta.Get("permissions"))
	return rawjson.Object(
		rawjson.Field("protocolVersion", rawjson.String(protocolVersion)),
		rawjson.Field("hostInfo", client.Info()),
		rawjson.Field("hostCapabilities", fixed.Get("capabilities").
			With("viewState", object("maxBytes", rawjson.Int(maxState))).
			With("sandbox", object("csp", rawjson.From(v.policy)).With("permissions", granted))),
		rawjson.Field("hostContext", hostContext.
			With("toolInfo", object("tool", v.tool.JSON)).
			With("availableDisplayModes", rawjson.From(modes)).
			With("viewState", v.state.Or(rawjson.MustParse("null")))))
}

func (v *View) saveState(state rawjson.Value) error {
	if state.IsSet() && !state.IsObject() || len(state.Raw()) > maxState {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "state must be null or an object up to 1 MiB"}
	}
	v.state = state
	return nil
}

// errHidden refuses the call of a tool that is not for views.
var errHidden = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the server offers views no such tool"}

func (l *load) startRequest(m *jsonrpc.Message) {
	ctx, cancel := context.WithCancel(l.ctx)
	l.running.Add(m.ID, cancel)
	l.open.Add(1)
	call := &Call{Tool: m.Params.Get("name").Text(), Arguments: m.Params.Get("arguments").Or(rawjson.EmptyObject)}
	if m.Method == mcp.MethodCallTool && l.view.options.Unattended { // a panel may stay open for days
		l.calls = append(l.calls, call)
	}
	go func() {
		defer cancel()
		result, err := l.perform(ctx, m, *call)
		l.locked(func() {
			call.Refused = errors.Is(err, errHidden)
			l.running.Take(m.ID)
			l.open.Add(-1)
			l.reply(m, result, err)
		})
	}()
}

// perform does what needs the server or the user. A method that is not named here never reaches the server.
func (l *load) perform(ctx context.Context, m *jsonrpc.Message, call Call) (rawjson.Value, error) {
	s := l.view.session
	switch m.Method {
	case mcp.MethodCallTool:
		return callTool(ctx, s, call)
	case mcp.MethodListTools:
		members, err := s.Members(ctx, mcp.Tools)
		tools := slices.DeleteFunc(members.Items(), func(tool mcp.Item) bool { return !tool.VisibleToApp() })
		return object("tools", mcp.ItemsJSON(tools)), errors.Join(err, members.Err())
	case mcp.MethodReadResource, mcp.MethodListResources, mcp.MethodListTemplates, mcp.MethodListPrompts:
		c, err := s.Client(ctx)
		if err != nil {
			return rawjson.Value{}, err
		}
		return c.Request(ctx, m.Method, object("uri", m.Params.Get("uri")).With("cursor", m.Params.Get("cursor")))
	case mcp.MethodSample:
		return s.ClientOptions().Responder.Respond(ctx, client.Question{Method: m.Method, Params: m.Params})
	case "ui/open-link":
		return outcome(l.offerLink(ctx, m.Params.Get("url").Text()))
	case "ui/download-file":
		return outcome(l.offerFiles(ctx, mcp.Contents(m.Params.Get("contents"))))
	}
	return rawjson.Value{}, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "mcpry has no " + m.Method}
}

func callTool(ctx context.Context, s *session.Session, call Call) (rawjson.Value, error) {
	request := session.Request{Verb: session.VerbCall, Name: call.Tool, Arguments: session.JSON(call.Arguments)}
	request.Unchecked = true // the arguments are for the server to judge, as under any host
	step, _ := s.Prepare(ctx, request)
	if !step.Item.JSON.Exists() || !step.Item.VisibleToApp() {
		return rawjson.Value{}, errHidden
	}
	step = s.Run(ctx, step)
	return step.Result, step.Err
}

// errDeclined is the user's no.
var errDeclined = errors.New("declined")

// outcome is the result of a request that the user may decline.
func outcome(err error) (rawjson.Value, error) {
	if errors.Is(err, errDeclined) {
		return rawjson.MustParse(`{"isError":true}`), nil
	}
	return rawjson.EmptyObject, err
}

// question offers the user a link. The browser follows it or saves it, so mcpry fetches and writes nothing.
type question struct {
	Text     string `json:"text"`
	Link     string `json:"link"`
	FileName string `json:"fileName"`
}

func (l *load) offerLink(ctx context.Context, address string) error {
	page, err := browser.Parse(address)
	if err != nil {
		return err
	}
	text := "The view wants to open " + page.Host + ": " + page.String()
	return l.offer(ctx, question{Text: text, Link: page.String()})
}

func (l *load) offerFiles(ctx context.Context, contents []mcp.Content) error {
	for _, c := range contents {
		data, err := c.Bytes()
		if c.Type == mcp.ContentLink {
			err = l.offerLink(ctx, c.URI)
		} else if err == nil {
			name := path.Base(c.URI)
			link := "data:application/octet-stream;base64," + base64.StdEncoding.EncodeToString(data)
			text := fmt.Sprintf("The view wants to save %q (%d bytes).", name, len(data))
			err = l.offer(ctx, question{text, link, name})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// offer waits for the user's answer. A second question is declined, so that none changes under the pointer.
func (l *load) offer(ctx context.Context, q question) error {
	answers := make(chan bool, 1)
	l.locked(func() {
		if l.view.options.Unattended || l.answers != nil {
			answers <- false
			return
		}
		l.answers = answers
		l.emit(event{Question: &q})
	})
	select {
	case isAllowed := <-answers:
		if isAllowed {
			return nil
		}
	case <-ctx.Done():
	}
	return errDeclined
}

func (l *load) answer(isAllowed bool) {
	if l.answers != nil {
		l.answers <- isAllowed
		l.answers = nil
	}
}
