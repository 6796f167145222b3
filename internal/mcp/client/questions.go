package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// maxOpenQuestions bounds the goroutines that a server can make us start.
const maxOpenQuestions = 256

func (c *Client) answer(ctx context.Context, method string, params rawjson.Value) (rawjson.Value, error) {
	if method == mcp.MethodPing {
		return rawjson.EmptyObject, nil
	}
	if c.options.Responder == nil {
		return rawjson.Value{}, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound,
			Message: "this client does not offer " + method}
	}
	if method != mcp.MethodListRoots {
		defer c.waitForUser()()
	}
	q := Question{c.options.Label, method, params.Indexed()}
	result, err := c.options.Responder.Respond(ctx, q)
	if log, ok := ctx.Value(answerLogKey{}).(*answerLog); ok {
		log.mu.Lock()
		defer log.mu.Unlock()
		log.answers = append(log.answers, Answer{q, result, err})
	}
	return result, err
}

// Answer is a question and its result, which is absent if it was refused.
type Answer struct {
	Question
	Result rawjson.Value
	Err    error // why it was refused
}

type answerLogKey struct{}

type answerLog struct {
	mu      sync.Mutex
	answers []Answer
}

// NoteAnswers keeps what the server is told during requests made under the
// context that it returns. noted gives the answers so far.
func NoteAnswers(ctx context.Context) (_ context.Context, noted func() []Answer) {
	log := new(answerLog)
	return context.WithValue(ctx, answerLogKey{}, log), func() []Answer {
		log.mu.Lock()
		defer log.mu.Unlock()
		return slices.Clone(log.answers)
	}
}

// answerAll answers the questions in a stateless result. That era has no way
// to answer with an error, so a question that fails, fails the request.
func (c *Client) answerAll(ctx context.Context, questions []rawjson.Member) (rawjson.Value, error) {
	if len(questions) > maxOpenQuestions {
		return rawjson.Value{}, fault.Failed.Errorf("%s asked more than %d questions at once",
			c.options.Label, maxOpenQuestions)
	}
	answers := make([]rawjson.Member, len(questions))
	for i, q := range questions {
		method := q.Value.Get("method").Text()
		answer, err := c.answer(ctx, method, q.Value.Get("params"))
		if err != nil {
			return rawjson.Value{}, fault.KindOf(err).Errorf("cannot answer the server's %s: %w", method, err)
		}
		answers[i] = rawjson.Field(q.Name, answer)
	}
	return rawjson.Object(answers...), nil
}

// receiveQuestion answers a request from the server in the background. The
// protocol does not say which of our requests caused it, so it is taken to be
// the newest: when the user cancels that, the question goes away too.
func (c *Client) receiveQuestion(m *jsonrpc.Message) {
	if _, isOpen := c.questions.Get(m.ID); isOpen || c.answering.Load() >= maxOpenQuestions {
		c.warn("questions", "%s has too many questions open, or reuses their ids; some were ignored", c.options.Label)
		return
	}
	parent := c.ctx
	if running := c.operations.Values(); len(running) > 0 {
		byAge := func(a, b *operation) int { return cmp.Compare(a.first.number, b.first.number) }
		parent = slices.MaxFunc(running, byAge).ctx
	}
	ctx, cancel := context.WithCancel(parent)
	c.questions.Add(m.ID, cancel)
	c.answering.Add(1)
	go func() {
		defer c.answering.Add(-1)
		defer context.AfterFunc(c.ctx, cancel)()
		result, err := c.answer(ctx, m.Method, m.Params)
		<-c.dialed // a server may speak first
		if !c.withdrawQuestion(m.ID) || c.transport == nil {
			return
		}
		reply := jsonrpc.NewResult(m.ID, result)
		if err != nil {
			rpcErr, ok := errors.AsType[*jsonrpc.Error](err)
			if !ok { // the cause may name a model's address, which is not the server's business
				rpcErr = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the client could not answer"}
			}
			if fault.KindOf(err) != fault.Interrupted && rpcErr.Code != jsonrpc.CodeMethodNotFound {
				c.warn(err.Error(), "cannot answer the server's %s: %v", m.Method, err)
			}
			reply = jsonrpc.NewError(m.ID, rpcErr)
		}
		_ = c.transport.Send(c.ctx, reply)
	}()
}

// withdrawQuestion ends a question, and reports whether it was still open.
func (c *Client) withdrawQuestion(id rawjson.Value) bool {
	cancel, open := c.questions.Take(id)
	if open {
		cancel()
	}
	return open
}
