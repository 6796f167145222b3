package client

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

const replacement = string(utf8.RuneError)

// mendText returns a message whose text is all Unicode, so that whatever shows or forwards it is valid JSON.
// It puts U+FFFD in the place of half a character, as comes from cutting a string in JavaScript, and of bytes
// that are not UTF-8. Those stood for text that is now lost, which notUTF8 says.
func (c *Client) mendText(m *jsonrpc.Message) (_ *jsonrpc.Message, notUTF8 error) {
	if m.IsUnicode {
		return m, nil
	}
	text, hadHalves := withoutLoneSurrogates(m.JSON.Raw())
	if hadHalves {
		c.warn("surrogate", "%s sent half a character, a lone surrogate that has no UTF-8 form; it shows as %s",
			c.options.Label, replacement)
	}
	if !utf8.ValidString(text) {
		at := firstInvalidByte(text)
		notUTF8 = fault.Failed.Errorf("the reply is not UTF-8 text: it has the byte %#x at offset %d", text[at], at).
			WithHint("the fault is the server's: it must write UTF-8, and send binary data as base64; " +
				"for one in Python, try -e PYTHONUTF8=1")
		c.warn("utf-8", "%s sent text that is not UTF-8; wherever that is shown, %s stands for what is lost",
			c.options.Label, replacement)
		text = strings.ToValidUTF8(text, replacement)
	} else if !hadHalves {
		return m, nil
	}
	value, err := rawjson.Parse(text)
	if err != nil { // a message that was built here may nest too deeply
		return m, notUTF8
	}
	mended, _ := jsonrpc.FromJSON(value)
	return mended, notUTF8
}

func firstInvalidByte(text string) int {
	for at, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[at:], replacement) {
			return at
		}
	}
	return -1
}

// withoutLoneSurrogates replaces each escape in a JSON text that is half of a UTF-16 pair without the other.
func withoutLoneSurrogates(text string) (_ string, changed bool) {
	const escapeSize = len(`\ud800`)
	var mended []byte
	for at := 0; at < len(text); {
		skipped := strings.IndexByte(text[at:], '\\')
		if skipped < 0 {
			break
		}
		at += skipped
		switch unit := escapedUnit(text[at:]); {
		case !utf16.IsSurrogate(unit):
			at += len(`\n`)
		case utf16.DecodeRune(unit, escapedUnit(text[at+escapeSize:])) != unicode.ReplacementChar:
			at += 2 * escapeSize
		default:
			if mended == nil {
				mended = []byte(text)
			}
			at += copy(mended[at:], `\ufffd`)
		}
	}
	if mended == nil {
		return text, false
	}
	return string(mended), true
}

// escapedUnit reads an escape from \ud000 to \udfff at the start of text, and returns 0 for anything else.
func escapedUnit(text string) rune {
	if len(text) < len(`\ud800`) || text[:2] != `\u` || text[2] != 'd' && text[2] != 'D' {
		return 0
	}
	unit, _ := strconv.ParseUint(text[2:6], 16, 16)
	return rune(unit)
}
