package web

import (
	"bytes"
	"cmp"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

const (
	shownBlocks  = 50             // of a result; the rest are in its JSON
	blocksAtOnce = 2 * textAtOnce // past this many bytes, the text of a block is sent when it is asked for
)

// problem is an error, as the page shows it.
type problem struct {
	Message, Details, Hint string
}

func problemOf(err error) *problem {
	if err == nil {
		return nil
	}
	details, hint := fault.Explain(err)
	return &problem{err.Error(), strings.Join(details, "\n"), hint}
}

// outcome is what a step gave, laid out once when it ends.
type outcome struct {
	Problem    *problem
	Breach     *problem
	Blocks     []block
	Omitted    int // blocks
	Structured *node
	Size       int
}

// block is one piece of content.
type block struct {
	Role    string // in a prompt
	Caption string
	Tree    *node  // of text, which may be JSON
	Medium  string // image or audio, if the browser can show it
	Bytes   string // a link to them
	URI     string // of a link to a resource
}

func newOutcome(step session.Step, at address) *outcome {
	o := &outcome{Problem: problemOf(step.Failure()), Breach: problemOf(step.Judge()), Size: len(step.Result.Raw())}
	o.Structured = newTree(mcp.ToolResult{JSON: step.Result}.Unrepeated(), place{address: at, Of: ofStructured})
	contents := step.Contents()
	o.Omitted = max(len(contents)-shownBlocks, 0)
	sent := 0
	for i, c := range contents[:len(contents)-o.Omitted] {
		where, size := place{address: at, Of: strconv.Itoa(i)}, len(c.JSON.Raw())
		b := newBlock(c, where)
		if b.Tree != nil {
			sent += min(size, textAtOnce)
			if sent > blocksAtOnce {
				b.Tree = &node{More: where.link("part"), Left: display.Size(size)}
			}
		}
		o.Blocks = append(o.Blocks, b)
	}
	first := 0
	for _, message := range mcp.Messages(step.Result) {
		if first < len(o.Blocks) {
			o.Blocks[first].Role = message.Role
		}
		first += len(message.Content)
	}
	return o
}

func newBlock(c mcp.Content, at place) block {
	var b block
	switch {
	case c.IsText():
		b.Tree = newTree(valueOfText(c), at)
		b.Caption = strings.TrimSpace(c.URI + " " + c.MIMEType)
		if c.URI != "" || b.Tree.More != "" {
			b.Bytes = at.link("bytes")
		}
	case c.IsBinary():
		b.Caption = strings.TrimSpace(c.URI + " " + cmp.Or(c.MIMEType, "unknown type") + ", " + display.Size(c.Size()))
		b.Bytes = at.link("bytes")
		b.Medium, _ = mediumOf(c)
	case c.Type == mcp.ContentLink:
		b.URI = c.URI
		b.Caption = strings.TrimSpace(c.JSON.Get("name").Text() + " " + c.JSON.Get("description").Text())
	default:
		b.Tree = newTree(c.JSON, at)
	}
	return b
}

// valueOfText returns the object or array that a block's text spells, or else the text. A block that has no text
// stands for itself.
func valueOfText(c mcp.Content) rawjson.Value {
	if !c.IsText() {
		return c.JSON
	}
	if v, err := rawjson.Parse(c.Text.Text()); err == nil && (v.IsObject() || v.IsArray()) {
		return v
	}
	return c.Text
}

// mediumOf returns "image" or "audio" with the media type, for content that is one of those.
func mediumOf(c mcp.Content) (medium, mediaType string) {
	mediaType, _, _ = mime.ParseMediaType(c.MIMEType)
	medium, _, _ = strings.Cut(mediaType, "/")
	if medium != "image" && medium != "audio" {
		return "", "application/octet-stream"
	}
	return medium, mediaType
}

// sendBytes sends what a server made in such a way that a browser never runs it as a page of ours.
func sendBytes(w http.ResponseWriter, r *http.Request, data []byte, mediaType, name string) {
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data)) // without ranges, audio cannot be wound
}
