package recording

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// Load returns a file as a server: a recording, or saved lists.
func Load(path string) (transport.Dialer, error) {
	reader, err := Open(path)
	if errors.Is(err, errNotRecording) {
		return loadSnapshot(path)
	} else if err != nil {
		return nil, err
	}
	return replay{sync.OnceValues(func() (*index, error) { return buildIndex(reader) })}, nil
}

// replay is a recording as a server. Each connection plays it from the start.
type replay struct{ index func() (*index, error) }

func (r replay) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	x, err := r.index()
	if err != nil {
		return nil, err
	}
	p := &player{index: x, unplayed: map[requestKey][]*answer{}, unlisted: map[*catalog]map[string]rawjson.Value{}}
	return server.Handler{Answer: p.answer}.Dial(ctx, link)
}

// player is one connection to a replay.
type player struct {
	*index
	lastQuestion atomic.Int64

	mu       sync.Mutex
	unplayed map[requestKey][]*answer
	unlisted map[*catalog]map[string]rawjson.Value // what the pages so far of each list have lacked
}

func (p *player) answer(r *server.Request) {
	switch a := p.next(r); {
	case a == nil:
		p.improvise(r)
	case len(a.script) > 1: // it may wait for the client
		go p.play(r, a)
	default:
		p.play(r, a)
	}
}

// next returns the answer to a request. Repeats come in order, then the last again.
func (p *player) next(r *server.Request) *answer {
	key, found := p.match(r.Message)
	if !found {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	answers := p.unplayed[key]
	if answers == nil {
		answers = p.newest(key, r.Stateless())
	}
	p.unplayed[key] = answers[min(1, len(answers)-1):]
	return answers[0]
}

// replyPause keeps a reply apart from the progress before it. The TypeScript
// SDK drops progress that it reads together with the reply.
const replyPause = 50 * time.Millisecond

func (p *player) play(r *server.Request, a *answer) {
	for _, at := range a.script {
		m, err := p.reader.message(at)
		switch {
		case err != nil:
			r.Fail(err)
			return
		case m.IsRequest():
			p.ask(r, m)
		case m.IsNotification():
			r.Notify(m)
		default:
			if len(a.script) > 1 {
				time.Sleep(replyPause)
			}
			p.reply(r, m, a.stateless)
		}
	}
}

// ask repeats a server's question, and waits for any answer.
func (p *player) ask(r *server.Request, question *jsonrpc.Message) {
	ctx, answered := context.WithCancel(r.Context())
	r.Ask(question.With("id", rawjson.Int(p.lastQuestion.Add(1))), func(*jsonrpc.Message) { answered() })
	<-ctx.Done()
}

// reply passes a reply as it was recorded, unless it is a list that lacks something, or of the earlier era.
func (p *player) reply(r *server.Request, recorded *jsonrpc.Message, wasStateless bool) {
	result := p.completeList(r, recorded.Result)
	if result.Raw() != recorded.Result.Raw() || r.Stateless() && !wasStateless && result.IsObject() {
		r.Reply(result)
	} else {
		r.Pass(recorded)
	}
}

// completeList adds to a list the items that the recording uses, and returns any other result as it is.
func (p *player) completeList(r *server.Request, result rawjson.Value) rawjson.Value {
	c := p.catalogs[mcp.ListOf(r.Method)]
	isFirstPage := !r.Params.Get("cursor").IsSet()
	if c == nil || !isFirstPage && !result.Exists() {
		return result
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if isFirstPage {
		p.unlisted[c] = maps.Clone(c.definitions())
	}
	return c.complete(result, p.unlisted[c])
}

// improvise answers a request that was not recorded.
func (p *player) improvise(r *server.Request) {
	damage := ""
	if p.reader.Damaged > 0 {
		damage = fmt.Sprintf("; lines that are not valid JSON were skipped (%d)", p.reader.Damaged)
	}
	switch list := p.completeList(r, rawjson.Value{}); {
	case list.Exists():
		r.Reply(list)
	case r.Method == mcp.MethodPing, r.Method == mcp.MethodSetLogLevel:
		r.Reply(rawjson.EmptyObject)
	case r.Method == mcp.MethodDiscover && p.byMethod[mcp.MethodInitialize] == nil:
		r.Reply(mcp.Server{}.DiscoverResult()) // a stateless host need not have asked
	case p.byMethod[r.Method] == nil:
		r.Refuse(jsonrpc.CodeMethodNotFound, "the recording has no "+r.Method+" request"+damage)
	default:
		nearest := r.Method + " " + p.nearest(r.Message)
		r.Refuse(jsonrpc.CodeInvalidParams, "the recording has no such request; the nearest is "+nearest+damage)
	}
}
