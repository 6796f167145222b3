package suite

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/servers"
)

// secrets are the values that no report may show, even where a server repeats
// them. Once they are added, the methods may be called from any goroutine.
type secrets struct {
	standIns map[string]string // by each spelling of a value
	pattern  *regexp.Regexp
}

// add notes a value, as it is and as JSON, a URL and a log might spell it.
func (s *secrets) add(value, standIn string) {
	if s.standIns == nil {
		s.standIns = map[string]string{}
	}
	secret.AddAs(value, standIn)
	inJSON := func(text string) string { quoted := rawjson.String(text).Raw(); return quoted[1 : len(quoted)-1] }
	forHTML := strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`).Replace(inJSON(value))
	spellings := []string{value, strings.TrimSpace(value), inJSON(value), inJSON(inJSON(value)), forHTML, inJSON(forHTML),
		inASCII(inJSON(value)), inJSON(inASCII(inJSON(value))),
		url.QueryEscape(value), url.PathEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), display.EscapeLine(value)}
	if servers.IsURL(value) { // as messages name a server
		spellings = append(spellings, secret.MaskURL(value))
	}
	for _, piece := range append(strings.Split(value, "\n"), bareSecret(value)) {
		if piece = strings.TrimSpace(piece); len(piece) >= shortestSecret {
			spellings = append(spellings, piece)
		}
	}
	for _, spelling := range spellings {
		if spelling = strings.ToValidUTF8(spelling, "\ufffd"); spelling != "" && s.standIns[spelling] == "" {
			s.standIns[spelling] = standIn
		}
	}
}

// inASCII escapes the inside of a JSON string as Python does.
func inASCII(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit <= unicode.MaxASCII {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// seal ends the adding.
func (s *secrets) seal() {
	const shortest = 4 // a shorter value is hidden only where it is a whole word
	values := slices.Sorted(maps.Keys(s.standIns))
	slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for i, value := range values {
		if values[i] = regexp.QuoteMeta(value); len(value) < shortest && isName(value) {
			values[i] = `\b` + values[i] + `\b`
		}
	}
	if len(values) > 0 {
		s.pattern = regexp.MustCompile(strings.Join(values, "|"))
	}
}

// mask hides each value, and the start of one that an excerpt has cut short.
func (s *secrets) mask(text string) string {
	if s.pattern == nil {
		return text
	}
	text = s.pattern.ReplaceAllStringFunc(text, func(found string) string { return s.standIns[found] })
	for _, cut := range []string{"…", " ..."} { // ours, and jq's
		pieces := strings.Split(text, cut)
		for i, piece := range pieces[:len(pieces)-1] {
			pieces[i] = s.maskEnd(piece)
		}
		text = strings.Join(pieces, cut)
	}
	return text
}

func (s *secrets) maskEnd(text string) string {
	const shortest = 4
	longest, standIn := 0, ""
	for value := range s.standIns {
		for n := min(len(value), len(text)); n >= shortest && n > longest; n-- {
			if strings.HasSuffix(text, value[:n]) {
				longest, standIn = n, s.standIns[value]
			}
		}
	}
	return text[:len(text)-longest] + standIn
}

// show shortens and masks text for a report.
func (s *secrets) show(text string) string {
	const longest, mostLines = 2000, 25
	text = s.mask(fault.Excerpt(text, longest))
	if lines := strings.SplitN(text, "\n", mostLines+1); len(lines) > mostLines {
		return strings.Join(lines[:mostLines], "\n") + "\n…"
	}
	return text
}

func (s *secrets) maskFailure(f Failure) Failure {
	f.Message, f.Expected, f.Actual, f.Hint = s.show(f.Message), s.show(f.Expected), s.show(f.Actual), s.show(f.Hint)
	f.Details = slices.Clone(f.Details)
	for i, line := range f.Details {
		f.Details[i] = s.show(line)
	}
	return f
}

// maskError returns an error of the same kind, that says the same but for the secrets.
func (s *secrets) maskError(err error) error {
	f := s.maskFailure(failureOf(0, err))
	return fault.KindOf(err).Errorf("%s", f.Message).WithDetails(f.Details...).WithHint("%s", f.Hint)
}

// noteCredentials hides every header's value, and the credentials among the variables.
func (r *fileRun) noteCredentials(options servers.Options, env environment) {
	for name, value := range lastOfEach(options.Headers, ":") {
		if value = strings.TrimSpace(value); !isSetting(name, value) { // or a header of 1 would hide every 1
			r.secrets.add(value, secret.Masked)
		}
	}
	maps.Insert(env, lastOfEach(options.Env, "="))
	for name, value := range env {
		for _, part := range secret.In(name, value) {
			if !isSetting(name, part) {
				r.secrets.add(part, secret.Masked)
			}
		}
	}
}

// isSetting reports whether a variable is plainly no credential. Its name alone cannot tell.
func isSetting(name, value string) bool {
	const words = " true false yes no on off trace debug info warn warning error dev development test staging prod production "
	_, notNumber := strconv.ParseUint(value, 10, 16)
	_, notPath := os.Stat(value)
	return value == "" || strings.Contains(words, " "+strings.ToLower(value)+" ") || !secret.IsName(name) && (notNumber == nil || notPath == nil)
}

// bareSecret drops the scheme of a value such as "Bearer abc".
func bareSecret(value string) string { return value[strings.LastIndexByte(value, ' ')+1:] }

// shortestSecret is the shortest credential that is looked for inside other text.
const shortestSecret = 6
