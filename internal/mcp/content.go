package mcp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"iter"
	"slices"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/rawjson"
)

// The types of content block.
const (
	ContentText     = "text"
	ContentImage    = "image"
	ContentAudio    = "audio"
	ContentResource = "resource"
	ContentLink     = "resource_link"
)

// Content is a block of a tool's result or of a message, or the contents of a
// resource. Its Text and Data stay encoded until someone needs them.
type Content struct {
	Type     string
	URI      string
	MIMEType string
	Text     rawjson.Value // set in text blocks and text resources
	Data     rawjson.Value // base64; set in images, audio and binary resources
	JSON     rawjson.Value
}

// Contents reads a list of blocks, a lone block, or the bare string that some
// servers send in their place.
func Contents(v rawjson.Value) []Content { return slices.Collect(blocks(v)) }

func blocks(v rawjson.Value) iter.Seq[Content] {
	return func(yield func(Content) bool) {
		if v.IsSet() && !v.IsArray() {
			yield(block(v))
		}
		for item := range v.Items() {
			if !yield(block(item)) {
				return
			}
		}
	}
}

func block(v rawjson.Value) Content {
	if v.IsString() {
		return Content{Type: ContentText, Text: v, JSON: v}
	}
	v = v.Indexed()
	c := Content{Type: v.Get("type").Text(), URI: v.Get("uri").Text(), MIMEType: v.Get("mimeType").Text(), JSON: v}
	switch c.Type {
	case ContentResource:
		c = resourceContents(v.Get("resource"))
		c.JSON = v
	case ContentImage, ContentAudio:
		c.Data = v.Get("data")
	case ContentText, "":
		c.Text = v.Get("text")
		if c.Text.Exists() {
			c.Type = ContentText
		}
	}
	return c
}

func resourceContents(v rawjson.Value) Content {
	v = v.Indexed()
	return Content{Type: ContentResource, URI: v.Get("uri").Text(), MIMEType: v.Get("mimeType").Text(),
		Text: v.Get("text"), Data: v.Get("blob"), JSON: v}
}

// IsText reports whether the content has text.
func (c Content) IsText() bool { return c.Text.IsSet() }

// IsBinary reports whether the content has bytes and no text.
func (c Content) IsBinary() bool { return c.Data.IsSet() && !c.IsText() }

// Bytes returns the text, or the decoded data.
func (c Content) Bytes() ([]byte, error) {
	if c.IsText() {
		return []byte(c.Text.Text()), nil
	}
	data, err := base64.RawStdEncoding.DecodeString(c.unpadded())
	if err != nil {
		return nil, fmt.Errorf("the server's %s data is not base64: %w", c.Type, err)
	}
	return data, nil
}

// Size returns the number of bytes that binary content decodes to.
func (c Content) Size() int {
	encoded := c.unpadded()
	lineBreaks := strings.Count(encoded, "\n") + strings.Count(encoded, "\r")
	return base64.RawStdEncoding.DecodedLen(len(encoded) - lineBreaks)
}

func (c Content) unpadded() string { return strings.TrimRight(c.Data.Text(), "=\r\n") }

// ToolResult is the result of tools/call.
type ToolResult struct{ JSON rawjson.Value }

// Content returns the blocks.
func (r ToolResult) Content() []Content { return Contents(r.JSON.Get("content")) }

// Blocks yields the blocks without holding them all.
func (r ToolResult) Blocks() iter.Seq[Content] { return blocks(r.JSON.Get("content")) }

// Structured returns the structured content.
func (r ToolResult) Structured() rawjson.Value { return r.JSON.Get("structuredContent") }

// IsError reports whether the tool says that it failed.
func (r ToolResult) IsError() bool { return r.JSON.Get("isError").Bool() }

// Unrepeated returns the structured content, unless the text blocks say the
// same. Python servers wrap a plain return value as {"result": value} and
// repeat just the value, a list as one block an item.
func (r ToolResult) Unrepeated() rawjson.Value {
	structured := r.Structured().Indexed()
	if !structured.IsSet() {
		return rawjson.Value{}
	}
	var wrapped rawjson.Value
	if members := structured.Members(); len(members) == 1 {
		wrapped = members[0].Value
	}
	nextItem, stop := iter.Pull(wrapped.Items()) // a long list is read only as far as the blocks repeat it
	defer stop()
	hasText, saysItems := false, true
	for c := range r.Blocks() {
		if c.Type != ContentText {
			continue
		}
		if c.says(structured) || wrapped.Exists() && c.says(wrapped) {
			return rawjson.Value{}
		}
		hasText = true
		if saysItems {
			item, isLeft := nextItem()
			saysItems = isLeft && c.says(item)
		}
	}
	if hasText && saysItems {
		if _, isLeft := nextItem(); !isLeft {
			return rawjson.Value{}
		}
	}
	return structured
}

func (c Content) says(v rawjson.Value) bool {
	if v.IsString() && c.Text.Equal(v) {
		return true
	}
	text := c.Text.Text()
	if text == v.Raw() {
		return true
	}
	parsed, err := rawjson.Parse(text)
	return err == nil && parsed.Kind() == v.Kind() && parsed.Equal(v)
}

// ResourceResult is the result of resources/read.
type ResourceResult struct{ JSON rawjson.Value }

// Contents returns the resource's parts.
func (r ResourceResult) Contents() []Content {
	list := r.JSON.Get("contents")
	if list.IsObject() {
		return []Content{resourceContents(list)}
	}
	var contents []Content
	for item := range list.Items() {
		contents = append(contents, resourceContents(item))
	}
	return contents
}

// Message is one turn of a prompt or of a sampling request.
type Message struct {
	Role    string
	Content []Content
}

// Messages reads the "messages" of a prompts/get result or a sampling request.
func Messages(v rawjson.Value) []Message {
	var messages []Message
	for item := range v.Get("messages").Items() {
		messages = append(messages, Message{item.Get("role").Text(), Contents(item.Get("content"))})
	}
	return messages
}

// Progress is a report on a running request.
type Progress struct {
	Done, Total float64 // Total is 0 when unknown
	Message     string
	JSON        rawjson.Value // the notification's params; absent for the state of a task that was polled
}

// TextBlock returns a block of text.
func TextBlock(text string) rawjson.Value {
	return rawjson.Object(
		rawjson.Field("type", rawjson.String(ContentText)),
		rawjson.Field("text", rawjson.String(text)),
	)
}

// Describe returns content as text: its own, or a note on what it is.
func (c Content) Describe() string {
	switch {
	case c.IsText():
		return c.Text.Text()
	case c.IsBinary():
		return note(c.Type, c.URI, cmp.Or(c.MIMEType, "unknown type")+",", display.Size(c.Size()))
	case c.Type == ContentLink:
		return note("link", c.URI, c.JSON.Get("name").Text(), c.MIMEType, c.JSON.Get("description").Text())
	}
	return note(cmp.Or(c.Type, "unknown"), "content") + " " + c.JSON.OneLine()
}

func note(words ...string) string {
	return "[" + strings.Join(strings.Fields(strings.Join(words, " ")), " ") + "]"
}

// Heading names a resource above its text.
func (c Content) Heading() string { return note(c.Type, c.URI, c.MIMEType) }

// SamplingMessages reads all that a sampling request would tell a model: any system prompt, and then the messages.
func SamplingMessages(params rawjson.Value) []Message {
	if system := params.Get("systemPrompt"); system.IsSet() {
		return append([]Message{{"system", Contents(system)}}, Messages(params)...)
	}
	return Messages(params)
}
