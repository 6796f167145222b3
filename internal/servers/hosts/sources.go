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
	Local   Scope = "local"   // the user's own, for one project
	Project Scope = "project" // from a file in the project, which may be a stranger's
	User    Scope = "user"
)

// source is a file that may hold servers.
type source struct {
	host   *Host
	path   string
	scope  Scope
	folder string // where its servers run
}

// largest returns the size, in MiB, past which a file that was only come upon
// would hold a command up. Claude Code keeps its history in the user's file.
func (s source) largest() int64 {
	if s.scope == Project {
		return 1
	}
	return 256
}

// discover finds every host's files that exist, nearest first.
func discover(folders []string) (found []source, tooLarge []error) {
	seen := map[*Host][]os.FileInfo{} // two hosts may share a file through a link
	add := func(s source) {
		// A repository can hold a link to a device, which would never end.
		info, err := os.Stat(s.path)
		if err != nil || !info.Mode().IsRegular() || slices.ContainsFunc(seen[s.host], func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			return
		}
		if seen[s.host] = append(seen[s.host], info); info.Size() > s.largest()<<20 {
			tooLarge = append(tooLarge, fault.Usage.Errorf("cannot read %s: it is larger than %d MiB; name it with --config", Abbreviate(s.path), s.largest()))
		} else {
			found = append(found, s)
		}
	}
	// The user's come first, so that the home folder is no project.
	for i := range hosts {
		for _, path := range hosts[i].userFiles() {
			add(source{&hosts[i], path, User, folders[0]})
		}
	}
	for _, folder := range folders {
		for i := range hosts {
			for _, name := range hosts[i].project {
				add(source{&hosts[i], filepath.Join(folder, name), Project, folder})
			}
		}
	}
	return found, tooLarge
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

func (h *Host) userFiles() []string {
	var paths []string
	for _, template := range h.user {
		complete := true
		path := ExpandHome(os.Expand(template, func(reference string) string {
			name, fallback, _ := strings.Cut(reference, ":-")
			folder := cmp.Or(namedFolder(name), fallback)
			complete = complete && folder != ""
			return folder
		}))
		switch {
		case !complete || !filepath.IsAbs(path): // or a project's file could pass for the user's
		case strings.Contains(template, "*"):
			matches, _ := filepath.Glob(path)
			paths = append(paths, matches...)
		default:
			paths = append(paths, filepath.Clean(path))
		}
	}
	return paths
}

func namedFolder(name string) (folder string) {
	switch name {
	case "APP":
		folder, _ = os.UserConfigDir()
	case "MCPRY":
		if folder, _ = userdir.Path(""); folder != "" {
			folder, _ = filepath.Abs(folder)
		}
	default:
		folder = os.Getenv(name)
	}
	return folder
}

// identify works out whose file the user has named: by its place, and else by its shape.
func identify(doc document, working string) source {
	for i := range hosts {
		if slices.Contains(hosts[i].userFiles(), doc.path) {
			return source{&hosts[i], doc.path, User, working}
		}
	}
	for i, host := range hosts {
		for _, name := range host.project {
			if folder, ok := strings.CutSuffix(doc.path, filepath.FromSlash("/"+name)); ok {
				return source{&hosts[i], doc.path, Project, filepath.Clean(folder + "/")}
			}
		}
	}
	for i, host := range hosts {
		if slices.ContainsFunc(host.keys, func(key string) bool { return follow(doc.root, key, "").IsObject() }) {
			return source{&hosts[i], doc.path, User, working}
		}
	}
	return source{&hosts[0], doc.path, User, working}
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
