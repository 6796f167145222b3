package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/group"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers/hosts"
)

// GroupOptions say how a group treats its members.
type GroupOptions struct {
	// Patience is how long a list waits for a member; zero for as long as it takes.
	Patience time.Duration
	// Lazy takes lists from the cache, so that a member starts at its first call.
	Lazy bool
	// ManyClients says that the requests of several clients may come on one connection.
	ManyClients bool
	// Revision, if set, pins that of the members.
	Revision mcp.Revision
	// StartTimeout and Timeout are those of a member whose entry sets none.
	StartTimeout, Timeout time.Duration
	// Attended and NeedsAll are those of group.Group. An attended member may also start a login.
	Attended, NeedsAll bool
	// Wanted, if set, is the one tool or prompt that will be used, so that other members need not start.
	Wanted string

	within []string // the saved groups that are being resolved, outermost first
}

// ResolveAll is Resolve for one server, or for several as a group that is not saved.
func (o Options) ResolveAll(ctx context.Context, names ...Name) (*Server, error) {
	if len(names) == 1 {
		return o.Resolve(ctx, names[0])
	}
	o = o.ReadingOnce()
	members := make([]*Server, len(names))
	for i, name := range names {
		if err := o.checkMember(name); err != nil {
			return nil, err
		}
		members[i] = o.ResolveMember(ctx, name, nil)
	}
	return o.ResolveMembers(members)
}

// ResolveMembers is ResolveAll for servers that ResolveMember has returned.
func (o Options) ResolveMembers(members []*Server) (*Server, error) {
	s, err := o.group("mcpry", members)
	if err != nil {
		return nil, err
	}
	s.Label = fault.Excerpt(strings.Join(MemberNames(members), "+"), 60)
	o.describe(s, Name{Word: s.Label})
	return s, o.filterByFlags(s)
}

// checkMember fails on a word that means no server, so that an unquoted command never becomes two members.
func (o Options) checkMember(name Name) error {
	if wholeHost(name.Word) != nil {
		return nil
	}
	entry, err := o.FindSaved(name.Word)
	if entry != nil || err != nil {
		return err
	}
	o.NotAlone, o.Tap = true, nil
	_, err = o.resolve(context.Background(), name)
	if fault.KindOf(err) != fault.Usage { // one that is only unreachable costs its own tools
		return nil
	}
	return err
}

// savedGroup resolves the members of a saved group.
func (o Options) savedGroup(ctx context.Context, entry *hosts.Entry) (*Server, error) {
	if slices.Contains(o.Group.within, entry.Name) {
		return nil, fault.Usage.Errorf("the group %s %w: %s", entry.Name, errCircle,
			strings.Join(append(o.Group.within, entry.Name), " > ")).WithHint("save it again, without that member")
	}
	inner := o
	inner.Group.within = append(slices.Clip(o.Group.within), entry.Name)
	members := make([]*Server, len(entry.Members))
	for i, word := range entry.Members {
		members[i] = inner.ResolveMember(ctx, Name{Word: word}, nil)
		if errors.Is(members[i].Err, errCircle) {
			return nil, members[i].Err
		}
	}
	return o.group(entry.Name, members)
}

var errCircle = errors.New("contains itself")

// wholeHost returns the host that a word such as "cursor:" stands for, or nil.
func wholeHost(word string) *hosts.Host {
	if name, isWhole := strings.CutSuffix(word, ":"); isWhole {
		return hosts.FindHost(name)
	}
	return nil
}

// hostGroup resolves all of a host's enabled servers.
func (o Options) hostGroup(ctx context.Context, host *hosts.Host) (*Server, error) {
	catalog, err := o.Catalog()
	if err != nil {
		return nil, err
	}
	var members []*Server
	for _, e := range catalog.Entries {
		if e.Host == host && !e.Disabled && e.HiddenBy == nil && !e.InHost && e.Members == nil {
			members = append(members, o.ResolveMember(ctx, Name{Word: e.FullName()}, nil))
		}
	}
	members = slices.DeleteFunc(members, func(s *Server) bool { // the host's way to this very group is no member
		_, name := hosts.SplitName(s.serves())
		return slices.Contains(o.Group.within, name) || wholeHost(s.serves()) == host
	})
	if len(members) == 0 {
		return nil, fault.Usage.Errorf("%s has no enabled servers", host.Name).WithHint("see mcpry servers")
	}
	s, err := o.group(host.Name, members)
	if err == nil {
		s.Label = host.Name + ":"
	}
	return s, err
}

// ResolveMember resolves a server for a group. One that cannot be resolved has Err set, and fails each Dial
// with it, so that it costs only its own tools. entry, if set, is trusted, and is what the name means.
func (o Options) ResolveMember(ctx context.Context, name Name, entry *hosts.Entry) *Server {
	o.Tools, o.NotAlone, o.Group.Wanted = filter.Rules{}, true, ""
	if o.Prompter != nil && !o.Group.Attended {
		o.Prompter = noLogin{o.Prompter}
	}
	var s *Server
	var err error
	if entry != nil {
		s, err = o.ResolveEntry(ctx, name.Word, entry)
	} else {
		s, err = o.resolve(ctx, name)
	}
	if err != nil {
		s = &Server{Dialer: refusing(err), Kind: Stored, Label: name.Masked(), Err: err}
	}
	o.describe(s, name)
	return s
}

func refusing(err error) transport.DialFunc {
	return func(context.Context, transport.Link) (transport.Transport, error) { return nil, err }
}

// noLogin keeps several members from opening browsers at once. Each that needs a login says so.
type noLogin struct{ Prompter }

func (noLogin) CanAsk() bool { return false }

func (o Options) group(name string, members []*Server) (*Server, error) {
	members = flatten(members)
	if o.URL != "" {
		return nil, errURLForOne()
	}
	if len(o.Headers) > 0 && countOrigins(members) != 1 {
		return nil, fault.Usage.Errorf("with a group, a header would go to every member").
			WithHint("save the header with its server: mcpry servers add NAME URL -H ...")
	}
	if o.Remote.Login.NamesCredentials() && countOrigins(members) != 1 {
		return nil, fault.Usage.Errorf("with a group, the client's credentials would go to every member's issuer").
			WithHint("log in to one member with those flags: mcpry login MEMBER ...")
	}
	g := &group.Group{Name: name, Patience: o.Group.Patience, ManyClients: o.Group.ManyClients,
		Attended: o.Group.Attended, NeedsAll: o.Group.NeedsAll}
	s := &Server{Dialer: g, Kind: Group, group: g}
	names := MemberNames(members)
	isWanted := func(member string) bool { return strings.HasPrefix(o.Group.Wanted, member+"__") }
	isOneWanted := slices.ContainsFunc(names, isWanted) && o.Tools.Only == nil && o.Tools.Hide == nil
	for i, member := range members {
		if isOneWanted && !isWanted(names[i]) {
			continue
		}
		if slices.ContainsFunc(s.Members, func(other *Server) bool { return other.Label == member.Label }) {
			member.Label += fmt.Sprintf("@%d", i+1) // long commands are shortened, and a question must say who asks
		}
		member.Names = append(member.Names, names[i], member.Label)
		g.Members = append(g.Members, member.AsMember(names[i]))
		s.Members = append(s.Members, member)
		s.Answers = append(s.Answers, member.Answers...)
	}
	return s, nil
}

// countOrigins counts the places that a header may be meant for. A member whose address is not known is one.
func countOrigins(members []*Server) int {
	origins := map[string]bool{}
	for _, s := range members {
		if s.Kind == Remote {
			origins[transport.Origin(s.Endpoint.URL)] = true
		} else if s.Err != nil || s.Kind == Kept || s.Kind == Group {
			origins[s.Label] = true
		}
	}
	return len(origins)
}

// flatten puts the members of a group that has no filter of its own in that group's place, and each server once.
func flatten(servers []*Server) (members []*Server) {
	for _, s := range servers {
		if s.Kind != Group || s.Filters != nil {
			members = append(members, s)
			continue
		}
		for _, inner := range s.Members {
			isSame := func(other *Server) bool { return other.Name.String() == inner.Name.String() }
			if !slices.ContainsFunc(members, isSame) {
				members = append(members, inner)
			}
		}
	}
	return members
}

// AsMember returns the server as a group or a bridge uses it.
func (s *Server) AsMember(name string) group.Member {
	o := s.Options.Group
	limits := client.Limits{
		Timeout: cmp.Or(s.Timeouts.Request, o.Timeout), StartTimeout: cmp.Or(s.Timeouts.Start, o.StartTimeout),
	}
	member := group.Member{Name: name, Dialer: s.Dialer,
		Options: client.Options{Limits: limits, Label: s.Label, Revision: o.Revision}}
	if o.Lazy {
		member.Cache = s.listCache()
	}
	if o.Lazy && s.Pins != nil {
		member.Follow = s.Pins.Follow
	}
	return member
}

// Origin returns the server that a tool comes from, and its name there. But in a group, that is this one.
func (s *Server) Origin(tool string) (*Server, string) {
	if s.group != nil {
		if at, own, found := s.group.Origin(tool); found {
			return s.Members[at].Origin(own)
		}
	}
	return s, tool
}

// Matches reports whether a glob matches a tool. In a group it may match the tool's name in the group or in its
// member, and "member:glob" holds for that member alone.
func (s *Server) Matches(glob, tool string) bool {
	if filter.Matches(glob, tool, s.Names...) {
		return true
	}
	if s.group == nil {
		return false
	}
	at, own, found := s.group.Origin(tool)
	return found && s.Members[at].Matches(glob, own)
}

// MatchesStrictly is Matches for a glob that grants something. One that names a member holds for no other,
// whatever that calls its tools. And only a glob that spells out MEMBER__ is held against a name in the group,
// so that git* does not cover all of github.
func (s *Server) MatchesStrictly(glob, tool string) bool {
	if s.group == nil {
		return s.Matches(glob, tool)
	}
	at, own, found := s.group.Origin(tool)
	if !found {
		return false
	}
	for _, name := range s.Names {
		glob = strings.TrimPrefix(glob, name+":")
	}
	if filter.Match(glob, s.group.Members[at].Name+"__*") && filter.Match(tool, glob) {
		return true
	}
	member := s.Members[at]
	return (member.isNamedIn(glob) || !s.isNamedIn(glob)) && member.MatchesStrictly(glob, own)
}

// isNamedIn reports whether a glob starts with the name of the server, or of one within it.
func (s *Server) isNamedIn(glob string) bool {
	starts := func(name string) bool {
		return filter.MatchesAny(glob, []string{filter.Literal(name) + ":*", filter.Literal(name) + "__*"})
	}
	return slices.ContainsFunc(s.Names, starts) ||
		slices.ContainsFunc(s.Members, func(member *Server) bool { return member.isNamedIn(glob) })
}

// Asker returns the server that a question comes from. Only a group is believed when it names another.
func (s *Server) Asker(params rawjson.Value) *Server {
	member, _ := s.Origin(params.Get("_meta", group.MetaAsker).Text() + "__")
	return member
}
