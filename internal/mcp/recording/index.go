package recording

import (
	"errors"
	"io"
	"slices"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// answer is one recorded request and all that the server sent for it. Only their places are held,
// so a recording far larger than memory can be played.
type answer struct {
	request   span
	script    []span // ends with the reply, if there was one
	run       int32  // its connection, counted from the start of the file
	stateless bool
	asks      bool // it has a question, which only a client of its own era understands
}

// index finds the answers to a request.
type index struct {
	reader   *Reader
	answers  map[requestKey][]*answer
	byMethod map[string][]span // a request for each key
	masked   map[string][]span // those of byMethod in which a secret is masked
	catalogs map[*mcp.List]*catalog
}

func buildIndex(r *Reader) (*index, error) {
	x := &index{reader: r, answers: map[requestKey][]*answer{},
		byMethod: map[string][]span{}, masked: map[string][]span{}}
	x.catalogs = map[*mcp.List]*catalog{
		mcp.Tools:   newCatalog(r, mcp.Tools, mcp.MethodCallTool),
		mcp.Prompts: newCatalog(r, mcp.Prompts, mcp.MethodGetPrompt),
	}
	runs := map[string]*run{}
	for {
		entry, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return x, nil
		case err != nil:
			return nil, err
		case entry.Message == nil:
			continue
		}
		current := runs[entry.Connection]
		if current == nil {
			current = &run{index: x, number: int32(len(runs))}
			runs[strings.Clone(entry.Connection)] = current
		}
		if entry.Kind == wire.Received {
			current.addReceived(entry)
		} else if entry.Message.IsRequest() {
			current.addRequest(entry)
		}
	}
}

// newest returns the answers that the newest run with a request gave to it, in order. A question is put
// differently in each era, so for an answer that has one, the client's own era comes first.
func (x *index) newest(key requestKey, stateless bool) []*answer {
	chosen := ofNewestRun(x.answers[key])
	if slices.ContainsFunc(chosen, func(a *answer) bool { return a.asks && a.stateless != stateless }) {
		isForeign := func(a *answer) bool { return a.stateless != stateless }
		if native := slices.DeleteFunc(slices.Clone(x.answers[key]), isForeign); len(native) > 0 {
			return ofNewestRun(native)
		}
	}
	return chosen
}

func ofNewestRun(answers []*answer) []*answer {
	var newest int32
	for _, a := range answers {
		newest = max(newest, a.run)
	}
	return slices.DeleteFunc(slices.Clone(answers), func(a *answer) bool { return a.run != newest })
}

// run is one recorded connection, while it is being read.
type run struct {
	index         *index
	number        int32
	byID, byToken jsonrpc.Pending[*openRequest]
	newest        *openRequest
}

// openRequest is a request whose reply has not been read yet.
type openRequest struct {
	*answer
	*jsonrpc.Message
	masked bool
}

func (r *run) addRequest(entry Entry) {
	m := entry.Message
	a := &answer{request: entry.at, run: r.number, stateless: mcp.RevisionOf(m.Params) != ""}
	request := &openRequest{a, m, entry.JSON.Get("masked").Bool()}
	r.byID.Add(m.ID, request)
	r.byToken.Add(mcp.ProgressToken(m.Params), request)
	if m.Method == mcp.MethodListen { // it may never be answered
		r.index.add(request)
	} else {
		r.newest = request
	}
}

func (r *run) addReceived(entry Entry) {
	m := entry.Message
	request := r.causeOf(m)
	if request == nil {
		return
	}
	request.script = append(request.script, entry.at)
	request.asks = request.asks || m.IsRequest() || m.Result.Get("resultType").Text() == "input_required"
	if !m.IsResponse() {
		return
	}
	r.byID.Take(request.ID)
	r.byToken.Take(mcp.ProgressToken(request.Params))
	if r.newest == request {
		r.newest = nil
	}
	if request.Method != mcp.MethodListen {
		r.index.add(request)
	}
	for _, c := range r.index.catalogs {
		c.note(r.number, request.Message, entry)
	}
}

func (r *run) causeOf(m *jsonrpc.Message) *openRequest {
	var id rawjson.Value
	table := &r.byID
	switch subscription := m.Params.Get("_meta", mcp.MetaSubscriptionID); {
	case m.IsResponse() && m.ID.IsSet():
		id = m.ID
	case m.Method == mcp.NotifyProgress:
		table, id = &r.byToken, m.Params.Get(mcp.MetaProgressToken)
	case subscription.Exists():
		id = subscription
	case m.Method == mcp.MethodPing, m.Method == mcp.MethodListRoots, m.Method == mcp.NotifyCancelled:
		return nil // housekeeping of the live connection
	default:
		return r.newest
	}
	request, _ := table.Get(id)
	return request
}

func (x *index) add(request *openRequest) {
	key := keyOf(request.Message)
	if x.answers[key] == nil {
		method := strings.Clone(request.Method)
		x.byMethod[method] = append(x.byMethod[method], request.request)
		if request.masked {
			x.masked[method] = append(x.masked[method], request.request)
		}
	}
	x.answers[key] = append(x.answers[key], request.answer)
}
