package server

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

func connect(t *testing.T, server transport.Dialer, revision mcp.Revision) *client.Client {
	t.Helper()
	c, err := client.Connect(t.Context(), server, client.Options{Revision: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestHandlerAnswersEachEraInItsOwnForm(t *testing.T) {
	h := Handler{Self: &mcp.Server{Revision: mcp.Latest}, Answer: func(r *Request) {
		r.Reply(rawjson.MustParse(`{"tools":[]}`))
	}}
	for revision, want := range map[mcp.Revision]string{
		mcp.LatestStateful: `{"tools":[]}`,
		mcp.Latest:         `{"tools":[],"resultType":"complete","ttlMs":0,"cacheScope":"private"}`,
	} {
		result, err := connect(t, h, revision).Request(t.Context(), mcp.MethodListTools, rawjson.EmptyObject)
		if err != nil || result.Raw() != want {
			t.Errorf("%s gives %s, %v", revision, result.Raw(), err)
		}
	}
}

// Whatever the order of replies and cancellations, each client gets its own reply, and no request is left behind.
func TestSharedKeepsClientsApart(t *testing.T) {
	for seed := range uint64(50) {
		synctest.Test(t, func(t *testing.T) {
			const calls = 30
			random := rand.New(rand.NewPCG(seed, 0))
			arrived := make(chan *Request, calls)
			h := Handler{Self: &mcp.Server{Revision: mcp.Latest}, Answer: func(r *Request) { arrived <- r }}
			shared, err := Share(t.Context(), h, client.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer shared.Close(transport.ErrClosed)
			clients := []*client.Client{connect(t, shared, ""), connect(t, shared, ""), connect(t, shared, "")}

			var callers sync.WaitGroup
			var cancels [calls]context.CancelFunc
			var requests [calls]*Request
			for n := range calls {
				var ctx context.Context
				ctx, cancels[n] = context.WithCancel(t.Context())
				c := clients[random.IntN(len(clients))]
				callers.Go(func() {
					result, err := c.Request(ctx, "test/number", rawjson.EmptyObject)
					if ctx.Err() == nil && (err != nil || result.Get("n").Int() != int64(n)) {
						t.Errorf("seed %d: call %d got %s, %v", seed, n, result.Raw(), err)
					}
				})
				requests[n] = <-arrived
			}
			for _, n := range random.Perm(calls) {
				cancelled := random.IntN(3) == 0
				if cancelled {
					cancels[n]()
				}
				synctest.Wait()
				if cancelled != (requests[n].Context().Err() != nil) {
					t.Errorf("seed %d: call %d is wrongly cancelled, or wrongly not", seed, n)
				}
				requests[n].Reply(rawjson.Object(rawjson.Field("n", rawjson.Int(int64(n)))))
			}
			callers.Wait()
			transport.Sleep(t.Context(), 2*cancelledRouteLife)
			if left := shared.hosted.hub.routes.Len(); left > 0 {
				t.Errorf("seed %d: %d routes are left", seed, left)
			}
		})
	}
}

// counted is a server that counts its open connections.
type counted struct{ open atomic.Int32 }

func (c *counted) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	c.open.Add(1)
	return Handler{Self: &mcp.Server{Revision: mcp.LatestStateful}, Closed: func() { c.open.Add(-1) }}.Dial(ctx, link)
}

func TestTheCapOnConnectionsHolds(t *testing.T) {
	listener, err := Listen("0", "")
	if err != nil {
		t.Fatal(err)
	}
	var server counted
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- Proxy{Dialer: &server}.HTTP(ctx, listener, func(err error) { t.Error(err) }) }()

	const clients = 500
	web := &http.Client{Transport: &http.Transport{MaxConnsPerHost: 100}} // macOS has few descriptors
	initialize := jsonrpc.NewRequest(rawjson.Int(1), mcp.MethodInitialize, rawjson.EmptyObject)
	var posts sync.WaitGroup
	var refused atomic.Int32
	for range clients {
		posts.Go(func() {
			response, err := web.Post(listener.URL(), transport.MediaJSON, initialize.JSON.Reader())
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close()
			if response.StatusCode == http.StatusServiceUnavailable {
				refused.Add(1)
			}
		})
	}
	posts.Wait()
	if server.open.Load() != maxConnections || refused.Load() != clients-maxConnections {
		t.Errorf("%d servers were started, and %d clients refused", server.open.Load(), refused.Load())
	}
	stop()
	if err := <-served; err != nil || server.open.Load() != 0 {
		t.Errorf("it ended with %v, and left %d servers", err, server.open.Load())
	}
}

// flaky is a server whose connection ends at each request for "test/drop", and that notes all other messages.
type flaky struct {
	isDown bool
	seen   []string
}

var errDropped = errors.New("dropped")

func (f *flaky) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	if f.isDown {
		return nil, errDropped
	}
	note := func(m *jsonrpc.Message) { f.seen = append(f.seen, m.Method+m.Params.Get("uri").Text()) }
	return Handler{Notified: note, Answer: func(r *Request) {
		note(r.Message)
		if r.Method == "test/drop" {
			link.Receiver.End(errDropped)
		} else {
			r.Reply(mcp.Server{Revision: mcp.LatestStateful}.InitializeResult())
		}
	}}.Dial(ctx, link)
}

func TestRedialerRepeatsTheSetupAndNothingElse(t *testing.T) {
	server := &flaky{}
	c := connect(t, Redialer{Dialer: server, StartTimeout: client.DefaultLimits.StartTimeout}, mcp.LatestStateful)
	send := func(method, uri string, want error) {
		t.Helper()
		_, err := c.Request(t.Context(), method, rawjson.Object(rawjson.Field("uri", rawjson.String(uri))))
		if !errors.Is(err, want) {
			t.Fatalf("%s gives %v, want %v", method, err, want)
		}
	}
	send(mcp.MethodSubscribe, ":kept", nil)
	send(mcp.MethodSubscribe, ":given-up", nil)
	send(mcp.MethodUnsubscribe, ":given-up", nil)
	send("test/drop", "", errDropped)
	server.seen, server.isDown = nil, true
	send(mcp.MethodCallTool, ":while-down", errDropped)
	server.isDown = false
	send(mcp.MethodCallTool, ":after", nil)
	const want = "[initialize notifications/initialized resources/subscribe:kept tools/call:after]"
	if got := fmt.Sprint(server.seen); got != want {
		t.Errorf("the new connection got %s", got)
	}
}

func TestAFullQueueDropsOnlyNotifications(t *testing.T) {
	q := NewQueue(10)
	log := jsonrpc.NewNotification(mcp.NotifyLog, rawjson.String(strings.Repeat("x", 20)))
	reply := jsonrpc.NewResult(rawjson.Int(1), rawjson.EmptyObject)
	if !q.Put(log) || q.Put(log) || !q.Put(reply) {
		t.Error("the wrong message was left out")
	}
	if messages, _ := q.Take(); len(messages) != 2 || !q.Put(log) {
		t.Errorf("it held %d messages, or has no room again", len(messages))
	}
}
