// Package suite reads test files, runs them and reports on them, and drafts one from a session.
package suite

import (
	"bytes"
	"cmp"
	_ "embed" // for Schema
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/sys/textfile"
)

// formatVersion is the newest format of test file that this release reads.
const formatVersion = 1

// Schema is the JSON Schema of a test file, for editors.
//
//go:embed schema.json
var Schema string

var fileKeys = []string{"server", "tests", "env", "env-file", "headers", "cwd", "roots", "protocol", "config", "version"}

// errOtherYAML marks a file that is YAML, and shows no sign of being a test file.
var errOtherYAML = errors.New("this is not a test file: it has neither server nor tests")

// File is a test file whose form has been checked.
type File struct {
	Path   string // as the user named it
	folder string // absolute; the file's paths start here

	server, cwd, config *node
	revision            mcp.Revision
	env, headers        []field
	envFiles, roots     []*node
	tests               []*test
	expressions         expressions
}

// Load reads a test file. An error names the line of the first mistake.
func Load(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileSize {
		return nil, fault.Usage.Errorf("%s is larger than %s", path, display.Size(maxFileSize)).WithHint("split it into several files")
	}
	data, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path}
	if f.folder, err = realPath(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := f.parse(data); err != nil && !isYAML(path) && !bytes.Contains(data, []byte("tests:")) {
		return nil, fault.Usage.Errorf("%s is not a test file", path).WithHint("name a YAML file of tests; a server goes under its server:, or after --server")
	} else if err != nil {
		return nil, f.locate(err)
	}
	return f, nil
}

// locate puts the file's name before an error, and its line where it has one.
func (f *File) locate(err error) error {
	if at, ok := errors.AsType[*lineError](err); ok {
		return fault.KindOf(err).Errorf("%s:%d: %w", f.Path, at.line, err)
	}
	return fault.KindOf(err).Errorf("%s: %w", f.Path, err)
}

func (f *File) parse(data []byte) error {
	root, err := parseYAML(data)
	if err != nil {
		return err
	}
	const outline = "a test file has server: and a list under tests:; see mcpry test --help"
	if root.isNull() {
		return mistake(1, "there are no tests").WithHint(outline)
	}
	isTelling := func(f field) bool {
		return slices.Contains([]string{"server", "tests", "test"}, strings.ToLower(f.name))
	}
	if !slices.ContainsFunc(root.fields, isTelling) {
		return fault.Usage.Errorf("%w", errOtherYAML).WithHint(outline)
	}
	f.expressions = expressions{}
	p := &parser{saved: map[string]*test{}, expressions: f.expressions}
	if version := root.get("version"); p.number(version, "version", formatVersion) > formatVersion {
		return mistake(version.line, "this file has format %s, and this mcpry reads up to %d", version.text, formatVersion).WithHint("install a newer mcpry")
	}
	root.fields = slices.DeleteFunc(root.fields, func(f field) bool { return strings.HasPrefix(f.name, "x-") }) // homes for anchors
	p.keys(root, "a test file", fileKeys)
	f.parseServer(p, root)

	tests := root.get("tests")
	if tests == nil || tests.isNull() || tests.kind == listNode && len(tests.items) == 0 {
		p.fail(mistake(cmp.Or(tests, root).line, "there are no tests").WithHint(outline))
	} else if tests.kind != listNode {
		p.fail(mistake(tests.line, "tests must be a list").WithHint(`start each test with "- "`))
	}
	for i := 0; p.err == nil && i < len(tests.items); i++ {
		f.tests = append(f.tests, p.test(tests.items[i]))
	}
	return p.err
}

func (f *File) parseServer(p *parser, root *node) {
	f.server, f.cwd, f.config = root.get("server"), root.get("cwd"), root.get("config")
	p.texts(f.server, "server")
	p.text(f.cwd, "cwd")
	p.text(f.config, "config")
	f.envFiles, f.roots = p.texts(root.get("env-file"), "env-file"), p.texts(root.get("roots"), "roots")
	f.env, f.headers = p.settings(root.get("env"), "env"), p.settings(root.get("headers"), "headers")
	revision := root.get("protocol")
	if f.revision = mcp.Revision(p.text(revision, "protocol")); revision != nil && !f.revision.Known() {
		p.fail(mistake(revision.line, "unknown revision %s", f.revision).WithHint("the newest two are %s and %s", mcp.Latest, mcp.LatestStateful))
	}
	for _, n := range []*node{f.server, f.cwd, f.config, root.get("env-file"), root.get("roots"), root.get("env"), root.get("headers")} {
		p.references(n)
	}
}
