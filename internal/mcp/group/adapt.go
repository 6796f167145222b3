package group

import (
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// adaptItem returns a member's item as the client gets it. All that needs no change stays as it came.
func (c *conn) adaptItem(revision mcp.Revision, list *mcp.List, item item) rawjson.Value {
	adapted := item.JSON
	if item.offeredAs != item.ID {
		adapted = adapted.With(list.Key, rawjson.String(item.offeredAs))
	}
	if list != mcp.Tools {
		return adapted
	}
	for _, field := range []string{"inputSchema", "outputSchema"} {
		declared := adapted.Get(field)
		if needed := schema.WithoutUnusedDefinitions(declared); needed.Raw() != declared.Raw() && !c.group.isBridge {
			adapted = adapted.With(field, needed)
		}
	}
	// Before the stateless era, a client refuses the whole list for one output that is no object.
	output := item.OutputSchema()
	if output.Exists() && !revision.Stateless() && output.Get("type").Text() != "object" {
		adapted = adapted.With("outputSchema", rawjson.Value{})
	}
	return adapted
}

// adaptResult takes out of a member's result what the client's revision has no place for.
func adaptResult(revision mcp.Revision, method string, result rawjson.Value) rawjson.Value {
	for _, key := range []string{mcp.MetaServerInfo, mcp.MetaRelatedTask} { // they speak of the member
		if meta := result.Get("_meta"); meta.Get(key).Exists() && len(meta.Members()) == 1 {
			result = result.With("_meta", rawjson.Value{})
		} else if meta.Get(key).Exists() {
			result = mcp.WithMeta(result, key, rawjson.Value{})
		}
	}
	if revision.Stateless() {
		return result
	}
	if result.Get("resultType").Text() == "complete" {
		result = result.With("resultType", rawjson.Value{})
	}
	if structured := result.Get("structuredContent"); structured.Exists() && !structured.IsObject() {
		result = result.With("structuredContent", rawjson.Value{})
		if result.Get("content").Len() == 0 {
			result = result.With("content", rawjson.Array(mcp.TextBlock(structured.Raw())))
		}
	}
	switch {
	case revision >= mcp.Revision20250618:
	case method == mcp.MethodCallTool && result.Get("content").IsArray():
		result = result.With("content", mapItems(result.Get("content"), func(block rawjson.Value) rawjson.Value {
			return adaptBlock(revision, block)
		}))
	case method == mcp.MethodGetPrompt && result.Get("messages").IsArray():
		result = result.With("messages", mapItems(result.Get("messages"), func(message rawjson.Value) rawjson.Value {
			return message.With("content", adaptBlock(revision, message.Get("content")))
		}))
	}
	return result
}

func mapItems(array rawjson.Value, change func(rawjson.Value) rawjson.Value) rawjson.Value {
	var items []rawjson.Value
	for item := range array.Items() {
		items = append(items, change(item))
	}
	return rawjson.Array(items...)
}

// adaptBlock puts in words a block that a revision before 2025-06-18 does not have.
func adaptBlock(revision mcp.Revision, block rawjson.Value) rawjson.Value {
	kind := block.Get("type").Text()
	if kind == mcp.ContentLink || kind == mcp.ContentAudio && revision < mcp.Revision20250326 {
		return mcp.TextBlock(mcp.Contents(block)[0].Describe())
	}
	return block
}

// adaptQuestion gives a request to visit a page the id that 2025-11-25 demands, and takes out a member's task.
func adaptQuestion(revision mcp.Revision, params, id rawjson.Value) rawjson.Value {
	if params.Get("_meta", mcp.MetaRelatedTask).Exists() {
		params = mcp.WithMeta(params, mcp.MetaRelatedTask, rawjson.Value{})
	}
	if params.Get("mode").Text() == "url" && !revision.Stateless() {
		params = params.With("elicitationId", params.Get("elicitationId").Or(rawjson.String(id.Text())))
	}
	return params
}
