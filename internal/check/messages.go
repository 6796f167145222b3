package check

import (
	"math"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// noProgress is below any first report.
const noProgress = -math.MaxFloat64

func reportFlaws(report reporter, subject string, flaws []flaw) {
	for _, f := range flaws {
		report(subject+f.path, "%s", f.problem)
	}
}

func (t *transcript) judgeResult(request *jsonrpc.Message, result rawjson.Value, subject string) {
	if fits := t.grammar.result(request.Method, request.Params, result); fits != nil {
		reportFlaws(t.found.reporter(malformedResult), subject+": result", fits(result))
	}
	if t.grammar.revision.Stateless() {
		for _, question := range result.Get("inputRequests").Members() {
			t.judgeQuestion(question.Value.Get("method").Text())
		}
	}
}

func (t *transcript) judgeError(body rawjson.Value, subject string) {
	expected := fields{{"code", plain("an integer", isInteger)}, {"message", anyText()}}
	if code := body.Get("code").Int(); t.grammar.revision.Stateless() {
		const firstReserved, lastReserved = -32020, -32099
		switch {
		case code == mcp.CodeMissingCapability:
			expected = append(expected, field{"data", object(fields{{"requiredCapabilities", mapOf(anyObject())}})})
		case mcp.IsStatelessCode(code):
		case code == mcp.CodeResourceNotFound, lastReserved <= code && code <= firstReserved:
			t.found.report(reservedCode, subject, "is answered with error %d", code)
		}
	}
	reportFlaws(t.found.reporter(malformedEnvelope), "a response: error", object(expected)(body))
}

// judgeInitiative judges a request or a notification from the server.
func (t *transcript) judgeInitiative(m *jsonrpc.Message) {
	if t.grammar == nil {
		return
	}
	subject := brief(m.Method)
	stateless := t.grammar.revision.Stateless()
	if fits := t.grammar.params[m.Method]; fits != nil {
		reportFlaws(t.found.reporter(malformedParams), subject+": params", fits(m.Params))
	}
	switch {
	case m.IsRequest() && stateless:
		t.found.report(unaskedMessage, subject, "is a request, which a stateless server must not send")
	case m.IsRequest():
		t.judgeQuestion(m.Method)
	case m.Method == mcp.NotifyProgress:
		t.judgeProgress(m.Params)
	case m.Method == mcp.NotifyLog && !t.serverCapabilities.Get("logging").IsSet():
		t.found.report(undeclaredCapability, subject, "is sent, but the server does not declare logging")
	case m.Method == mcp.NotifyLog && stateless:
		t.found.report(unaskedMessage, subject, "is sent though no request set a log level")
	case stateless:
		t.judgeSubscribed(m)
	}
}

func (t *transcript) judgeQuestion(method string) {
	capability, _, _ := strings.Cut(method, "/")
	isQuestion := method == mcp.MethodElicit || method == mcp.MethodSample || method == mcp.MethodListRoots
	if isQuestion && !t.clientCapabilities.Get(capability).Exists() {
		t.found.report(undeclaredCapability, method, "is asked of a client that does not declare %s", capability)
	}
}

func (t *transcript) judgeProgress(params rawjson.Value) {
	token, done := params.Get(mcp.MetaProgressToken), params.Get("progress")
	last, given := t.progress[jsonrpc.KeyOf(token)]
	switch {
	case !token.Exists() || !isNumber(done): // malformed, and reported as that
	case !given:
		t.found.report(badProgress, mcp.NotifyProgress, "has the token %s, which no request gave", show(token))
	case done.Float() <= last:
		t.found.report(badProgress, mcp.NotifyProgress, "goes from %v to %v, but it must increase", last, done.Float())
	default:
		t.progress[jsonrpc.KeyOf(token)] = done.Float()
	}
}

// judgeSubscribed holds a stateless server's notification to its subscription.
func (t *transcript) judgeSubscribed(m *jsonrpc.Message) {
	flag := map[string]string{
		mcp.NotifyToolsChanged: "toolsListChanged", mcp.NotifyPromptsChanged: "promptsListChanged",
		mcp.NotifyResourcesChanged: "resourcesListChanged", mcp.NotifyResourceUpdated: "resourceSubscriptions",
	}[m.Method]
	if flag == "" && m.Method != mcp.NotifyListening {
		return
	}
	id := m.Params.Get("_meta", mcp.MetaSubscriptionID)
	filter, acknowledged := t.listening[jsonrpc.KeyOf(id)]
	request, isOpen := t.pending.Get(id)
	wasOpened := isOpen && request.Method == mcp.MethodListen && request.ID.Kind() == id.Kind()
	report := t.found.reporter(badSubscription)
	switch {
	case !id.Exists():
		report(m.Method, "has no _meta[%q]", mcp.MetaSubscriptionID)
	case !acknowledged && !wasOpened:
		report(m.Method, "names the subscription %s, which nobody opened", show(id))
	case flag == "" && !acknowledged:
		t.listening[jsonrpc.KeyOf(id)] = request.Params.Get("notifications")
	case !acknowledged:
		report(m.Method, "comes before %s", mcp.NotifyListening)
	case flag != "" && !filter.Get(flag).Exists():
		report(m.Method, "is sent to a subscription that did not ask for it")
	}
}
