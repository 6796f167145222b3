package servers

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/group"
	"mcpry/internal/mcp/pin"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/sys/lazy"
	"mcpry/internal/sys/paths"
	"mcpry/internal/sys/userdir"
)

// applyPin wraps a server in its pin. entry is nil for one that is not saved. A group's members have their own
// pins, and the keeper of an @name applies that of the server which it keeps.
func (o Options) applyPin(s *Server, entry *hosts.Entry) {
	folder, err := userdir.Path("pins")
	if err != nil || s.Pins != nil || s.Err != nil || s.Kind == Group || s.IsUp() {
		return
	}
	s.Pins = &pin.Store{Folder: folder, Keys: sync.OnceValue(func() []string { return o.pinKeys(s, entry) })}
	s.Pinned = s.Pins.Current() != nil
	isRelayed := o.Group.Lazy || o.Group.ManyClients // then it runs for long, and may be pinned meanwhile
	if o.Unpinned || !s.Pinned && !isRelayed {
		return
	}
	s.wrap(&filter.Filter{
		Pins: s.Pins, Label: s.Label, IsRelayed: isRelayed, IsShared: isRelayed && !o.Group.Lazy,
		Reason: "review it with: " + s.PinCommand(),
	})
}

// PinCommand returns the line that pins the server.
func (s *Server) PinCommand() string { return "mcpry pin " + display.Quote(s.Typed()) }

// pinnedCache keeps a server's lists apart for each pin, so it never gives what the current one withholds.
type pinnedCache struct {
	group.Cache
	pins *pin.Store
}

func (c pinnedCache) part(name string) string {
	if current := c.pins.Current(); current != nil {
		return current.Version + "." + name
	}
	return name
}

func (c pinnedCache) Load(part string) (rawjson.Value, bool) { return c.Cache.Load(c.part(part)) }
func (c pinnedCache) Store(part string, value rawjson.Value) { c.Cache.Store(c.part(part), value) }

// Pinnable returns the servers that have pins of their own: this one, or a group's members. Each has the filter
// of the flags.
func (s *Server) Pinnable() (all []*Server, _ error) {
	if s.IsUp() {
		return nil, fault.Usage.Errorf("%s has no pin of its own", s.Label).
			WithHint("pin the server that it keeps, which mcpry servers shows; the pin holds in %s at once", s.Label)
	}
	if s.Kind != Group {
		return []*Server{s}, nil
	}
	for _, member := range s.Members {
		member.Options.Tools = s.Options.Tools
		inner, err := member.Pinnable()
		if err := cmp.Or(err, member.Options.filterByFlags(member)); err != nil {
			return nil, err
		}
		all = append(all, inner...)
	}
	return all, nil
}

// pinKeys returns what a pin is attached to: the server with its settings, the server with any settings, and its
// saved name. So two setups of one server can each have a pin, and no change of setup drops one.
func (o Options) pinKeys(s *Server, entry *hosts.Entry) []string {
	var identity, settings []string
	switch {
	case s.Kind == Remote && s.Command == nil: // one that we run is its command, on whatever port
		u := s.Endpoint.URL
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		identity = []string{strings.TrimSuffix(strings.ToLower(u.Host), defaultPort), strings.TrimRight(u.Path, "/")}
		query, _ := url.QueryUnescape(u.RawQuery)
		settings = strings.Split(query, "&")
	case s.Kind == Stored:
		identity = []string{realPath(o.absolute(s.Label))}
	default:
		identity = commandIdentity(s.Command.Args, s.Command.Dir)
		settings = slices.Clone(s.givenVariables())
		if s.IsDemo() { // wherever mcpry is installed
			identity = []string{Demo}
		}
	}
	if s.Package != nil { // each build of a bundle runs from another folder, and must meet the same pin
		identity = []string{realPath(s.Package().File)}
	}
	settings = slices.DeleteFunc(settings, func(setting string) bool {
		name, value, _ := strings.Cut(setting, "=")
		return !secret.IsSetting(name, value)
	})
	slices.Sort(settings)
	keys := []string{fmt.Sprintf("setup %q %q", identity, settings), fmt.Sprintf("server %q", identity)}
	if entry != nil {
		keys = append(keys, fmt.Sprintf("entry %q %q", realPath(entry.File), entry.Name))
	}
	return keys
}

var packageVersion = lazy.Regexp(`(@sha256:\w+|(@|[=>~]=|:)([v^~]?\d[\w.+-]*|latest|next))+$`)

// commandIdentity returns a command line without what changes while the server stays the same: the launcher, the
// way that a script's path is spelt, the versions of packages, and credentials.
func commandIdentity(args []string, dir string) []string {
	operands := secret.MaskArgs(args)[1:]
	if !isLauncher(filepath.Base(args[0])) {
		folder, program := filepath.Split(args[0])
		return append([]string{filepath.Join(realPath(folder), program)}, operands...)
	}
	for i, word := range args[1:] {
		if script := paths.Absolute(dir, word); IsScript(word) && realPath(script) != "" {
			return append([]string{realPath(script)}, operands[i+1:]...)
		}
	}
	if len(args) > 4 && args[1] == "-C" && filepath.IsAbs(args[4]) { // runGo adds this in some folders
		operands = operands[2:]
	}
	for len(operands) > 0 && (strings.HasPrefix(operands[0], "-") || slices.Contains(launcherVerbs, operands[0])) {
		operands = operands[1:]
	}
	for i, word := range operands {
		if !strings.Contains(word, "://") {
			operands[i] = packageVersion().ReplaceAllString(word, "")
		}
	}
	return operands
}

var launcherVerbs = []string{"run", "exec", "dlx", "tool"}

// realPath returns a path without links, and "" if there is no such file.
func realPath(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}
