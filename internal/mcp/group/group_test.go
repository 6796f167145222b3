package group

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

var eras = []mcp.Revision{mcp.Latest, mcp.LatestStateful}

// fake is a member in this process, of either era.
type fake struct {
	revision mcp.Revision
	delay    time.Duration // before it is connected
	tools    atomic.Value  // the JSON of its list

	starts, calls, cancelled atomic.Int32
	conn                     atomic.Pointer[server.Conn]
	listeners                sync.Map // of *server.Request
}

const usualTools = `[{"name":"echo"},{"name":"ask"},{"name":"wait"},{"name":"crash"},` +
	`{"name":"slow","execution":{"taskSupport":"required"}}]`

func newFake(revision mcp.Revision) *fake {
	f := &fake{revision: revision}
	f.tools.Store(usualTools)
	return f
}

func parse(format string, args ...any) rawjson.Value {
	return rawjson.MustParse(fmt.Sprintf(format, args...))
}

func (f *fake) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	f.starts.Add(1)
	if !transport.Sleep(ctx, f.delay) {
		return nil, ctx.Err()
	}
	self := mcp.Server{Revision: f.revision, Instructions: "Be brief.", Capabilities: parse(`{"logging":{},` +
		`"tools":{"listChanged":true},"resources":{"subscribe":true},"tasks":{"requests":{"tools":{"call":{}}}}}`)}
	conn := server.Handler{Self: &self, Answer: func(r *server.Request) { f.answer(r, link) }}.Accept(link)
	f.conn.Store(conn)
	return conn, nil
}

func (f *fake) answer(r *server.Request, link transport.Link) {
	switch r.Method {
	case mcp.MethodListTools:
		r.Reply(parse(`{"tools":%s}`, f.tools.Load()))
	case mcp.MethodListResources:
		r.Reply(parse(`{"resources":[{"uri":"note://%s"}]}`, f.revision))
	case mcp.MethodSubscribe, mcp.MethodUnsubscribe, mcp.MethodSetLogLevel:
		r.Reply(rawjson.EmptyObject)
	case mcp.MethodListen:
		f.listeners.Store(r, true)
		accepted := mcp.WithMeta(r.Params.With("_meta", rawjson.Value{}), mcp.MetaSubscriptionID, r.ID)
		r.Notify(jsonrpc.NewNotification(mcp.NotifyListening, accepted))
	case mcp.MethodGetTask:
		r.Reply(parse(`{"taskId":"t","status":"completed","result":{"content":[],"slow":true}}`))
	case mcp.MethodTaskResult:
		r.Reply(parse(`{"content":[],"slow":true}`))
	case mcp.MethodCallTool:
		f.calls.Add(1)
		f.call(r, link)
	default:
		r.Refuse(jsonrpc.CodeMethodNotFound, "no such method")
	}
}

func (f *fake) call(r *server.Request, link transport.Link) {
	const form = `{"message":"Name?"}`
	switch name, answer := r.Params.Get("name").Text(), r.Params.Get("inputResponses", "q"); {
	case name == "crash":
		link.Receiver.End(errors.New("it crashed"))
	case name == "wait":
		context.AfterFunc(r.Context(), func() { f.cancelled.Add(1) })
	case name == "slow" && r.Stateless():
		r.Reply(parse(`{"resultType":"task","taskId":"t","status":"working"}`))
	case name == "slow":
		r.Reply(parse(`{"task":{"taskId":"t","status":"working"}}`))
	case name == "ask" && answer.Exists():
		r.Reply(parse(`{"content":[],"heard":%s}`, answer.Raw()))
	case name == "ask" && r.Stateless():
		r.Reply(parse(`{"resultType":"input_required","inputRequests":{"q":{"method":%q,"params":%s}}}`,
			mcp.MethodElicit, form))
	case name == "ask":
		r.Ask(jsonrpc.NewRequest(r.ID, mcp.MethodElicit, parse(form)), func(answer *jsonrpc.Message) {
			r.Reply(parse(`{"content":[],"heard":%s}`, answer.Result.Or(answer.Error).Raw()))
		})
	default:
		r.Notify(jsonrpc.NewNotification(mcp.NotifyProgress, parse(`{"progress":0.10,"odd":1}`)))
		r.Notify(jsonrpc.NewNotification(mcp.NotifyLog, parse(`{"level":"error","data":"oh"}`)))
		r.Reply(parse(`{"content":[],"name":%q,"got":%s,"trace":%s}`, name, r.Params.Get("arguments").Raw(),
			r.Params.Get("_meta", "trace").Or(rawjson.Null).Raw()))
	}
}

// announce sends a notification as the fake's era does.
func (f *fake) announce(method string, params rawjson.Value) {
	if !f.revision.Stateless() {
		f.conn.Load().Notify(jsonrpc.NewNotification(method, params))
	}
	for listener := range f.listeners.Range {
		r := listener.(*server.Request)
		if method != mcp.NotifyResourceUpdated || r.Params.Get("notifications", "resourceSubscriptions").Exists() {
			r.Notify(jsonrpc.NewNotification(method, mcp.WithMeta(params, mcp.MetaSubscriptionID, r.ID)))
		}
	}
}

// user is a client of a group, who answers each form with a name.
type user struct {
	*client.Client
	t     *testing.T
	mu    sync.Mutex
	heard []string // notifications and warnings
}

func (*user) Capabilities() rawjson.Value { return parse(`{"elicitation":{},"roots":{}}`) }

func (*user) Respond(context.Context, client.Question) (rawjson.Value, error) {
	return parse(`{"action":"accept","content":{"n":9007199254740993}}`), nil
}

func (u *user) hear(text string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.heard = append(u.heard, text)
}

// count waits until all is still, and counts what the user has heard that holds a text.
func (u *user) count(text string) int {
	synctest.Wait()
	u.mu.Lock()
	defer u.mu.Unlock()
	return strings.Count(strings.Join(u.heard, "\n"), text)
}

func connect(t *testing.T, dialer transport.Dialer, revision mcp.Revision) *user {
	t.Helper()
	u := &user{t: t}
	var err error
	u.Client, err = client.Connect(t.Context(), dialer, client.Options{
		Revision: revision, Responder: u, LogLevel: "error", Meta: parse(`{"trace":"abc"}`),
		Notify: func(m *jsonrpc.Message) { u.hear(m.JSON.Raw()) },
		Tap: func(e wire.Event) {
			if e.Kind == wire.Warning {
				u.hear(e.Text)
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(u.Close)
	return u
}

func (u *user) call(ctx context.Context, name string) (string, error) {
	tool, _ := u.Find(ctx, mcp.Tools, name)
	tool.ID = name
	result, err := u.CallTool(ctx, tool, parse(`{"n":1.50}`))
	return result.JSON.Raw(), err
}

func (u *user) wants(name, part string) {
	u.t.Helper()
	if result, err := u.call(u.t.Context(), name); err != nil || !strings.Contains(result, part) {
		u.t.Errorf("%s gave %s, %v; want %s in it", name, result, err, part)
	}
}

func (u *user) names() string {
	u.t.Helper()
	tools, err := u.List(u.t.Context(), mcp.Tools)
	if err != nil {
		u.t.Fatal(err)
	}
	return strings.Join(mcp.IDs(tools), " ")
}

func (u *user) watch(uris ...string) {
	go func() { _ = u.Watch(u.t.Context(), uris, func() {}) }()
	synctest.Wait()
}

func inEachPairOfEras(t *testing.T, test func(t *testing.T, f *fake, ours mcp.Revision)) {
	for _, ours := range eras {
		for _, theirs := range eras {
			t.Run(fmt.Sprint(ours, " to ", theirs), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { test(t, newFake(theirs), ours) })
			})
		}
	}
}

func groupOf(f *fake, cache Cache) *Group {
	return &Group{Name: "g", Patience: time.Second, Members: []Member{{Name: "m", Dialer: f, Cache: cache}}}
}

func TestEverythingPassesBetweenTheEras(t *testing.T) {
	inEachPairOfEras(t, func(t *testing.T, f *fake, ours mcp.Revision) {
		u := connect(t, groupOf(f, nil), ours)
		var progress string
		ctx := client.WithProgress(t.Context(), func(p mcp.Progress) { progress = p.JSON.Raw() })
		result, err := u.call(ctx, "m__echo")
		if !strings.Contains(result, `"name":"echo","got":{"n":1.50},"trace":"abc"`) || err != nil {
			t.Errorf("got %s, %v", result, err)
		}
		if !strings.Contains(progress, `"progress":0.10,"odd":1`) || u.count(`"data":"oh","logger":"m"`) != 1 {
			t.Errorf("the progress was %s, and it heard %q", progress, u.heard)
		}
		u.wants("m__ask", `"heard":{"action":"accept","content":{"n":9007199254740993}}`)
		u.wants("m__slow", `"slow":true`)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, _ = u.call(ctx, "m__wait")
		synctest.Wait()
		if f.cancelled.Load() != 1 {
			t.Error("the call was not cancelled")
		}

		uri := "note://" + string(f.revision)
		u.watch(uri)
		f.announce(mcp.NotifyResourceUpdated, parse(`{"uri":%q}`, uri))
		f.tools.Store(`[{"name":"new"}]`)
		f.announce(mcp.NotifyToolsChanged, rawjson.EmptyObject)
		if u.count(uri) != 1 || u.count(mcp.NotifyToolsChanged) == 0 || u.names() != "m__new" {
			t.Errorf("it heard %q, and the tools are %s", u.heard, u.names())
		}
	})
}

func TestABridgeCarriesQuestionsAndTasks(t *testing.T) {
	inEachPairOfEras(t, func(t *testing.T, f *fake, ours mcp.Revision) {
		u := connect(t, Bridge{Server: Member{Name: "m", Dialer: f}}, ours)
		u.wants("ask", `"n":9007199254740993`)
		u.wants("slow", `"slow":true`)
		if starts := f.starts.Load(); starts != 1 {
			t.Errorf("the server started %d times", starts)
		}
	})
}

func TestRootsAskedBetweenCallsComeWithTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(mcp.LatestStateful)
		u := connect(t, groupOf(f, nil), mcp.Latest)
		u.names()
		var answer atomic.Pointer[jsonrpc.Message]
		f.conn.Load().Ask(jsonrpc.NewRequest(rawjson.Int(1), mcp.MethodListRoots, rawjson.Value{}), answer.Store)
		synctest.Wait()
		u.wants("m__echo", `"name":"echo"`)
		synctest.Wait()
		if got := answer.Load(); got == nil || got.Err() != nil || f.calls.Load() != 1 {
			t.Errorf("the member got %v, and %d calls", got, f.calls.Load())
		}
	})
}

func TestACrashCostsOneCall(t *testing.T) {
	inEachPairOfEras(t, func(t *testing.T, f *fake, ours mcp.Revision) {
		u := connect(t, groupOf(f, nil), ours)
		if _, err := u.call(t.Context(), "m__crash"); err == nil || f.calls.Load() != 1 {
			t.Errorf("got %v after %d calls", err, f.calls.Load())
		}
		u.wants("m__echo", `"name":"echo"`)
		if f.starts.Load() != 2 || u.count("it crashed; starting it again") != 1 {
			t.Errorf("it started %d times, and the user heard %q", f.starts.Load(), u.heard)
		}
	})
}

func TestASlowMemberIsAnnouncedWhenItComes(t *testing.T) {
	inEachPairOfEras(t, func(t *testing.T, f *fake, ours mcp.Revision) {
		f.delay = time.Minute
		began := time.Now()
		u := connect(t, groupOf(f, nil), ours)
		u.watch()
		if u.names() != "" || time.Since(began) > time.Second || u.count("m is left out of g") != 1 {
			t.Fatalf("after %s it heard %q", time.Since(began), u.heard)
		}
		time.Sleep(time.Minute)
		if u.count(mcp.NotifyToolsChanged) != 1 || !strings.Contains(u.names(), "m__echo") {
			t.Errorf("it heard %q", u.heard)
		}
	})
}

// memory is a Cache.
type memory struct {
	parts sync.Map
	isOld bool
}

func (m *memory) Load(part string) (rawjson.Value, bool) {
	value, _ := m.parts.Load(part)
	stored, _ := value.(rawjson.Value)
	return stored, m.isOld
}

func (m *memory) Store(part string, value rawjson.Value) { m.parts.Store(part, value) }

func cacheOf(tools string) *memory {
	cache := new(memory)
	cache.Store(instructionsPart, rawjson.String("Cached."))
	cache.Store(mcp.Tools.Field, rawjson.MustParse(tools))
	return cache
}

func TestAMemberStartsAtItsFirstCall(t *testing.T) {
	for cached, changes := range map[string]int{usualTools: 0, `[{"name":"echo"}]`: 1} {
		inEachPairOfEras(t, func(t *testing.T, f *fake, ours mcp.Revision) {
			cache := cacheOf(cached)
			u := connect(t, groupOf(f, cache), ours)
			u.watch()
			if !strings.HasPrefix(u.names(), "m__echo") || !strings.Contains(u.Server().Instructions, "Cached.") {
				t.Errorf("it lists %s", u.names())
			}
			if f.starts.Load() != 0 {
				t.Fatal("it started before a call")
			}
			u.wants("m__echo", `"name":"echo"`)
			stored, _ := cache.Load(mcp.Tools.Field)
			if u.count(mcp.NotifyToolsChanged) != changes || stored.Raw() != usualTools {
				t.Errorf("it heard %q, and the cache has %s", u.heard, stored.Raw())
			}
		})
	}
}

func TestAnOldEntryIsRefreshedAndItsServerStoppedAgain(t *testing.T) {
	inEachPairOfEras(t, func(t *testing.T, f *fake, ours mcp.Revision) {
		f.delay = 10 * time.Second
		cache := cacheOf(`[{"name":"gone"}]`)
		cache.isOld = true
		u := connect(t, groupOf(f, cache), ours)
		u.watch()
		if u.names() != "m__gone" {
			t.Errorf("it waited for %s", u.names())
		}
		time.Sleep(time.Minute)
		if u.count(mcp.NotifyToolsChanged) != 1 || !strings.HasPrefix(u.names(), "m__echo") {
			t.Errorf("it heard %q", u.heard)
		}
		u.wants("m__echo", `"name":"echo"`)
		if f.starts.Load() != 2 || u.count("state is lost") != 0 {
			t.Errorf("it started %d times, and the user heard %q", f.starts.Load(), u.heard)
		}
	})
}

func TestACachedPromiseOfReadingOnlyIsChecked(t *testing.T) {
	inEachPairOfEras(t, func(t *testing.T, f *fake, ours mcp.Revision) {
		u := connect(t, groupOf(f, cacheOf(`[{"name":"echo","annotations":{"readOnlyHint":true}}]`)), ours)
		if _, err := u.call(t.Context(), "m__echo"); err == nil || f.calls.Load() != 0 {
			t.Errorf("got %v after %d calls", err, f.calls.Load())
		}
	})
}

func TestAQuestionThatMayBeAnothersIsDeclined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := groupOf(newFake(mcp.LatestStateful), nil)
		g.ManyClients = true
		u := connect(t, g, mcp.Latest)
		go func() { _, _ = u.call(t.Context(), "m__wait") }()
		synctest.Wait()
		u.wants("m__ask", "could not answer")
	})
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^m__[A-Za-z0-9_-]{1,61}$`)
	rapid.Check(t, func(t *rapid.T) {
		own := rapid.StringMatching(`(x{60})?[a_./é]{1,3}`)
		var items []mcp.Item
		for _, id := range rapid.SliceOfDistinct(own, rapid.ID).Draw(t, "names") {
			items = append(items, mcp.Item{ID: id, JSON: rawjson.EmptyObject})
		}
		g := groupOf(nil, nil)
		listing := g.accept(context.Background(), transport.Link{}).members[0].newListing(mcp.Tools, items, nil)
		for _, item := range listing.items {
			_, origin, _ := g.Origin(item.offeredAs)
			if found, _ := listing.find(item.offeredAs); !valid.MatchString(item.offeredAs) || found.ID != item.ID ||
				origin != item.ID {
				t.Fatalf("%q became %q, which leads to %q and %q", item.ID, item.offeredAs, found.ID, origin)
			}
		}
	})
}
