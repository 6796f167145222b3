package servers

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/group"
	"mcpry/internal/rawjson"
)

// ResolveSearched returns the servers that a search covers: those named, or else every saved one that may start.
// Each comes as a group of its own, so it answers from the cache, and the caller decides how many run at once.
func (o Options) ResolveSearched(ctx context.Context, names []Name, refresh bool) ([]*Server, error) {
	o = o.ReadingOnce()
	o.Group.Lazy = true
	members, err := o.searchedMembers(ctx, names)
	if err != nil {
		return nil, err
	}
	if len(names) == 1 && len(members) == 1 && members[0].Kind != Group {
		o.Headers, o.URL = nil, "" // it has them already, and a group takes none
		o.Group.Patience = 0       // it holds up no other, and may need a login
	}
	groups := make([]*Server, len(members))
	for i, member := range members {
		if len(names) == 0 && !refresh && hasJustFailed(member.listCache()) {
			member.Dialer = refusing(fault.Unreachable.Errorf("it failed a moment ago; --refresh tries it again"))
		}
		s, err := o.group("the search", []*Server{member})
		if err != nil {
			return nil, err
		}
		s.Label = member.Label
		o.describe(s, member.Name)
		s.useFreshLists(refresh)
		groups[i] = s
		if err := o.filterByFlags(s); err != nil {
			return nil, err
		}
	}
	return groups, nil
}

func (o Options) searchedMembers(ctx context.Context, names []Name) ([]*Server, error) {
	o.Tools = filter.Rules{} // they are applied outside the cache, so that it serves any flags
	if len(names) > 0 {
		s, err := o.ResolveAll(ctx, names...)
		if err != nil {
			return nil, err
		}
		return flatten([]*Server{s}), nil
	}
	o.Prompter = nil
	all, err := o.List()
	var members []*Server
	seen := map[string]bool{}
	for _, listed := range all {
		if listed.Entry == nil || !listed.MayStart() {
			continue
		}
		entry := *listed.Entry
		if entry.Err != nil {
			o.Tap.Warnf("%s is left out of the search: %v", listed.Word, entry.Err)
			continue
		}
		if entry.Members != nil { // those with a name are searched under it, or must not be
			entry.Members = slices.DeleteFunc(slices.Clone(entry.Members), o.isNamed)
		}
		if seen[entry.Identity()] || entry.Members != nil && len(entry.Members) == 0 {
			continue
		}
		seen[entry.Identity()] = true
		if s := o.ResolveMember(ctx, Name{Word: listed.Word}, &entry); !o.isNamed(s.serves()) {
			members = append(members, s)
		}
	}
	return flatten(members), err
}

func (o Options) isNamed(word string) bool {
	return wholeHost(word) != nil || strings.HasPrefix(word, "@") || o.isSaved(word)
}

// serves returns the word after `mcpry serve` in an entry such as `servers export` writes, and "" for any other.
func (s *Server) serves() string {
	if s.Kind != Process || len(s.Command.Args) < 3 || s.Command.Args[1] != "serve" ||
		strings.TrimSuffix(filepath.Base(s.Command.Args[0]), ".exe") != "mcpry" {
		return ""
	}
	return s.Command.Args[2]
}

// failedPart holds the time of a search that a server failed in. One that hangs would hold up each of the next.
const failedPart = "failed"

// NoteFailure keeps one of ResolveSearched's servers out of the searches of the next few minutes.
func (s *Server) NoteFailure() {
	if cache := s.Members[0].listCache(); cache != nil && !hasJustFailed(cache) {
		cache.Store(failedPart, rawjson.From(time.Now().Unix()))
	}
}

func hasJustFailed(cache group.Cache) bool {
	if cache == nil {
		return false
	}
	at, _ := cache.Load(failedPart)
	return time.Since(time.Unix(at.Int(), 0)).Abs() < 5*time.Minute
}

// SearchedNames returns the names of a group's members, or else the server's own.
func (s *Server) SearchedNames() []string {
	if s.Kind == Group {
		return MemberNames(s.Members)
	}
	return MemberNames([]*Server{s})
}

// useFreshLists has a group ask at once for a list that is old, or for any, since a search does not last long
// enough to do so in the background.
func (s *Server) useFreshLists(askAll bool) {
	for i, member := range s.Members {
		if cache := s.group.Members[i].Cache; cache != nil {
			s.group.Members[i].Cache = freshCache{cache, askAll}
		}
		member.useFreshLists(askAll)
	}
}

// freshCache takes what is old for missing.
type freshCache struct {
	group.Cache
	isAllOld bool
}

func (c freshCache) Load(part string) (value rawjson.Value, isOld bool) {
	value, isOld = c.Cache.Load(part)
	if isOld || c.isAllOld {
		return rawjson.Value{}, false
	}
	return value, false
}
