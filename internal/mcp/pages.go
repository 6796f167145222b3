package mcp

import (
	"errors"

	"mcpry/internal/rawjson"
)

// MostPages is the longest list that a server which wraps another follows.
const MostPages = 10_000

// EachPage has a server that wraps another read a whole list for itself. read gets the params for each page, and
// returns the result. meta is that of the client's request, which the stateless era needs.
func EachPage(meta rawjson.Value, read func(params rawjson.Value) (rawjson.Value, error)) error {
	params := rawjson.EmptyObject
	if meta.IsObject() {
		params = params.With("_meta", meta.With(MetaProgressToken, rawjson.Value{}))
	}
	seen := map[string]bool{}
	for range MostPages {
		page, err := read(params)
		cursor := page.Get("nextCursor")
		if err != nil || !cursor.IsSet() || seen[cursor.Raw()] {
			return err
		}
		seen[cursor.Raw()] = true
		params = params.With("cursor", cursor)
	}
	return errors.New("the list has more than 10,000 pages")
}
