package agent

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpry/internal/agent/llm"
	"mcpry/internal/mcp"
	"mcpry/internal/sys/textfile"
)

const (
	// maxMediaSize keeps a file under Anthropic's 5 MB once it is in base64.
	maxMediaSize = 3_750_000
	// maxMedia bounds the images and PDFs of one result.
	maxMedia = 20
	// maxResultTokens is the most that a model sees of a result, unless the user says otherwise.
	maxResultTokens = 25_000
	// denseBytesPerToken errs on the short side, for JSON and code.
	denseBytesPerToken = 3
)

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

func resultParts(result mcp.ToolResult) []llm.Part {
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

// Bound cuts what a server sent down to what the model may see of it, and tells both the model and the user.
func (a *Agent) Bound(ctx context.Context, parts []llm.Part) []llm.Part {
	limit := a.MaxResult
	if limit == 0 {
		limit = maxResultTokens
		if partsTokens(parts) > smallestContext/4 && a.Model.Context(ctx) > 0 {
			limit = min(limit, a.Model.KnownContext()/4)
		}
	}
	kept, isCut := cut(parts, limit)
	if isCut {
		a.Tap.Warnf("the model sees only the first %d tokens or so of a long result; see --max-result", limit)
	}
	return kept
}

func cut(parts []llm.Part, tokens int) (kept []llm.Part, isCut bool) {
	room := min(tokens, 1<<28) * denseBytesPerToken
	var media, total, shown int
	for _, part := range parts {
		total += len(part.Text)
		if part.IsMedia() {
			media++
		} else if len(part.Text) > room-shown {
			// The copy lets go of a result that may be hundreds of megabytes.
			part.Text = strings.Clone(strings.ToValidUTF8(part.Text[:room-shown], ""))
			room = shown + len(part.Text)
		}
		shown += len(part.Text)
		if part.Text != "" || part.IsMedia() && media <= maxMedia {
			kept = append(kept, part)
		}
	}
	if shown < total {
		const note = "[This was cut: it is too long, so only the first %d of its %d bytes are shown.]"
		kept = append(kept, llm.Part{Text: fmt.Sprintf(note, shown, total)})
	}
	if media > maxMedia {
		const note = "[This was cut: only the first %d of its %d images and files are shown.]"
		kept = append(kept, llm.Part{Text: fmt.Sprintf(note, maxMedia, media)})
	}
	return kept, shown < total || media > maxMedia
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
