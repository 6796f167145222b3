package group

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/rawjson"
)

// job is a request on its way through a member. It may outlast the client's request: a stateless client gets a
// question as a result and comes back with the answer, and a client of either era may poll it as a task.
type job struct {
	conn    *conn
	first   *server.Request
	ctx     context.Context
	cancel  context.CancelFunc
	members []*member // those that it has used

	mu         sync.Mutex
	waiting    *server.Request // the request that gets its next question or its result, if there is one
	questions  []*question     // those that are open
	id         string          // set once the client may come back for it
	expiry     *time.Timer
	task       *task // nil unless it is one
	progressed bool  // the member has reported progress of its own
	polls      int64
	isDone     bool
	result     rawjson.Value
	err        error
}

type jobKey struct{}

func (c *conn) startJob(r *server.Request) {
	j := &job{conn: c, first: r}
	ctx := client.WithProgress(context.WithValue(c.ctx, jobKey{}, j), j.progress)
	j.ctx, j.cancel = context.WithCancel(ctx)
	j.mu.Lock()
	j.attach(r)
	if r.Method == mcp.MethodCallTool && r.Params.Get("task").IsSet() && !r.Stateless() {
		j.becomeTask()
	}
	j.mu.Unlock()
	go func() {
		c.raiseLogLevel(r.Params.Get("_meta", mcp.MetaLogLevel).Text())
		result, err := j.run(r.Method, r.Params)
		j.finish(result, err)
	}()
}

// attach has a request wait for what comes next. A client that gives up on it ends the job, unless that is a task.
// The caller holds the lock, as for all methods but run, progress, finish and ask.
func (j *job) attach(r *server.Request) {
	j.waiting = r
	if j.task == nil {
		context.AfterFunc(r.Context(), j.cancel)
	}
	j.flush()
}

func (j *job) finish(result rawjson.Value, err error) {
	for _, m := range j.members {
		m.mu.Lock()
		delete(m.jobs, j)
		m.mu.Unlock()
	}
	revision, _ := j.conn.client()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.cancel()
	j.isDone, j.err = true, err
	j.result = adaptResult(revision, j.first.Method, result)
	j.task.touch()
	j.flush()
}

// flush gives the waiting request the job's result, or its questions.
func (j *job) flush() {
	r := j.waiting
	switch {
	case r == nil:
	case j.isDone:
		j.waiting = nil
		j.keepFor(collectedLife)
		if j.err != nil {
			refuse(r, j.err)
		} else {
			r.Reply(j.withTask(j.result))
		}
	case len(j.questions) == 0:
	case r.Stateless():
		j.waiting = nil
		j.park()
		r.Reply(rawjson.Object(
			rawjson.Field("resultType", rawjson.String("input_required")),
			rawjson.Field("inputRequests", j.inputRequests()),
			rawjson.Field("requestState", rawjson.String(j.id))))
	default:
		for _, q := range j.questions {
			q.put(r.Ask, j.withTask(q.Params))
		}
	}
}

const (
	// parkedLife is how long a job waits for its client to come back.
	parkedLife = time.Hour
	// collectedLife is how long a task's result can be had again.
	collectedLife = time.Minute
)

// park keeps the job under an id that nobody can guess, since it stands for the client's authority.
func (j *job) park() {
	if j.id == "" {
		j.id = rand.Text()
		j.expiry = time.AfterFunc(parkedLife, j.forget)
		j.conn.mu.Lock()
		j.conn.jobs[j.id] = j
		j.conn.mu.Unlock()
	}
	j.keepFor(parkedLife)
}

func (j *job) keepFor(life time.Duration) {
	if j.task == nil && j.isDone {
		life = 0
	}
	if j.expiry != nil {
		j.expiry.Reset(life)
	}
}

func (j *job) forget() {
	j.cancel()
	j.conn.mu.Lock()
	defer j.conn.mu.Unlock()
	delete(j.conn.jobs, j.id)
}

func (c *conn) parked(id rawjson.Value) *job {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.jobs[id.Text()]
}

// resume takes the request by which a stateless client comes back with its answers.
func (c *conn) resume(r *server.Request) {
	j := c.parked(r.Params.Get("requestState"))
	if j == nil || j.first.Method != r.Method ||
		mcp.Subject(r.Method, r.Params) != mcp.Subject(r.Method, j.first.Params) {
		r.Refuse(jsonrpc.CodeInvalidParams, "the requestState is not of this request, or has expired")
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.waiting != nil {
		r.Refuse(jsonrpc.CodeInvalidParams, "the requestState is in use")
		return
	}
	j.takeAnswers(r.Params.Get("inputResponses"))
	j.attach(r)
}

// progress passes on the member's progress. For a member's task, it is called at each poll.
func (j *job) progress(p mcp.Progress) {
	j.mu.Lock()
	defer j.mu.Unlock()
	params := p.JSON
	switch takesTasks := j.first.Params.Get("_meta", mcp.MetaClientCapabilities, "extensions", mcp.ExtensionTasks); {
	case params.Exists():
		j.progressed = true
	case j.task == nil && j.waiting != nil && takesTasks.Exists():
		j.becomeTask()
	case !j.progressed: // a sign of life, for a client that waits for the whole task
		j.polls++
		params = rawjson.Object(
			rawjson.Field("progress", rawjson.Int(j.polls)),
			rawjson.Field("message", rawjson.String(p.Message)))
	}
	if j.task != nil {
		j.task.note(p.Message)
	}
	listener := j.waiting
	if j.task != nil && !j.first.Stateless() { // in that era, the first request's token lasts as long as its task
		listener = j.first
	}
	if listener != nil && params.Exists() {
		listener.Notify(jsonrpc.NewNotification(mcp.NotifyProgress, params))
	}
}
