package group

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// task is what a job has besides, once its client polls it. The group runs tasks itself, so a client's do not
// depend on the era of the member, or on whether that has tasks at all.
type task struct {
	created, updated time.Time
	message          string
	isCancelled      bool
}

func (t *task) touch() {
	if t != nil {
		t.updated = time.Now()
	}
}

func (t *task) note(message string) {
	if message != "" && message != t.message {
		t.message = strings.Clone(message)
		t.touch()
	}
}

// becomeTask answers the waiting request with a task.
func (j *job) becomeTask() {
	r := j.waiting
	j.waiting = nil
	j.task = &task{created: time.Now(), updated: time.Now()}
	j.park()
	if r.Stateless() {
		r.Reply(j.taskState().With("resultType", rawjson.String("task")))
	} else {
		r.Reply(rawjson.Object(rawjson.Field("task", j.taskState())))
	}
}

func (j *job) status() string {
	switch {
	case j.task.isCancelled:
		return "cancelled"
	case j.err != nil, j.result.Get("isError").Bool() && !j.first.Stateless():
		return "failed"
	case j.isDone:
		return "completed"
	case len(j.questions) > 0:
		return "input_required"
	}
	return "working"
}

func (j *job) taskState() rawjson.Value {
	const pollEvery = 200 * time.Millisecond
	unit := ""
	if j.first.Stateless() {
		unit = "Ms"
	}
	var message rawjson.Value
	if j.task.message != "" {
		message = rawjson.String(j.task.message)
	}
	return rawjson.Object(
		rawjson.Field("taskId", rawjson.String(j.id)),
		rawjson.Field("status", rawjson.String(j.status())),
		rawjson.Field("statusMessage", message),
		rawjson.Field("createdAt", rawjson.From(j.task.created.UTC())),
		rawjson.Field("lastUpdatedAt", rawjson.From(j.task.updated.UTC())),
		rawjson.Field("ttl"+unit, rawjson.Int((time.Since(j.task.created)+parkedLife).Milliseconds())),
		rawjson.Field("pollInterval"+unit, rawjson.Int(pollEvery.Milliseconds())))
}

// withTask marks a question or a result as a task's, as the earlier era wants it.
func (j *job) withTask(v rawjson.Value) rawjson.Value {
	if j.task == nil || j.first.Stateless() {
		return v
	}
	return mcp.WithMeta(v, mcp.MetaRelatedTask, rawjson.Object(rawjson.Field("taskId", rawjson.String(j.id))))
}

func (c *conn) answerAboutTask(r *server.Request) {
	if r.Method == mcp.MethodListTasks && !r.Stateless() { // in the other era, clients share a connection
		r.Reply(rawjson.Object(rawjson.Field("tasks", c.taskStates())))
		return
	}
	j := c.parked(r.Params.Get("taskId"))
	if j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
	}
	if j == nil || j.task == nil {
		r.Refuse(jsonrpc.CodeInvalidParams, "there is no such task")
		return
	}
	j.keepFor(parkedLife)
	switch isOver := j.isDone || j.task.isCancelled; {
	case r.Method == mcp.MethodGetTask:
		r.Reply(j.detailedState())
	case r.Method == mcp.MethodTaskResult:
		j.attach(r)
	case r.Method == mcp.MethodUpdateTask:
		j.takeAnswers(r.Params.Get("inputResponses"))
		r.Reply(rawjson.EmptyObject)
	case r.Method != mcp.MethodCancelTask:
		r.Refuse(jsonrpc.CodeMethodNotFound, "a group does not offer "+fault.Excerpt(r.Method, 100))
	case isOver && !r.Stateless():
		r.Refuse(jsonrpc.CodeInvalidParams, "the task has ended")
	default:
		j.task.isCancelled = j.task.isCancelled || !isOver
		j.cancel()
		r.Reply(j.taskState())
	}
}

// detailedState adds what a stateless client gets with a task's state: its questions, result or error.
func (j *job) detailedState() rawjson.Value {
	state := j.taskState()
	if !j.first.Stateless() {
		return state
	}
	if j.isDone {
		j.keepFor(collectedLife)
	}
	switch j.status() {
	case "input_required":
		return state.With("inputRequests", j.inputRequests())
	case "completed":
		return state.With("result", mcp.StatelessResult(j.first.Method, j.result))
	case "failed":
		refusal, ok := errors.AsType[*jsonrpc.Error](j.err)
		if !ok {
			refusal = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: secret.Mask(j.err.Error())}
		}
		return state.With("error", rawjson.From(refusal))
	}
	return state
}

func (c *conn) taskStates() rawjson.Value {
	c.mu.Lock()
	jobs := slices.Collect(maps.Values(c.jobs))
	c.mu.Unlock()
	var states []rawjson.Value
	for _, j := range jobs {
		j.mu.Lock()
		if j.task != nil {
			states = append(states, j.taskState())
		}
		j.mu.Unlock()
	}
	return rawjson.Array(states...)
}
