package check

import (
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

// grammar is the shape of all that a server may send under one revision.
type grammar struct {
	revision      mcp.Revision
	results       map[string]shape // by the request's method
	anyResult     shape
	inputRequired shape
	params        map[string]shape // of a notification or a question, by method
	items         map[*mcp.List]shape
}

func newGrammar(revision mcp.Revision) *grammar {
	g := &grammar{revision: revision}
	g.defineItems()
	g.defineResults()
	g.defineParams()
	return g
}

// since returns fields that a revision introduced. Before it they are unknown, and so allowed.
func (g *grammar) since(revision mcp.Revision, introduced fields) fields {
	if g.revision < revision {
		return nil
	}
	return introduced
}

func (g *grammar) named() fields {
	icon := object(fields{{"src", anyURI()}, {"mimeType?", anyText()},
		{"sizes?", arrayOf(anyText())}, {"theme?", oneOf("light", "dark")}})
	return slices.Concat(fields{{"name", anyText()}},
		g.since(firstStructured, fields{{"title?", anyText()}, {"_meta?", anyObject()}}),
		g.since(firstDialect, fields{{"icons?", arrayOf(icon)}}))
}

func role() shape { return oneOf("user", "assistant") }

func (g *grammar) annotated() fields {
	priority := plain("a number from 0 to 1", func(v rawjson.Value) bool {
		return isNumber(v) && 0 <= v.Float() && v.Float() <= 1
	})
	return fields{{"annotations?", object(fields{{"audience?", arrayOf(role())}, {"priority?", priority}},
		g.since(firstStructured, fields{{"lastModified?", anyText()}}))}}
}

func (g *grammar) defineItems() {
	described := fields{{"description?", anyText()}}
	typed := fields{{"mimeType?", anyText()}}
	objectSchema := object(fields{{"type", oneOf("object")}})
	output := objectSchema
	if g.revision.Stateless() {
		output = anyObject()
	}
	hints := object(fields{{"title?", anyText()},
		{"readOnlyHint?", anyBool()}, {"destructiveHint?", anyBool()},
		{"idempotentHint?", anyBool()}, {"openWorldHint?", anyBool()}})
	var execution fields
	if g.revision == mcp.Revision20251125 {
		execution = fields{{"execution?", object(fields{{"taskSupport?", oneOf("forbidden", "optional", "required")}})}}
	}
	argument := object(fields{{"name", anyText()}, {"required?", anyBool()}}, described)
	g.items = map[*mcp.List]shape{
		mcp.Tools: object(g.named(), described, fields{{"inputSchema", objectSchema}}, execution,
			g.since(firstStreamable, fields{{"annotations?", hints}}),
			g.since(firstStructured, fields{{"outputSchema?", output}})),
		mcp.Prompts: object(g.named(), described, fields{{"arguments?", arrayOf(argument)}}),
		mcp.Resources: object(g.named(), described, typed, g.annotated(),
			fields{{"uri", anyURI()}, {"size?", anyNumber()}}),
		mcp.Templates: object(g.named(), described, typed, g.annotated(), fields{{"uriTemplate", anyTemplate()}}),
	}
}

func resourceContents() shape {
	common := fields{{"uri", anyURI()}, {"mimeType?", anyText()}}
	text := object(common, fields{{"text", anyText()}})
	binary := object(common, fields{{"blob", anyBase64()}})
	return func(v rawjson.Value) []flaw {
		v = v.Indexed()
		if v.Get("blob").Exists() && !v.Get("text").IsString() {
			return binary(v)
		}
		return text(v)
	}
}

func (g *grammar) contentBlock() shape {
	media := object(g.annotated(), fields{{"data", anyBase64()}, {"mimeType", anyText()}})
	blocks := fields{
		{mcp.ContentText, object(g.annotated(), fields{{"text", anyText()}})},
		{mcp.ContentImage, media},
		{mcp.ContentResource, object(g.annotated(), fields{{"resource", resourceContents()}})},
	}
	blocks = append(blocks, g.since(firstStreamable, fields{{mcp.ContentAudio, media}})...)
	blocks = append(blocks, g.since(firstStructured, fields{{mcp.ContentLink, g.items[mcp.Resources]}})...)
	return tagged("type", blocks)
}

func (g *grammar) capabilities() shape {
	changes := fields{{"listChanged?", anyBool()}}
	return object(fields{{"experimental?", mapOf(anyObject())}, {"logging?", anyObject()},
		{"tools?", object(changes)}, {"prompts?", object(changes)},
		{"resources?", object(changes, fields{{"subscribe?", anyBool()}})}},
		g.since(firstStreamable, fields{{"completions?", anyObject()}}),
		g.since(mcp.Latest, fields{{"extensions?", mapOf(anyObject())}}))
}

func (g *grammar) defineResults() {
	identity := object(g.named(), fields{{"version", anyText()}})
	common := append(fields{{"_meta?", object(g.since(mcp.Latest, fields{{mcp.MetaServerInfo + "?", identity}}))}},
		g.since(mcp.Latest, fields{{"resultType", oneOf("complete")}})...)
	cached := g.since(mcp.Latest, fields{{"ttlMs", anyCount()}, {"cacheScope", oneOf("public", "private")}})
	greeting := fields{{"capabilities", g.capabilities()}, {"instructions?", anyText()}}
	var structured fields
	if !g.revision.Stateless() {
		structured = g.since(firstStructured, fields{{"structuredContent?", anyObject()}})
	}
	const mostCompletions = 100
	values := plain("an array of at most 100 strings", func(v rawjson.Value) bool {
		return arrayOf(anyText())(v) == nil && v.Len() <= mostCompletions
	})
	message := object(fields{{"role", role()}, {"content", g.contentBlock()}})

	g.anyResult = object(common)
	g.results = map[string]shape{
		mcp.MethodInitialize: object(common, greeting,
			fields{{"protocolVersion", anyText()}, {"serverInfo", identity}}),
		mcp.MethodDiscover: object(common, greeting, cached, fields{{"supportedVersions", arrayOf(anyText())}}),
		mcp.MethodCallTool: object(common, structured,
			fields{{"content", arrayOf(g.contentBlock())}, {"isError?", anyBool()}}),
		mcp.MethodReadResource: object(common, cached, fields{{"contents", arrayOf(resourceContents())}}),
		mcp.MethodGetPrompt:    object(common, fields{{"description?", anyText()}, {"messages", arrayOf(message)}}),
		mcp.MethodComplete: object(common, fields{{"completion", object(fields{
			{"values", values}, {"total?", anyNumber()}, {"hasMore?", anyBool()}})}}),
	}
	for _, list := range mcp.Lists { // an item is judged apart, under its own name
		g.results[list.Method] = object(common, cached, fields{{list.Field, anyArray()}, {"nextCursor?", anyText()}})
	}
}

func (g *grammar) defineParams() {
	primitive := object(fields{{"type", oneOf("string", "number", "integer", "boolean", "array")}})
	form := object(fields{{"message", anyText()},
		{"requestedSchema", object(fields{{"type", oneOf("object")}, {"properties", mapOf(primitive)}})}})
	page := object(fields{{"message", anyText()}, {"url", anyURI()}})
	elicit := func(v rawjson.Value) []flaw {
		if v.Get("mode").Text() == "url" {
			return page(v)
		}
		return form(v)
	}
	sample := object(fields{
		{"messages", arrayOf(object(fields{{"role", role()}, {"content", anyValue()}}))},
		{"maxTokens", anyNumber()}})
	g.params = map[string]shape{
		mcp.NotifyProgress: object(fields{{mcp.MetaProgressToken, anyID()}, {"progress", anyNumber()},
			{"total?", anyNumber()}, {"message?", anyText()}}),
		mcp.NotifyLog: object(fields{{"level", oneOf(mcp.LogLevels...)},
			{"logger?", anyText()}, {"data", anyValue()}}),
		mcp.NotifyResourceUpdated: object(fields{{"uri", anyURI()}}),
		mcp.NotifyListening:       object(fields{{"notifications", anyObject()}}),
		mcp.MethodElicit:          elicit,
		mcp.MethodSample:          sample,
	}
	question := tagged("method", fields{{mcp.MethodElicit, object(fields{{"params", elicit}})},
		{mcp.MethodSample, object(fields{{"params", sample}})}, {mcp.MethodListRoots, anyObject()}})
	asking := object(fields{{"inputRequests", mapOf(question)}, {"requestState?", anyText()}})
	waiting := object(fields{{"requestState", anyText()}})
	g.inputRequired = func(v rawjson.Value) []flaw {
		if v.Get("requestState").Exists() && !v.Get("inputRequests").Exists() {
			return waiting(v)
		}
		return asking(v)
	}
}

// result returns the shape that the result of a request must have, or nil
// where an extension decides that.
func (g *grammar) result(method string, params, result rawjson.Value) shape {
	kind := result.Get("resultType").Text()
	mayAsk := method == mcp.MethodCallTool || method == mcp.MethodGetPrompt || method == mcp.MethodReadResource
	switch {
	case g.revision.Stateless() && kind == "input_required" && mayAsk:
		return g.inputRequired
	case method == mcp.MethodCallTool && (kind == "task" || params.Get("task").Exists()):
		return nil
	case g.results[method] != nil:
		return g.results[method]
	}
	return g.anyResult
}
