package rawjson

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// ParseUnicode is ParseBytes for a text that has neither broken UTF-8 nor a lone surrogate. It finds that out
// for free, where a second pass would cost a third more. For what is wrong with any other text, call Parse.
func ParseUnicode(text []byte) (_ Value, ok bool) {
	x := newIndexer(asString(text))
	defer x.release()
	x.decoder.Reset(&x.source, jsontext.AllowDuplicateNames(true))
	v, err := x.value(indexDepth)
	if err != nil || len(bytes.TrimLeft(text[x.decoder.InputOffset():], " \t\r\n")) > 0 {
		return Value{}, false
	}
	return v, true
}
