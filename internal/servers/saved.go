package servers

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/auth"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/servers/hosts"
)

// SavedOptions say where saved names come from.
type SavedOptions struct {
	Config string // the only file to read, which needs no approval
	Trust  bool   // no project file needs approval, for this run

	Keep bool          // Define saves the server as one shared process
	Idle time.Duration // which ends after so long unused

	catalog func() (*hosts.Catalog, error) // if set, it has them
}

// Catalog reads the saved servers.
func (o Options) Catalog() (*hosts.Catalog, error) {
	if o.Saved.catalog != nil {
		return o.Saved.catalog()
	}
	return hosts.Load(o.Saved.Config)
}

// ReadingOnce returns options that read the saved servers once at most, however many names they resolve.
func (o Options) ReadingOnce() Options {
	if o.Saved.catalog == nil {
		o.Saved.catalog = sync.OnceValues(o.Catalog)
	}
	return o
}

// saved resolves a saved name, and returns nothing for any other word.
func (o Options) saved(ctx context.Context, word string) (*Server, error) {
	entry, err := o.approvedEntry(ctx, word)
	if entry == nil || err != nil {
		return nil, err
	}
	o.mentionWarm(word, entry)
	return o.ResolveEntry(ctx, word, entry)
}

func (o Options) approvedEntry(ctx context.Context, word string) (*hosts.Entry, error) {
	catalog, entry, err := o.findSaved(word)
	if entry == nil || err != nil {
		return nil, err
	}
	return entry, o.approve(ctx, word, catalog, entry)
}

// FindSaved returns the entry that a word means, approved or not, and nil for any other word.
func (o Options) FindSaved(word string) (*hosts.Entry, error) {
	_, entry, err := o.findSaved(word)
	return entry, err
}

func (o Options) findSaved(word string) (*hosts.Catalog, *hosts.Entry, error) {
	if !o.mayBeSaved(word) {
		return nil, nil, nil
	}
	catalog, err := o.Catalog()
	if err != nil {
		return nil, nil, err
	}
	entry, err := catalog.Find(word)
	if entry == nil && err == nil && o.Saved.Config != "" && !looksLikeFile(word) && !isLauncher(word) {
		err = catalog.Missing(word)
	}
	return catalog, entry, err
}

// mayBeSaved reads no file. Hosts allow any name, such as "Brave Search",
// next.js or acme/tools, but none takes the place of a file or a command line.
func (o Options) mayBeSaved(word string) bool {
	if host, name := hosts.SplitName(word); host != nil {
		return name != ""
	}
	words := strings.Fields(word)
	isFlag := func(word string) bool { return len(word) > 1 && word[0] == '-' }
	switch {
	case len(words) == 0, word == Demo, IsURL(word), isSchemeless(word), filepath.IsAbs(word):
		return false
	case strings.ContainsAny(word[:1], `./\~"'`), word[0] == '@' && !strings.Contains(word, "/"):
		return false
	case slices.ContainsFunc(words, isFlag), len(words) > 1 && startsCommand(words[0]):
		return false
	case looksLikeFile(word):
		_, err := os.Lstat(o.path(word))
		return err != nil
	}
	return true
}

// startsCommand tells the first word of "docker run x" from that of "Docker MCP".
func startsCommand(word string) bool {
	return isPath(word) || IsScript(word) || isLauncher(word) && word == strings.ToLower(word)
}

func looksLikeFile(word string) bool {
	return isPath(word) || IsScript(word) || isDocument(word) || strings.Contains(word, " ")
}

func (o Options) isSaved(word string) bool {
	entry, err := o.FindSaved(word)
	return entry != nil || err != nil
}

// SavedNames lists the saved names.
func (o Options) SavedNames() []string {
	catalog, err := o.Catalog()
	if err != nil {
		return nil
	}
	var names []string
	for _, entry := range catalog.Entries {
		names = append(names, entry.Name)
	}
	return names
}

// WordFor returns the shortest word that means an entry.
func (o Options) WordFor(catalog *hosts.Catalog, entry *hosts.Entry) string {
	if o.mayBeSaved(entry.Name) && catalog.IsPlain(entry) {
		return entry.Name
	}
	return entry.FullName()
}

// startedByVariable lists the entries that led to this process, one a line.
const startedByVariable = "MCPRY_STARTED_BY"

// ResolveEntry is Resolve for an entry that the caller knows to be trusted.
func (o Options) ResolveEntry(ctx context.Context, word string, entry *hosts.Entry) (*Server, error) {
	values, err := o.newFiller(ctx, word, entry)
	if err != nil {
		return nil, err
	}
	resolve := o.savedCommand
	switch {
	case entry.URL != nil:
		resolve = o.savedRemote
	case entry.Keep:
		resolve = o.savedKept
	case entry.Members != nil:
		resolve = func(*hosts.Entry, *filler) (*Server, error) { return o.savedGroup(ctx, entry) }
	}
	server, err := resolve(entry, values)
	if err != nil {
		return nil, fault.KindOf(err).Errorf("%w", err).
			WithDetails(word + " is defined in " + hosts.Abbreviate(entry.File))
	}
	server.Name = Name{Word: word}
	server.Names = []string{word, entry.Name, entry.ShortName}
	server.Label = word
	server.Answers = values.answerVariables()
	server.Timeouts = o.Timeouts.rest(entry.Timeouts)
	o.filterByEntry(server, entry)
	return server, nil
}

func (o Options) savedRemote(entry *hosts.Entry, values *filler) (*Server, error) {
	given, err := parseHeaders(o.Headers)
	if err != nil {
		return nil, err
	}
	address := strings.TrimSpace(values.fillShown(entry.URL))
	o.Headers = slices.Clone(o.Headers)
	for _, name := range slices.Sorted(maps.Keys(entry.Headers)) {
		if given.Values(name) == nil && !values.leavesOut(entry.Headers[name]) {
			o.Headers = append(o.Headers, name+": "+values.fill(entry.Headers[name]))
		}
	}
	if u, err := url.Parse(address); err == nil && !entry.OAuth.IsZero() {
		flags := o.Remote.Login
		o.Remote.Login = auth.Choose(values.ctx, u, flags, withLogin(flags, entry.OAuth, values))
	}
	if err := values.done(); err != nil {
		return nil, err
	}
	if !IsURL(address) {
		return nil, fault.Usage.Errorf("the server's URL does not start with http:// or https://")
	}
	if entry.SSE {
		o.Binding = cmp.Or(o.Binding, transport.LegacySSE)
	}
	if entry.HasHelper && len(given) == 0 {
		o.Tap.Warnf("mcpry does not run the headersHelper of %s; pass its headers with -H", entry.Name)
	}
	return o.remote(address)
}

func (o Options) savedCommand(entry *hosts.Entry, values *filler) (*Server, error) {
	startedBy := os.Getenv(startedByVariable)
	self := "\n" + entry.File + " " + entry.Name + "\n"
	if strings.Count(startedBy, self) > 1 { // once may be a server whose tool runs mcpry
		return nil, fault.Usage.Errorf("%s would start itself without end", entry.Name).
			WithHint("in its entry, give mcpry the real server's command in place of the name")
	}
	words := make([]string, len(entry.Command))
	for i, word := range entry.Command {
		words[i] = values.fillShown(word)
	}
	// The entry's paths start in its own folder, and the user's do not.
	cwd := "."
	if o.Cwd != "" {
		cwd = o.absolute(o.Cwd)
	}
	o.Base = values.path(entry.Cwd)
	o.Cwd = cwd
	o.Env, o.EnvFiles = nil, nil // the user's are in values.given
	for _, file := range entry.EnvFiles {
		o.EnvFiles = append(o.EnvFiles, values.path(file))
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Env)) {
		if _, isGiven := values.given[name]; !isGiven && !values.leavesOut(entry.Env[name]) {
			o.Env = append(o.Env, name+"="+values.fill(entry.Env[name]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values.given)) {
		o.Env = append(o.Env, name+"="+values.given[name])
	}
	if err := values.done(); err != nil {
		return nil, err
	}
	words, err := o.entryWords(words)
	if err != nil {
		return nil, err
	}
	o.Timeouts.Start = o.Timeouts.Start || entry.Timeouts.Start > 0 // either says that it may be slow
	o.isDeclared = true
	server, err := o.command(words)
	if err != nil {
		return nil, err
	}
	server.words = words
	server.Command.Label = values.word
	server.Command.Env = slices.Insert(server.Command.Env, len(server.Command.Env)-len(server.Command.Shown),
		startedByVariable+"="+startedBy+self)
	return server, nil
}

// entryWords allows for a whole command line in "command", as some hosts do.
func (o Options) entryWords(words []string) ([]string, error) {
	words[0] = hosts.ExpandHome(words[0])
	if len(words) == 1 && strings.Contains(words[0], " ") {
		return o.split(words[0])
	}
	return words, nil
}
