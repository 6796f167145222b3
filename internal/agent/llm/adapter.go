package llm

import (
	"encoding/base64"
	"image"
	_ "image/gif" // for the size of an image
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/mcp/wire"
)

// Patterns of complaints.
const (
	wantsResponses = `/responses\b|(use|only|requires?).{0,30}responses api|not accessible via the /chat/completions`
	// staleReasoning is about blocks from before a change to the tools, the system prompt or the history.
	staleReasoning = `(invalid|corrupted).{0,20}signature|different conversation|cannot be modified|` +
		`invalid_encrypted_content|could not be (verified|decrypted)`
	takesNoMedia = `(images?|image[ _](inputs?|url|content)|vision) (is|are) (not|only) supported|` +
		`support (image inputs?|images|vision|multi-?modal)|not a multi-?modal|content.{0,40}string`
	// aboutMedia ends with all that Ollama says of a PDF.
	aboutMedia = `image|vision|multi-?modal|\bpdf\b|\bfiles?\b|file_data|document|invalid message format`
)

var remedies = []struct {
	workaround
	complaint string
}{
	{withResponses, wantsResponses},
	{withSignatures, `missing.{0,20}thought_signature`},
	{withReasoning, `missing.{0,20}reasoning_content|reasoning_content.{0,60}(missing|passed back|required)`},
	{withoutCaching, `cache_control|prompt caching`},
	{withoutReplay, `encrypted|\binclude\b|signature|reasoning|thinking`},
	{withoutUsage, `stream_options|include_usage`},
	{withoutTemperature, `temperature`},
	{withCompletionTokens, `max_completion_tokens`},
	{withoutMedia, takesNoMedia},
}

// adapter looks for a form of one request that the server takes.
type adapter struct {
	model   *Model
	request Request
	initial form
	form    form // the one to send next

	mediaRefusal *Refusal   // the first
	guesses      [][]string // the sets of media that are yet to be left out on trial
}

func (m *Model) newAdapter(r Request) *adapter {
	initial := m.form()
	return &adapter{model: m, request: r, initial: initial, form: initial}
}

// adapt changes the form so as to answer a refusal, and reports whether it could.
func (a *adapter) adapt(refusal *Refusal) bool {
	isLimited := refusal.Status == http.StatusTooManyRequests
	if refusal.Overflow || refusal.Tool != "" || refusal.deniesAccess() || isLimited {
		return false
	}
	if refusal.says(staleReasoning) && a.try(a.withoutOldReasoning()) {
		return true
	}
	for _, remedy := range remedies {
		next := a.form
		next.applied |= remedy.workaround
		if refusal.says(remedy.complaint) && a.try(next) {
			return true
		}
	}
	return refusal.says(aboutMedia) && a.guessMedia(refusal)
}

// try moves on to a form, unless that would send the same again.
func (a *adapter) try(next form) bool {
	if a.model.encode(a.request, next).Raw() == a.model.encode(a.request, a.form).Raw() {
		return false
	}
	a.form = next
	return true
}

// withoutOldReasoning drops the reasoning so far. What the model thinks from here on still goes back.
func (a *adapter) withoutOldReasoning() form {
	next := a.form
	next.stale = nil
	for _, message := range a.request.Messages {
		next.stale = append(next.stale, message.Native.Raw())
	}
	return next
}

// guessMedia leaves out other media than the last try did, since a refusal seldom says which part it means.
func (a *adapter) guessMedia(refusal *Refusal) bool {
	if a.mediaRefusal == nil {
		a.mediaRefusal = refusal
		a.guesses = suspects(a.sentMedia(), refusal)
	}
	for len(a.guesses) > 0 {
		next := a.form
		next.refusedMedia = slices.Concat(a.initial.refusedMedia, a.guesses[0])
		a.guesses = a.guesses[1:]
		if a.try(next) {
			return true
		}
	}
	return false
}

// sentMedia returns the images and PDFs of the request, newest first.
func (a *adapter) sentMedia() []Part {
	var media []Part
	for _, message := range a.model.portable(a.request.Messages, a.form) {
		media = append(media, Media(message.Parts)...)
		for _, result := range message.Results {
			media = append(media, Media(result.Parts)...)
		}
	}
	slices.Reverse(media)
	return media
}

// suspects returns the sets of media that a refusal may be about, the likeliest and smallest first.
func suspects(media []Part, refusal *Refusal) [][]string {
	const mostSingles = 20
	longestSide := 0
	if match := refusal.find(`(\d+) ?(?:pixels|px)`); match != nil {
		longestSide, _ = strconv.Atoi(match[1])
	}
	blamesPDF := refusal.says(`\bpdf\b|'file'|file_data`) || !refusal.says(`image`)
	var oversized, ofItsKind, all []string
	for _, part := range media {
		all = append(all, part.Data)
		if blamesPDF == (part.MIMEType == MediaPDF) {
			ofItsKind = append(ofItsKind, part.Data)
		}
		if longestSide > 0 && longerSide(part) > longestSide {
			oversized = append(oversized, part.Data)
		}
	}
	singles := slices.Collect(slices.Chunk(ofItsKind[:min(len(ofItsKind), mostSingles)], 1))
	guesses := slices.Concat([][]string{oversized}, singles, [][]string{ofItsKind, all})
	return slices.DeleteFunc(guesses, func(guess []string) bool { return len(guess) == 0 })
}

// longerSide returns an image's width or height in pixels, and 0 where it cannot be read.
func longerSide(part Part) int {
	size, _, _ := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(part.Data)))
	return max(size.Width, size.Height)
}

// keep makes the form that got a reply the model's own, and tells the user of a change that matters.
func (a *adapter) keep() {
	m := a.model
	m.learnt.Store(&a.form)
	if m.apiFor(a.form) != m.apiFor(a.initial) {
		m.config.Tap.Text(wire.Notice, "model: "+m.String())
	}
	if a.form.has(withoutMedia) && !a.initial.has(withoutMedia) {
		m.config.Tap.Warnf("%s refused an image or PDF, so from now on it is only told of them", m.name)
	} else if n := len(a.form.refusedMedia) - len(a.initial.refusedMedia); n > 0 {
		m.config.Tap.Warnf("%s refused an image or PDF, so a note stands in for %s: %v",
			m.name, display.Count(n, "file"), a.mediaRefusal)
	}
}
