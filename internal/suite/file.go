// Package suite reads test files, runs them, and drafts one from a session.
//
// A run has three stages, so that a mistake shows before any server starts. Find and Load check each file's form.
// Runner.Plan picks the tests, reads the environment and resolves the servers. Plan.Run gives each file a session
// of its own, passes results to the caller as they come, and returns a Report. Nothing here prints.
//
// A file stays a tree of YAML nodes until a step runs, since only the tool's schema can say whether 01234 is a
// number. A Draft goes the other way: it gathers the steps of a session and writes them as a file, with variables
// in place of credentials and of the ids that the server made up.
package suite

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/sys/paths"
	"mcpry/internal/sys/textfile"
)

// formatVersion is the newest format of test file that this release reads.
const formatVersion = 1

// Schema is the JSON Schema of a test file, for editors.
//
//go:embed schema.json
var Schema string

var fileKeys = []string{
	"server", "tests", "url", "env", "env-file", "headers", "cwd", "roots", "protocol", "config", "all-tools",
	"version",
}

// errOtherYAML marks a file that is YAML, and shows no sign of being a test file.
var errOtherYAML = errors.New("this is not a test file: it has neither server nor tests")

// File is a test file whose form has been checked.
type File struct {
	Path   string // as the user named it
	folder string // absolute; the file's paths start here

	server, url, cwd, config *yaml.Node
	allTools                 bool
	revisions                []mcp.Revision // one that is empty, if the file names none
	env, headers             *yaml.Node
	envFiles, roots          []*yaml.Node
	tests                    []*test
	expressions              map[string]*expression
}

// Load reads a test file. An error names the line of the first mistake.
func Load(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileSize {
		return nil, fault.Usage.Errorf("%s is larger than %s", path, display.Size(maxFileSize)).
			WithHint("split it into several files")
	}
	data, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, folder: realPath(filepath.Dir(path))}
	err = f.parse(data)
	switch {
	case err == nil:
		return f, nil
	case !paths.IsYAML(path) && !bytes.Contains(data, []byte("tests:")):
		return nil, fault.Usage.Errorf("%s is not a test file", path).
			WithHint("name a YAML file of tests; a server goes under its server:, or after --server")
	}
	return nil, f.locate(err)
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
	if isNull(root) {
		return mistake(1, "there are no tests").WithHint(outline)
	}
	own := &yaml.Node{Kind: yaml.MappingNode, Line: root.Line}
	isTestFile := false
	for key, value := range fields(root) {
		isTestFile = isTestFile || slices.Contains([]string{"server", "tests", "test"}, strings.ToLower(key.Value))
		if !strings.HasPrefix(key.Value, "x-") { // those are homes for anchors
			own.Content = append(own.Content, key, value)
		}
	}
	if !isTestFile {
		return fault.Usage.Errorf("%w", errOtherYAML).WithHint(outline)
	}
	f.expressions = map[string]*expression{}
	p := &parser{saved: map[string]*test{}, expressions: f.expressions, snapshotNames: map[string]int{}}
	if version := get(own, "version"); p.number(version, "version", formatVersion) > formatVersion {
		return mistake(version.Line, "this file has format %s, and this mcpry reads up to %d",
			version.Value, formatVersion).WithHint("install a newer mcpry")
	}
	p.keys(own, "a test file", fileKeys)
	f.parseServer(p, own)

	tests := get(own, "tests")
	if isNull(tests) || len(items(tests)) == 0 {
		p.fail(mistake(cmp.Or(tests, own).Line, "there are no tests").WithHint(outline))
	} else if tests.Kind != yaml.SequenceNode {
		p.fail(mistake(tests.Line, "tests must be a list").WithHint(`start each test with "- "`))
	}
	for i := 0; p.err == nil && i < len(tests.Content); i++ {
		f.tests = append(f.tests, p.test(tests.Content[i]))
	}
	return p.err
}

func (f *File) parseServer(p *parser, root *yaml.Node) {
	f.server, f.url, f.cwd, f.config = get(root, "server"), get(root, "url"), get(root, "cwd"), get(root, "config")
	p.texts(f.server, "server")
	p.text(f.url, "url")
	p.text(f.cwd, "cwd")
	p.text(f.config, "config")
	f.envFiles = p.texts(get(root, "env-file"), "env-file")
	f.roots = p.texts(get(root, "roots"), "roots")
	f.env = p.settings(get(root, "env"), "env")
	f.headers = p.settings(get(root, "headers"), "headers")
	f.allTools = p.boolean(get(root, "all-tools"), "all-tools", false)
	for _, n := range p.texts(get(root, "protocol"), "protocol") {
		revision := mcp.Revision(n.Value)
		if !revision.Known() {
			p.fail(mistake(n.Line, "unknown revision %s", revision).
				WithHint("the newest two are %s and %s", mcp.Latest, mcp.LatestStateful))
		}
		if !slices.Contains(f.revisions, revision) {
			f.revisions = append(f.revisions, revision)
		}
	}
	if f.revisions == nil {
		f.revisions = []mcp.Revision{""}
	}
	p.references(f.server, f.url, f.cwd, f.config, get(root, "env-file"), get(root, "roots"), f.env, f.headers)
}
