package agent

import (
	"bytes"
	"encoding/base64"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpry/internal/agent/llm"
	"mcpry/internal/mcp"
	"mcpry/internal/sys/textfile"
)

// maxMediaSize keeps a file under Anthropic's 5 MB once it is in base64.
const maxMediaSize = 3_750_000

// toParts turns a server's content into what a model can be given. Media that no
// API takes, such as audio, becomes a note on what it is.
func toParts(contents []mcp.Content) []llm.Part {
	var parts []llm.Part
	for _, c := range contents {
		if media, ok := mediaPart(c); ok {
			parts = append(parts, media)
			continue
		}
		text, isText := textOf(c)
		if !isText {
			text = c.Describe()
		} else if c.URI != "" {
			text = "[resource " + c.URI + "]\n" + text
		}
		if strings.TrimSpace(text) != "" {
			parts = append(parts, llm.Part{Text: text})
		}
	}
	return parts
}

// textOf returns the text of a block, even if it came in base64, as files and SVG images do.
func textOf(c mcp.Content) (_ string, isText bool) {
	if !c.IsBinary() {
		return c.Text.Text(), c.IsText()
	}
	mediaType, parameters, _ := mime.ParseMediaType(c.MIMEType)
	claimsText := strings.HasPrefix(mediaType, "text/") ||
		strings.HasSuffix(mediaType, "xml") || strings.HasSuffix(mediaType, "json")
	data, err := c.Bytes()
	if err != nil || c.Type != mcp.ContentResource && !claimsText {
		return "", false
	}
	if strings.EqualFold(parameters["charset"], "iso-8859-1") { // whose bytes are the first code points
		var decoded []byte
		for _, b := range data {
			decoded = utf8.AppendRune(decoded, rune(b))
		}
		data = decoded
	}
	data, err = textfile.ReadAll(bytes.NewReader(data))
	return string(data), err == nil && strings.HasPrefix(http.DetectContentType(data), "text/")
}

// mediaPart goes by the bytes, since the APIs refuse a file that is not of its stated type.
func mediaPart(c mcp.Content) (llm.Part, bool) {
	if !c.IsBinary() || c.Size() > maxMediaSize {
		return llm.Part{}, false
	}
	data, err := c.Bytes()
	mediaType := http.DetectContentType(data)
	accepted := []string{"image/png", "image/jpeg", "image/gif", "image/webp", llm.MediaPDF}
	if err != nil || !slices.Contains(accepted, mediaType) {
		return llm.Part{}, false
	}
	return llm.Part{MIMEType: mediaType, Data: base64.StdEncoding.EncodeToString(data)}, true
}

// ResultParts turns a tool's result into what a model can be given.
func ResultParts(result mcp.ToolResult) []llm.Part {
	parts := toParts(result.Content())
	if structured := result.Unrepeated(); structured.Exists() {
		parts = append(parts, llm.Part{Text: structured.Compact().Raw()})
	}
	isMalformed := !result.JSON.Get("content").IsSet() && len(result.JSON.Members()) > 0
	if parts == nil && isMalformed { // whatever it has to say is under some other name
		return []llm.Part{{Text: result.JSON.Compact().Raw()}}
	}
	if parts == nil {
		return []llm.Part{{Text: "(no content)"}}
	}
	return parts
}

// RoleOf returns the role of a server's message. Any but the assistant's is the user's.
func RoleOf(message mcp.Message) llm.Role {
	if message.Role == string(llm.Assistant) {
		return llm.Assistant
	}
	return llm.User
}

// MessageParts turns a server's content into a message's. No API takes media from the assistant,
// so there it becomes a note.
func MessageParts(role llm.Role, contents []mcp.Content) []llm.Part {
	parts := toParts(contents)
	if role == llm.Assistant {
		return llm.WithoutMedia(parts)
	}
	return parts
}
