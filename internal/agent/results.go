package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpry/internal/agent/llm"
	"mcpry/internal/display"
	"mcpry/internal/rawjson"
)

const (
	// maxMedia bounds the images and PDFs of one result.
	maxMedia = 20
	// maxResultTokens is the most that a model sees of a result, unless the user says otherwise.
	maxResultTokens = 25_000
	// denseBytesPerToken errs on the short side, for JSON and code.
	denseBytesPerToken = 3
	// maxKeptBytes bounds the long results that are kept whole, beside the newest.
	maxKeptBytes = 64 << 20
)

// keptText is the whole of a text that the model has seen only in part.
type keptText struct{ id, text string }

// Bound cuts what a server sent down to what the model may see of it at once, and tells both the model and the user.
func (a *Agent) Bound(ctx context.Context, parts []llm.Part) []llm.Part {
	return a.cut(parts, a.resultBytes(ctx))
}

// resultBytes returns how much text the model may see of one result.
func (a *Agent) resultBytes(ctx context.Context) int {
	return cmp.Or(min(a.MaxResult, 1<<28), min(maxResultTokens, a.context(ctx)/4)) * denseBytesPerToken
}

// cut leaves the start and the end of a long text, with a note on how to read the rest.
func (a *Agent) cut(parts []llm.Part, room int) []llm.Part {
	media, whole := llm.Media(parts), llm.Text(parts)
	if len(whole) <= room && len(media) <= maxMedia {
		return parts
	}
	shown := display.StartAndEnd(whole, room)
	if len(whole) > room {
		const note = "\n\n[This was cut from %d bytes. %s with the id %q searches it, or reads on from offset %d.]"
		shown += fmt.Sprintf(note, len(whole), a.reader.Name, a.keep(whole), room/3) // so much of the start is shown
	}
	if len(media) > maxMedia {
		shown += fmt.Sprintf("\n\n[Only the first %d of its %d images and files are shown.]", maxMedia, len(media))
		a.Tap.Warnf("the model sees only the first %d images and files of a result", maxMedia)
	}
	return append([]llm.Part{{Text: shown}}, media[:min(len(media), maxMedia)]...)
}

// keep returns the id of a text. That comes from the text itself, so an id in a saved chat never means another one.
func (a *Agent) keep(text string) (id string) {
	id = fmt.Sprintf("%.4x", sha256.Sum256([]byte(text)))
	if slices.ContainsFunc(a.kept, func(k keptText) bool { return k.id == id }) {
		return id
	}
	a.Tap.Warnf("the model gets the start and the end of %s of text, and can read the rest; see --max-result",
		display.Size(len(text)))
	room := maxKeptBytes
	isTooOld := func(older keptText) bool {
		room -= len(older.text)
		return room < 0
	}
	a.kept = append([]keptText{{id, text}}, slices.DeleteFunc(slices.Clone(a.kept), isTooOld)...)
	return id
}

func (a *Agent) newReader() *Tool {
	const input = `{"type":"object","required":["id"],"properties":{
		"id":{"type":"string","description":"As the note at the end of the result gives it."},
		"offset":{"type":"integer","minimum":0,"description":"The byte to start at."},
		"search":{"type":"string","description":"Show only the places with this exact text, in any letter case."}}}`
	return a.newOwnTool("read_result", "Read or search a long result that was cut, without calling its tool again.",
		rawjson.MustParse(input).Compact(), a.readResult)
}

func (a *Agent) readResult(ctx context.Context, arguments rawjson.Value) (string, error) {
	id := arguments.Get("id").Text()
	i := slices.IndexFunc(a.kept, func(k keptText) bool { return k.id == id })
	if i < 0 {
		return "", fmt.Errorf("no result is kept under the id %q; check the id, or call its tool again", id)
	}
	text := a.kept[i].text
	start := int(min(arguments.Get("offset").Float(), float64(len(text))))
	if wanted := arguments.Get("search").Text(); wanted != "" {
		return searchText(text, wanted, start, a.resultBytes(ctx)), nil
	}
	page, end := piece(text, start, start+a.resultBytes(ctx))
	if end == len(text) {
		return page + "\n\n[That is the end.]", nil
	}
	return page + fmt.Sprintf("\n\n[Read on from offset %d, of %d.]", end, len(text)), nil
}

// searchText shows each match with the bytes around it. Lines would not do, since JSON often comes as one.
func searchText(text, wanted string, start, room int) string {
	const margin = 150
	pattern := regexp.MustCompile("(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(wanted, "?")))
	var report strings.Builder
	for {
		match := pattern.FindStringIndex(text[start:])
		if match == nil {
			return report.String() + "[There is no other match.]"
		}
		at, matchEnd := start+match[0], start+match[1]
		if report.Len() > 0 && report.Len()+2*margin+len(wanted) > room {
			return report.String() + fmt.Sprintf("[There are more matches: search on from offset %d.]", at)
		}
		around, _ := piece(text, at-margin, matchEnd+margin)
		fmt.Fprintf(&report, "[A match at offset %d:]\n%s\n\n", at, around)
		start = matchEnd
	}
}

// piece returns a range of a text, widened to whole characters, and where that ends.
func piece(text string, start, end int) (string, int) {
	start, end = max(start, 0), min(end, len(text))
	for 0 < start && start < len(text) && !utf8.RuneStart(text[start]) {
		start--
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	return text[start:end], end
}
