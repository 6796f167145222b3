package apphost

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// probePrefix starts the methods between Go and probe.js or relay.js, which the view and the panel's log do not see.
const probePrefix = "mcpry/"

// Patience bounds each wait for a view.
const Patience = 10 * time.Second

// maxHeight is the most that a view may ask for, in pixels. panel.js tells it so.
const maxHeight = 4000

// load is one life of a view in a browser. Its methods need the view's lock, but for those that wait for the view.
type load struct {
	view   *View
	ctx    context.Context
	end    context.CancelFunc
	events chan event
	// present ends sooner than ctx if the view leaves its frame, after which it can answer nothing.
	present context.Context
	leave   context.CancelFunc
	silence *time.Timer // runs from the last message of an unattended view

	asked     jsonrpc.Pending[chan *jsonrpc.Message] // our requests
	running   jsonrpc.Pending[context.CancelFunc]    // the view's
	open      atomic.Int32                           // counts the view's, which may share an id
	answers   chan bool                              // set while the user is being asked
	sent      int                                    // messages to the view so far
	context   rawjson.Value                          // the part of the host's context that changes
	told      rawjson.Value                          // the context as the view knows it
	display   display
	ownsTools bool
	report    Report
	calls     []*Call
}

func newLoad(v *View) *load {
	l := &load{view: v, events: make(chan event, 1024)}
	l.ctx, l.end = context.WithCancel(v.ctx)
	l.present, l.leave = context.WithCancel(l.ctx)
	return l
}

func (v *View) current() *load {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.load
}

func (v *View) reload() *load {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.load.end()
	v.load = newLoad(v)
	if v.options.Unattended { // a person may hold a view in a debugger
		v.load.silence = time.AfterFunc(Patience, v.load.giveUp)
	}
	_, allow := permissions(v.meta.Get("permissions"))
	hasBorder := v.meta.Get("prefersBorder").Raw() != "false"
	v.load.emit(event{Start: &start{v.options, v.tool.ID, v.origin.URL("/"), allow, hasBorder}})
	return v.load
}

func (l *load) emit(e event) {
	select {
	case l.events <- e:
	case <-l.ctx.Done():
	}
}

// masked returns text as it may be shown.
func masked(text string) string { return fault.Excerpt(secret.Mask(text), 4000) }

func object(name string, value rawjson.Value) rawjson.Value {
	return rawjson.Object(rawjson.Field(name, value))
}

// log shows a message in the panel. The method of a response is that of its request.
func (l *load) log(arrow, method string, m *jsonrpc.Message) {
	if strings.HasPrefix(method, probePrefix) {
		return
	}
	title := arrow + " " + method + " " + m.Params.Get("name").Text()
	if m.IsResponse() {
		title += "result"
	}
	if m.Error.IsSet() {
		title = arrow + " " + method + " error"
	}
	body := secret.MaskJSON(m.Params.Or(m.Result).Or(m.Error))
	l.emit(event{Message: &line{masked(title), masked(body.Raw())}})
}

func (l *load) send(method string, m *jsonrpc.Message) {
	if !strings.HasPrefix(method, probePrefix) {
		l.sent++
	}
	l.emit(event{ToView: m.JSON})
	l.log("←", method, m)
}

// notify drops what the view is not ready for.
func (l *load) notify(m *jsonrpc.Message) {
	if l.report.Initialized {
		l.send(m.Method, m)
	}
}

// errReloaded ends a request that the view may never have seen.
var errReloaded = errors.New("the view has started again")

// ask sends the view a request, and waits for its result.
func (l *load) ask(ctx context.Context, method string, params rawjson.Value) (rawjson.Value, error) {
	id, replies := rawjson.String(rand.Text()), make(chan *jsonrpc.Message, 1)
	l.asked.Add(id, replies)
	defer l.asked.Take(id)
	l.locked(func() { l.send(method, jsonrpc.NewRequest(id, method, params)) })
	select {
	case reply := <-replies:
		if reply == nil {
			return rawjson.Value{}, errReloaded
		}
		l.locked(func() { l.log("→", method, reply) })
		return reply.Result, reply.Err()
	case <-ctx.Done():
	case <-l.present.Done():
	}
	return rawjson.Value{}, fault.Failed.Errorf("the view does not respond")
}

func (l *load) locked(do func()) {
	l.view.mu.Lock()
	defer l.view.mu.Unlock()
	do()
}

// receive takes whatever the view posted.
func (l *load) receive(posted rawjson.Value) {
	if l.silence != nil {
		l.silence.Reset(Patience)
	}
	m, isMessage := jsonrpc.FromJSON(posted)
	switch {
	case !isMessage:
		l.emit(event{Message: &line{"→ not JSON-RPC", masked(posted.Raw())}})
	case m.IsResponse():
		if replies, wasAsked := l.asked.Take(m.ID); wasAsked {
			replies <- m
		}
	case m.IsRequest():
		l.log("→", m.Method, m)
		l.serve(m)
	default:
		l.log("→", m.Method, m)
		l.notice(m)
	}
}

// notice acts on a notification. For a log message, showing it is all.
func (l *load) notice(m *jsonrpc.Message) {
	switch m.Method {
	case "ui/notifications/initialized":
		l.begin()
	case "ui/notifications/size-changed":
		if height := m.Params.Get("height"); height.IsSet() {
			l.report.Height = min(max(height.Float(), 0), maxHeight)
			l.emit(event{Height: l.report.Height})
		}
	case "ui/notifications/request-teardown":
		if l.report.Initialized && !l.view.options.Unattended { // a test has yet to look at the view
			go l.tearDown()
		}
	case mcp.NotifyToolsChanged:
		if l.report.Initialized {
			go l.listOwnTools()
		}
	case mcp.NotifyCancelled:
		if cancel, isRunning := l.running.Get(m.Params.Get("requestId")); isRunning {
			cancel()
		}
	case probePrefix + "error":
		l.fail(m.Params.Get("text").Text())
	case probePrefix + "left":
		l.left(m.Params.Get("blocked").Text())
	case probePrefix + "violation":
		l.violate(l.view.policy.explain(m.Params.Get("directive").Text(), m.Params.Get("blocked").Text()))
	}
}

// begin tells a view that has finished its handshake all that has happened so far.
func (l *load) begin() {
	if l.report.Initialized || !l.told.Exists() {
		return
	}
	l.report.Initialized = true
	l.changeContext(rawjson.EmptyObject)
	for _, m := range l.view.story {
		l.notify(m)
	}
	if l.ownsTools {
		go l.listOwnTools()
	}
}

// changeContext sets some fields of the host's context, and tells the view of those that are news to it.
func (l *load) changeContext(fields rawjson.Value) {
	for _, field := range fields.Members() {
		l.context = l.context.With(field.Name, field.Value)
	}
	isKnown := func(field rawjson.Member) bool { return field.Value.Equal(l.told.Get(field.Name)) }
	news := slices.DeleteFunc(slices.Clone(l.context.Members()), isKnown)
	if l.report.Initialized && len(news) > 0 {
		l.told = l.context
		l.notify(jsonrpc.NewNotification("ui/notifications/host-context-changed", rawjson.Object(news...)))
	}
}

// display is the view's display mode, and those that it may take.
type display struct {
	Mode  string   `json:"mode"`
	Modes []string `json:"modes"`
}

// changeMode enters a mode if the view has it.
func (l *load) changeMode(mode string) {
	if slices.Contains(l.display.Modes, mode) {
		l.display.Mode = mode
	}
	l.emit(event{Display: new(l.display)})
	l.changeContext(object("displayMode", rawjson.String(l.display.Mode)))
}

func (l *load) listOwnTools() {
	ctx, cancel := context.WithTimeout(l.ctx, Patience)
	defer cancel()
	result, _ := l.ask(ctx, mcp.MethodListTools, rawjson.EmptyObject) // the log shows a failure
	names := []string{}
	for tool := range result.Get("tools").Items() {
		names = append(names, tool.Get("name").Text())
	}
	l.emit(event{Tools: names})
}

func (l *load) callOwnTool(params rawjson.Value) {
	_, _ = l.ask(l.ctx, mcp.MethodCallTool, params) // the log shows the outcome
}

func (l *load) tearDown() {
	ctx, cancel := context.WithTimeout(l.ctx, time.Second)
	defer cancel()
	_, _ = l.ask(ctx, "ui/resource-teardown", rawjson.EmptyObject) // it goes, whatever it says
	l.end()
}
