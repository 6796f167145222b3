package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/suite"
	"mcpry/internal/web/form"
)

var errGone = fault.Usage.Errorf("that is no longer there").WithHint("reload the page")

// act does what a button says, and answers with the address to show next.
func act(w *workspace, response http.ResponseWriter, request *http.Request) error {
	if err := request.ParseForm(); err != nil {
		return err
	}
	at, posted := readAddress(request.URL.Query()), request.PostForm
	var err error
	switch action := request.PathValue("action"); action {
	case "restart":
		w.restart(nil)
	case "answer":
		w.asker.take(posted)
	case "form":
		at, err = w.takeForm(at, posted)
	case "read":
		at = at.OnTab(tabHistory)
		at.Run = w.start(itemKey{tabResources, posted.Get("uri")}, rawjson.Value{}, true)
	default:
		at, err = w.actOnRun(action, at, w.run(number(posted, "run")))
	}
	if err == nil {
		_, _ = response.Write([]byte(at.String()))
	}
	return err
}

// takeForm keeps what has been typed, and runs the item if that was asked for. The form names its item itself,
// since the address may have moved on by the time that it is saved.
func (w *workspace) takeForm(at address, posted url.Values) (address, error) {
	key := itemKey{posted.Get("tab"), posted.Get("item")}
	_, listed := w.current()
	item, isListed := listed.find(key)
	if !isListed {
		return at, errGone
	}
	draft, wanted := w.draft(key), item.schema()
	draft.Take(wanted, posted)
	if !posted.Has("send") {
		if item.list == mcp.Prompts || item.list == mcp.Templates {
			if typed, all := draft.Typing(wanted, posted.Get("typing")); typed != nil {
				w.suggest(key, item, typed, all)
			}
		}
		return at, nil
	}
	arguments, fits := draft.Submit(wanted)
	unchecked := posted.Get("send") == "anyway"
	if fits || unchecked && arguments.IsObject() {
		w.start(key, arguments, unchecked)
		at.Run = 0
	}
	return at, nil
}

func (w *workspace) actOnRun(action string, at address, r *run) (address, error) {
	if r == nil {
		return at, errGone
	}
	key := itemKey{r.Tab, r.Item}
	switch action {
	case "cancel":
		r.cancel()
	case "again":
		at.Run = w.start(key, r.Given, r.Step.Unchecked)
		if at.Tab != tabHistory { // an item shows its latest run
			at.Run = 0
		}
	case "edit":
		_, listed := w.current()
		item, isListed := listed.find(key)
		if !isListed {
			return at, fault.Usage.Errorf("the server does not list %s", r.Item)
		}
		w.draft(key).Fill(item.schema(), r.Given)
		at = at.OnTab(r.Tab).OnItem(r.Item, r.ID)
	default:
		return at, errGone
	}
	return at, nil
}

func (w *workspace) draft(key itemKey) *form.Draft {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.drafts[key] == nil {
		w.drafts[key] = new(form.Draft)
	}
	return w.drafts[key]
}

// showPart sends more of a tree.
func showPart(w *workspace, response http.ResponseWriter, request *http.Request) error {
	at := readPlace(request.URL.Query())
	tree := newTree(w.valueAt(at), at)
	if tree == nil {
		return errGone
	}
	return render(response, "inside", tree)
}

func (w *workspace) valueAt(at place) rawjson.Value {
	switch at.Of {
	case ofRequest:
		return w.traffic.exchange(at.Message).request
	case ofReply:
		return w.traffic.exchange(at.Message).reply
	case ofDefinition:
		_, listed := w.current()
		if item, isListed := listed.find(itemKey{at.Tab, at.Item}); isListed {
			return item.JSON
		}
		return listed.Server.JSON()
	}
	r := w.run(at.Run)
	switch {
	case r == nil:
		return rawjson.Value{}
	case at.Of == ofArguments:
		return r.Given
	case at.Of == ofResult:
		return r.Step.Result
	case at.Of == ofStructured:
		return mcp.ToolResult{JSON: r.Step.Result}.Structured()
	}
	block, _ := r.block(at.Of)
	return valueOfText(block)
}

func (r *run) block(position string) (mcp.Content, bool) {
	i, err := strconv.Atoi(position)
	if contents := r.Step.Contents(); err == nil && 0 <= i && i < len(contents) {
		return contents[i], true
	}
	return mcp.Content{}, false
}

// sendBlock sends a block's bytes, or a whole result.
func sendBlock(w *workspace, response http.ResponseWriter, request *http.Request) error {
	at := readPlace(request.URL.Query())
	r := w.run(at.Run)
	if r == nil {
		return errGone
	}
	block, exists := r.block(at.Of)
	if !exists {
		sendBytes(response, request, []byte(secret.MaskJSON(r.Step.Result).Raw()), "application/json", "result.json")
		return nil
	}
	data, err := block.Bytes()
	if err != nil {
		return err
	}
	_, mediaType := mediumOf(block)
	name := mcp.FileName(block.MIMEType)
	if block.IsText() {
		data, name = []byte(secret.Mask(string(data))), mcp.FileName(cmp.Or(block.MIMEType, "text/plain"))
	}
	sendBytes(response, request, data, mediaType, name)
	return nil
}

// sendTests sends the history, or one run of it, as a test file for the folder that mcpry runs in.
func sendTests(w *workspace, response http.ResponseWriter, request *http.Request) error {
	only := readAddress(request.URL.Query()).Run
	runs := w.history(func(r *run) bool { return r.Outcome != nil && (only == 0 || r.ID == only) })
	s, _ := w.current()
	if len(runs) == 0 {
		return errGone
	}
	var draft suite.Draft
	for _, r := range slices.Backward(runs) {
		draft.Add(r.Step)
	}
	text, _, err := draft.YAML(".", s)
	if err == nil {
		sendBytes(response, request, text, "application/yaml", "server.test.yaml")
	}
	return err
}
