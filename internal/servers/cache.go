package servers

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/group"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/paths"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/userdir"
)

const (
	cacheFolder = "lists"
	// cacheVersion is part of each key, so a file of another format is never read.
	cacheVersion = 1
	// cacheLife is the age from which a cached list is asked for again, in the background.
	cacheLife = 24 * time.Hour
	// abandonedAfter is the age at which one is deleted. Its server's definition has most likely changed.
	abandonedAfter = 30 * cacheLife
)

// listCache holds what one server lists, in private files whose names start with this path.
type listCache string

// listCache returns the server's cache, or nil for a server that is quick to ask or has no lasting definition.
func (s *Server) listCache() group.Cache {
	definition := struct {
		Version  int
		Args     []string
		Dir      string
		Env      []string
		URL      string
		Header   http.Header
		Login    string
		Sources  []string
		Rules    []filter.Rules
		Revision mcp.Revision
	}{Version: cacheVersion, Revision: s.Options.Group.Revision}
	switch {
	case s.Command != nil:
		definition.Args = s.Command.Args
		definition.Env = s.givenVariables()
		definition.Dir = paths.Absolute("", s.Command.Dir)
	case s.Kind == Remote:
		definition.URL, definition.Header = s.Endpoint.URL.String(), s.Endpoint.Header
		remote := s.Options.Remote
		definition.Login = fmt.Sprint(remote.Login.ClientID, remote.Login.Scopes, remote.TLS)
	default:
		return nil
	}
	definition.Sources = s.sourceStamps()
	for _, f := range s.Filters {
		definition.Rules = append(definition.Rules, f.Rules)
	}
	digest := sha256.Sum256([]byte(rawjson.From(definition).Raw()))
	path, err := userdir.Path(filepath.Join(cacheFolder, fmt.Sprintf("%s%x", s.cachePrefix(), digest[:16])))
	if err != nil {
		return nil
	}
	if s.Options.Unpinned {
		return listCache(path)
	}
	return pinnedCache{listCache(path), s.Pins}
}

// givenVariables returns those that a process is given, and does not just inherit.
func (s *Server) givenVariables() []string {
	return s.Command.Env[len(s.Command.Env)-len(s.Command.Shown):]
}

// sourceStamps change when a file that the server is run from does.
func (s *Server) sourceStamps() []string { return stampsOf(s.Sources...) }

func stampsOf(files ...string) (stamps []string) {
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			stamps = append(stamps, fmt.Sprint(info.ModTime().UnixNano(), info.Size()))
		}
	}
	return stamps
}

// cachePrefix starts the name of each file that depends on the server's login.
func (s *Server) cachePrefix() string {
	if s.Kind != Remote {
		return ""
	}
	digest := sha256.Sum256([]byte(transport.Origin(s.Endpoint.URL)))
	return fmt.Sprintf("%x-", digest[:8])
}

// ForgetLists drops what is cached of a server at a URL, since another account may see other tools.
func (s *Server) ForgetLists() {
	userdir.Remove(cacheFolder, func(file fs.FileInfo) bool {
		return s.Kind == Remote && strings.HasPrefix(file.Name(), s.cachePrefix())
	})
}

func (c listCache) path(part string) string { return string(c) + "." + part + ".json" }

// Load takes a damaged file for a missing one, so it is rebuilt.
func (c listCache) Load(part string) (value rawjson.Value, isOld bool) {
	info, err := os.Stat(c.path(part))
	if err != nil {
		return rawjson.Value{}, false
	}
	data, _ := os.ReadFile(c.path(part))
	value, _ = rawjson.ParseBytes(data)
	return value, time.Since(info.ModTime()) > cacheLife
}

var sweepCache = sync.OnceFunc(func() {
	userdir.Remove(cacheFolder, func(file fs.FileInfo) bool { return time.Since(file.ModTime()) > abandonedAfter })
})

// Store ignores a failure, which only makes the next start slower.
func (c listCache) Store(part string, value rawjson.Value) {
	sweepCache()
	if os.MkdirAll(filepath.Dir(string(c)), 0o700) == nil {
		_ = savefile.Replace(c.path(part), []byte(value.Raw()))
	}
}
