// Package skill reads the entries of the Skills extension, and holds a skill's files to them.
//
// A skill is a folder of resources: a SKILL.md with instructions for a model, and any supporting files. The
// server describes it in an entry, which repeats the front matter of SKILL.md and gives each file's size and
// digest. Parse refuses an entry that breaks the extension's rules, Locate finds a file in it, and Verify says
// whether some bytes are that file. The entry comes from the same server as the files, so a match proves only
// that the two agree.
package skill

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

// The extension's names.
const (
	Extension = "io.modelcontextprotocol/skills"
	MethodGet = "skills/get"
	MainFile  = "SKILL.md"
)

// List is the listing of a server's skills. It may be partial.
var List = &mcp.List{Noun: "skill", Method: "skills/list", Field: "skills", Key: "uri", Capability: "resources"}

// Skill is an entry.
type Skill struct {
	JSON        rawjson.Value
	URI         string // of its SKILL.md
	Name        string // a label, which another skill may share
	Description string
	Files       []File // none if it is Dynamic
	Dynamic     bool   // the server makes its files on demand, so they have no digests
}

// File is one of a skill's files. A dynamic skill's has only a path and a URI.
type File struct {
	Path   string // from the skill's folder
	URI    string
	Digest string
	Size   int
}

// Parse reads an entry. Even with an error it returns the URI, name and description, for a listing to show.
func Parse(entry rawjson.Value) (Skill, error) {
	entry = entry.Indexed()
	name, description := entry.Get("frontmatter", "name"), entry.Get("frontmatter", "description")
	resources := entry.Get("resources")
	s := Skill{JSON: entry, URI: entry.Get("uri").Text(), Name: name.Text(), Description: description.Text()}
	switch {
	case !name.IsString() || s.Name == "" || !description.IsString():
		return s, errors.New("its frontmatter lacks a name or a description")
	case strings.Contains(s.Name, "/") || !strings.HasSuffix(s.URI, "/"+s.Name+"/"+MainFile):
		return s, fmt.Errorf("its URI does not end in its name and /%s", MainFile)
	case resources.Text() == "dynamic":
		s.Dynamic = true
		return s, nil
	case !resources.IsArray():
		return s, errors.New(`its resources are neither a list nor "dynamic"`)
	}
	seen := map[string]bool{}
	for resource := range resources.Items() {
		file, err := s.parseFile(resource)
		if err == nil && seen[file.Path] {
			err = errors.New("is listed twice")
		}
		if err != nil {
			return s, fmt.Errorf("its file %q %w", excerpt(file.URI), err)
		}
		seen[file.Path] = true
		s.Files = append(s.Files, file)
	}
	if main, _ := s.Locate(MainFile); main.URI != s.URI {
		return s, fmt.Errorf("its resources lack its %s", MainFile)
	}
	return s, nil
}

func (s Skill) parseFile(resource rawjson.Value) (File, error) {
	file := File{URI: resource.Get("uri").Text(), Digest: resource.Get("digest").Text()}
	escaped, isInside := strings.CutPrefix(file.URI, s.folder())
	file.Path = unescape(escaped)
	if !isInside || !isPlainPath(file.Path) {
		return file, errors.New("is outside its folder")
	}
	if !isDigest(file.Digest) {
		return file, errors.New("has no digest of the form sha256: and 64 lower-case hexadecimal digits")
	}
	size, err := strconv.Atoi(resource.Get("size").Canonical().Raw())
	if err != nil || size < 0 {
		return file, errors.New("has no size in bytes")
	}
	file.Size = size
	return file, nil
}

// folder returns what the URI of each file starts with.
func (s Skill) folder() string { return strings.TrimSuffix(s.URI, MainFile) }

func unescape(path string) string {
	if unescaped, err := url.PathUnescape(path); err == nil {
		return unescaped
	}
	return path
}

// isPlainPath reports whether a path stays inside its folder on any system.
func isPlainPath(path string) bool {
	return path != "." && fs.ValidPath(strings.ReplaceAll(path, `\`, "/"))
}

func isDigest(text string) bool {
	digits, isSHA256 := strings.CutPrefix(text, "sha256:")
	return isSHA256 && len(digits) == 2*sha256.Size && strings.Trim(digits, "0123456789abcdef") == ""
}

// Digest returns the digest of some bytes, as an entry spells it.
func Digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// IsNamed reports whether a name is the skill's own, or the end of its path, as in billing/refunds.
func (s Skill) IsNamed(name string) bool {
	return name == s.Name || strings.HasSuffix(s.folder(), "/"+name+"/")
}

// Locate finds a file by its path or its URI. Only a dynamic skill has files that its entry does not list.
func (s Skill) Locate(name string) (_ File, found bool) {
	path := strings.TrimPrefix(name, "./")
	if escaped, isURI := strings.CutPrefix(name, s.folder()); isURI {
		path = unescape(escaped)
	}
	if s.Dynamic && isPlainPath(unescape(path)) {
		return File{Path: path, URI: s.folder() + (&url.URL{Path: path}).EscapedPath()}, true
	}
	if i := slices.IndexFunc(s.Files, func(f File) bool { return f.Path == path }); i >= 0 {
		return s.Files[i], true
	}
	return File{}, false
}

// Verify says how the content of a file differs from what the entry promises.
func (s Skill) Verify(file File, content []byte) error {
	switch {
	case s.Dynamic:
	case len(content) != file.Size:
		return fmt.Errorf("its size is %d bytes, but the entry says %d", len(content), file.Size)
	case Digest(content) != file.Digest:
		return fmt.Errorf("its digest is %s, but the entry says %s", Digest(content), file.Digest)
	}
	if file.Path == MainFile {
		return compareFrontMatter(string(content), s.JSON.Get("frontmatter"))
	}
	return nil
}

func excerpt(text string) string { return fault.Excerpt(text, 100) }
