package faulty

import (
	"fmt"
	"slices"
	"strconv"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

const identity, view = `{"name":"faulty","version":"1"}`, "ui://words"

func result(format string, args ...any) string {
	return `{"result":` + fmt.Sprintf(format, args...) + `}`
}

func failure(code int, data string) string {
	return fmt.Sprintf(`{"error":{"code":%d,"message":"refused","data":%s}}`, code, data)
}

// healthyAnswer returns the right answer to a message, and the names that the message goes by.
func (s *Server) healthyAnswer(m *jsonrpc.Message) (answer string, occasions []string) {
	switch {
	case m.IsResponse():
		return nothing, nil
	case m.IsNotification():
		return nothing, []string{"a notification", m.Method}
	}
	if answer, occasion := s.judgeMeta(m.Params.Get("_meta")); answer != "" {
		return answer, []string{occasion}
	}
	answer, occasion := s.serve(m)
	occasions = []string{occasion}
	if m.Method == mcp.MethodCallTool {
		occasions = append(occasions, "every call")
	}
	if m.ID.IsString() {
		occasions = append(occasions, "a string id")
	}
	if s.Stateless && !m.Params.Get("_meta", mcp.MetaClientInfo).Exists() {
		occasions = append(occasions, "a request without clientInfo")
	}
	return answer, occasions
}

func (s *Server) judgeMeta(meta rawjson.Value) (refusal, occasion string) {
	switch revision := meta.Get(mcp.MetaRevision); {
	case !s.Stateless:
	case !meta.Exists():
		return failure(jsonrpc.CodeInvalidParams, "{}"), "a request without _meta"
	case !revision.Exists():
		return failure(jsonrpc.CodeInvalidParams, "{}"), "a request without protocolVersion"
	case !meta.Get(mcp.MetaClientCapabilities).Exists():
		return failure(jsonrpc.CodeInvalidParams, "{}"), "a request without clientCapabilities"
	case revision.Text() != string(mcp.Latest):
		data := fmt.Sprintf(`{"supported":[%q],"requested":%s}`, mcp.Latest, revision.Raw())
		return failure(mcp.CodeUnsupportedRevision, data), "a future revision"
	}
	return "", ""
}

func (s *Server) serve(m *jsonrpc.Message) (answer, occasion string) {
	otherEra := []string{mcp.MethodDiscover, mcp.MethodListen}
	if s.Stateless {
		otherEra = []string{
			mcp.MethodInitialize, mcp.MethodPing, mcp.MethodSetLogLevel, mcp.MethodSubscribe, mcp.MethodUnsubscribe,
		}
	}
	if slices.Contains(otherEra, m.Method) {
		return failure(jsonrpc.CodeMethodNotFound, "{}"), m.Method
	}
	capabilities := s.part("the capabilities", `{"tools":{"listChanged":true},"prompts":{},`+
		`"resources":{"subscribe":true},"logging":{},"completions":{}}`).Raw()
	switch name := mcp.Subject(m.Method, m.Params); m.Method {
	case mcp.MethodInitialize:
		answer = result(`{"protocolVersion":%s,"capabilities":%s,"serverInfo":%s}`,
			s.agreedRevision(m), capabilities, identity)
	case mcp.MethodDiscover:
		answer = result(`{"supportedVersions":%s,"capabilities":%s,"_meta":{%q:%s}}`,
			s.part("the supported revisions", `["2026-07-28"]`).Raw(), capabilities, mcp.MetaServerInfo, identity)
	case mcp.MethodPing, mcp.MethodSetLogLevel, mcp.MethodSubscribe, mcp.MethodUnsubscribe:
		answer = result("{}")
	case mcp.MethodListen:
		answer = fmt.Sprintf(`{"method":%q,"params":{"notifications":%s,"_meta":{%q:%s}}}`,
			mcp.NotifyListening, m.Params.Get("notifications").Raw(), mcp.MetaSubscriptionID, m.ID.Raw())
	case mcp.MethodComplete:
		answer = result(`{"completion":{"values":[]}}`)
	case mcp.MethodListTools:
		answer = result(`{"tools":%s}`, rawjson.Array(s.tools()...).Raw())
	case mcp.MethodListPrompts:
		answer = result(`{"prompts":[{"name":"greet","description":"Greet."}]}`)
	case mcp.MethodListResources:
		answer = result(`{"resources":[{"name":"note","uri":"note://one"}]}`)
	case mcp.MethodListTemplates:
		answer = result(`{"resourceTemplates":[]}`)
	case mcp.MethodGetPrompt:
		if name != "greet" {
			return failure(jsonrpc.CodeInvalidParams, "{}"), "an unknown prompt"
		}
		answer = result(`{"messages":[{"role":"user","content":{"type":"text","text":"Hello."}}]}`)
	case mcp.MethodReadResource:
		if mediaType, isView := s.given("the view"); isView && name == view {
			return result(`{"contents":[{"uri":%q,"mimeType":%q,"text":"<p>"}]}`, view, mediaType), ""
		}
		if name != "note://one" {
			return failure(jsonrpc.CodeInvalidParams, fmt.Sprintf(`{"uri":%q}`, name)), "an unknown resource"
		}
		answer = result(`{"contents":[{"uri":"note://one","text":"A note."}]}`)
	case mcp.MethodCallTool:
		return s.call(name, m.Params.Get("arguments"))
	default:
		return failure(jsonrpc.CodeMethodNotFound, "{}"), "an unknown method"
	}
	return answer, m.Method
}

func (s *Server) agreedRevision(initialize *jsonrpc.Message) string {
	switch answer, ok := s.given("the revision"); {
	case answer == "(the client's)":
		return initialize.Params.Get("protocolVersion").Raw()
	case ok:
		return answer
	}
	return strconv.Quote(string(s.revision()))
}

func (s *Server) lookup() rawjson.Value {
	input := s.part("the inputSchema", `{"type":"object","required":["word"],"additionalProperties":false,
		"properties":{"word":{"type":"string","description":"A word","x-mcp-header":"Word"}}}`)
	name, parameter := "p", s.part("a parameter", `{"type":"string"}`)
	if answer, ok := s.given("a parameter's name"); ok {
		name = answer
	}
	if parameter.IsObject() {
		parameter = overlay(rawjson.MustParse(`{"description":"Another"}`), parameter)
	}
	if s.On == "a parameter" || s.On == "a parameter's name" {
		// A parameter may refer to the word, which then cannot be a header.
		word := rawjson.MustParse(`{"word":{"type":"string","description":"A word"}}`)
		input = input.With("properties", word.With(name, parameter))
	}
	tool := rawjson.MustParse(`{"name":"lookup","description":"Look a word up.",
		"outputSchema":{"type":"object","properties":{"found":{"type":"boolean"}},"required":["found"]}}`)
	if s.On == "the view" {
		tool = tool.With("_meta", rawjson.MustParse(`{"ui":{"resourceUri":"`+view+`"}}`))
	}
	return overlay(tool.With("inputSchema", input), s.part("a tool", "{}")).Compact()
}

func (s *Server) tools() []rawjson.Value {
	tools := []rawjson.Value{s.lookup()}
	if _, ok := s.given("a second tool"); ok {
		tools = append(tools, overlay(tools[0], s.part("a second tool", "{}")))
	}
	count := s.part("the number of tools", "1").Int()
	order, ordered := s.given("the order of tools")
	if ordered {
		count = 2
	}
	for i := int64(1); i < count; i++ {
		tools = append(tools, tools[0].With("name", rawjson.String(fmt.Sprint("lookup", i))))
	}
	if order == "(changing)" && s.listings.Add(1)%2 == 0 {
		slices.Reverse(tools)
	}
	return tools
}

func (s *Server) call(name string, arguments rawjson.Value) (answer, occasion string) {
	tool := s.lookup()
	if name != tool.Get("name").Text() {
		return failure(jsonrpc.CodeInvalidParams, "{}"), "an unknown tool"
	}
	refusal := result(`{"content":[],"isError":true}`)
	success := result(`{"content":[],"structuredContent":{"found":true}}`)
	switch word := arguments.Get("word"); {
	case word.IsString() && arguments.Len() > 1 && s.On != "a parameter":
		return refusal, "a call with an undeclared field"
	case schema.New(tool.Get("inputSchema")).CheckArguments(arguments) != nil:
		return refusal, "a call with invalid input"
	case word.Text() == "":
		return success, "a call with an empty text"
	case len(word.Text()) > 100:
		return success, "a call with a long text"
	}
	return success, mcp.MethodCallTool
}
