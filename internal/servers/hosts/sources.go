package hosts

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/userdir"
)

// Scope is how widely an entry applies. Within a host, the narrower wins.
type Scope string

// The scopes.
const (
	Managed Scope = "managed" // an administrator's, for the whole machine
	Local   Scope = "local"   // the user's own, for one project
	Project Scope = "project" // from a file in the project, which may be a stranger's
	User    Scope = "user"
)

// source is a file that may hold servers.
type source struct {
	host   *Host
	path   string
	scope  Scope
	folder string  // where its servers run
	plugin *plugin // that brings the file, if any
}

// largest returns the size, in MiB, past which a file that was only come upon
// would hold a command up. Claude Code keeps its history in the user's file.
func (s source) largest() int64 {
	if s.scope == Project {
		return 1
	}
	return 256
}

// isThere reports whether the file can be read safely. A repository can hold a link to a device, which would
// never end.
func (s source) isThere() (os.FileInfo, bool) {
	info, err := os.Stat(s.path)
	return info, err == nil && info.Mode().IsRegular()
}

// read reads a file that was come upon.
func (s source) read() (document, error) {
	if info, isThere := s.isThere(); isThere && info.Size() > s.largest()<<20 {
		return document{}, fault.Usage.Errorf("cannot read %s: it is larger than %d MiB; name it with --config",
			Abbreviate(s.path), s.largest())
	}
	return readDocument(s.path)
}

// find returns the files that exist, each once. The user's come first, so that the home folder is no
// project, and then the nearest.
func (h *Host) find(p places, folders []string) []source {
	var found []source
	var seen []os.FileInfo
	add := func(path string, scope Scope, folder string) {
		s := source{host: h, path: path, scope: scope, folder: folder}
		info, isThere := s.isThere()
		if isThere && !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			found = append(found, s)
			seen = append(seen, info)
		}
	}
	for _, path := range expandPaths(p.user...) {
		add(path, User, folders[0])
	}
	for _, folder := range folders {
		for _, name := range p.project {
			add(filepath.Join(folder, name), Project, folder)
		}
	}
	return found
}

// projectFolders returns a folder and, inside a repository, those above it up to the root.
func projectFolders(working string) []string {
	var folders []string
	for dir := working; !slices.Contains(folders, dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return folders
		}
	}
	return folders[:1]
}

// expandPaths turns the paths of a places into those of this machine.
func expandPaths(templates ...string) []string {
	var paths []string
	for _, template := range templates {
		switch path := expandPath(template); {
		case path == "":
		case strings.Contains(template, "*"):
			matches, _ := filepath.Glob(path)
			paths = append(paths, matches...)
		default:
			paths = append(paths, filepath.Clean(path))
		}
	}
	return paths
}

func expandPath(template string) string {
	for choice := range strings.SplitSeq(template, "|") {
		isComplete := true
		path := ExpandHome(os.Expand(choice, func(reference string) string {
			name, fallback, _ := strings.Cut(reference, ":-")
			folder := cmp.Or(namedFolder(name), fallback)
			isComplete = isComplete && folder != ""
			return folder
		}))
		if isComplete && filepath.IsAbs(path) { // or a project's file could pass for the user's
			return path
		}
	}
	return ""
}

func namedFolder(name string) string {
	switch name {
	case "APP":
		folder, _ := os.UserConfigDir()
		return folder
	case "MCPRY":
		folder, err := userdir.Path("")
		if err != nil {
			return ""
		}
		folder, _ = filepath.Abs(folder)
		return folder
	}
	return os.Getenv(name)
}

// identify works out whose file the user has named: by its place, and else by its shape.
func identify(doc document, working string) source {
	s := source{path: doc.path, scope: User, folder: working}
	for i, host := range hosts {
		if slices.Contains(expandPaths(host.files.user...), doc.path) {
			s.host = &hosts[i]
			return s
		}
	}
	for i, host := range hosts {
		for _, name := range host.files.project {
			if folder, ok := strings.CutSuffix(doc.path, filepath.FromSlash("/"+name)); ok {
				return source{host: &hosts[i], path: doc.path, scope: Project, folder: filepath.Clean(folder + "/")}
			}
		}
	}
	s.host = hostByShape(doc.root)
	return s
}

func hostByShape(root rawjson.Value) *Host {
	// VS Code has this key too, but not these types.
	for _, server := range follow(root, "mcp/servers", "").Members() {
		if kind := get(server.Value, "type").Text(); kind == "local" || kind == "remote" {
			return FindHost(opencode)
		}
	}
	for i, host := range hosts {
		if slices.ContainsFunc(host.keys, func(key string) bool { return follow(root, key, "").IsObject() }) {
			return &hosts[i]
		}
	}
	return &hosts[0]
}

// follow walks one of a host's keys.
func follow(value rawjson.Value, key, project string) rawjson.Value {
	for name := range strings.SplitSeq(key, "/") {
		if name == thisProject {
			value = value.Get(project).Or(value.Get(filepath.ToSlash(project)))
		} else {
			value = get(value, name)
		}
	}
	return value
}

// ExpandHome replaces a leading ~ with the home folder.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// Abbreviate is the reverse of ExpandHome, for messages.
func Abbreviate(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, home+"/") {
		return "~" + path[len(home):]
	}
	return path
}
