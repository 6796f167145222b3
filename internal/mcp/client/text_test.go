package client

import (
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"mcpry/internal/rawjson"
)

// The library's strict reading is the judge of what is Unicode.
func FuzzWithoutLoneSurrogates(f *testing.F) {
	for _, seed := range []string{
		`\ud83d\ude00`, `\uD83D`, `a\ude00\ud83d`, `\\ud83d`, `\\\ud83d\n`, `\ud83d\ud83d\uDE00`, `\ud7ff\u00e9`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, inside string) {
		text := `"` + inside + `"`
		before, err := rawjson.Parse(text)
		if err != nil || !utf8.ValidString(text) {
			t.Skip()
		}
		mended, changed := withoutLoneSurrogates(text)
		if changed == jsontext.Value(text).IsValid() || !jsontext.Value(mended).IsValid() {
			t.Fatalf("%s became %s", text, mended)
		}
		if after := rawjson.MustParse(mended); after.Text() != before.Text() {
			t.Fatalf("%q became %q", before.Text(), after.Text())
		}
	})
}
