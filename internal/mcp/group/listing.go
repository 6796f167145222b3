package group

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/rawjson"
)

// listing is one list of one member.
type listing struct {
	json   rawjson.Value
	items  []item
	byName map[string]mcp.Item // by the name in the group
	source *client.Client      // the connection that gave it; nil if it is cached or outdated
}

// item is a member's item, with its name or URI in the group.
type item struct {
	mcp.Item
	offeredAs string
}

func (l *listing) all() []item {
	if l == nil {
		return nil
	}
	return l.items
}

func (l *listing) find(name string) (found mcp.Item, isListed bool) {
	if l != nil {
		found, isListed = l.byName[name]
	}
	return found, isListed
}

func (l *listing) outdated() *listing {
	return &listing{json: l.json, items: l.items, byName: l.byName}
}

func (l *listing) equals(other *listing) bool {
	return len(l.all()) == len(other.all()) && (len(l.all()) == 0 || l.json.Equal(other.json))
}

func (m *member) newListing(list *mcp.List, items []mcp.Item, source *client.Client) *listing {
	l := &listing{json: mcp.ItemsJSON(items), byName: make(map[string]mcp.Item, len(items)), source: source}
	isRenamed := list.Key == "name" && !m.conn.group.isBridge
	ids := map[string]bool{}
	for _, own := range items {
		ids[own.ID] = true
	}
	for _, own := range items {
		name := own.ID
		if isRenamed {
			name = nameInGroup(m.Name, own.ID, func(stem string) bool {
				_, isTaken := l.byName[m.Name+separator+stem]
				return isTaken || ids[stem]
			})
		}
		if isRenamed && list == mcp.Tools && name != m.Name+separator+own.ID {
			m.conn.group.ownNames.Store(name, strings.Clone(own.ID))
		}
		if own.ID != "" || m.conn.group.isBridge {
			l.items = append(l.items, item{own, name})
			l.byName[name] = own
		}
	}
	return l
}

// nameInGroup returns MEMBER__name within [A-Za-z0-9_-]{1,64}, which every host and model takes. A name that must
// be cut, or that would become another's, ends in a digest of itself, so it is the same in every run.
func nameInGroup(member, own string, isTaken func(stem string) bool) string {
	const longest = 64
	stem := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return r
	}, own)
	name := member + separator + stem
	if len(name) <= longest && (stem == own || !isTaken(stem)) {
		return name
	}
	digest := sha256.Sum256([]byte(own))
	suffix := fmt.Sprintf("_%x", digest[:4])
	return name[:min(len(name), longest-len(suffix))] + suffix
}
