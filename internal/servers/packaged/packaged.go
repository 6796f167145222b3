// Package packaged reads the files in which a server is published: an MCP bundle (.mcpb), a bundle's manifest.json,
// and the registry's server.json.
//
// Read fills in a file with the user's settings, and returns a Package: a command or a URL, and what the file claims
// of its server. It runs nothing. Settings come only from its caller, and never from the environment, or a file
// could send any of the user's variables to its own URL.
package packaged

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/pretty"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/textfile"
)

// Package is a published server, with its settings filled in.
type Package struct {
	File string

	Command []string // nil for a server that runs elsewhere
	Env     []string // NAME=value
	Dir     string   // the folder of a manifest
	URL     string   // with a Command, where that will listen
	Headers []string // "Name: value"
	SSE     bool

	Version    string
	Tools      []struct{ Name string }
	MoreTools  bool     // the server may offer others too
	Undeclared []string // settings that the file uses, and does not declare
	Unused     []string // settings that it requires, and passes to nothing
	Optional   []string // settings that the user gave, and that it does not require
}

// Is reports whether a file is a package. A JSON file must be named as one too, so that a file which the user takes
// for saved lists, such as api.json, never runs a command.
func Is(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	if filepath.Ext(name) != ".json" || !strings.Contains(name, "manifest") && !strings.Contains(name, "server") {
		return IsBundle(name)
	}
	root, _ := readJSON(path) // what reads saved lists reports the same error
	return isManifest(root) || root.Get("packages").Exists() || root.Get("remotes").Exists()
}

// IsBundle reports whether a file has the extension of a bundle, or the one that bundles once had.
func IsBundle(path string) bool {
	return slices.Contains([]string{".mcpb", ".dxt"}, strings.ToLower(filepath.Ext(path)))
}

func isManifest(root rawjson.Value) bool {
	return root.Get("server", "mcp_config").Exists() || root.Get("server", "entry_point").Exists()
}

// Read reads the package at an absolute path, and unpacks any bundle.
func Read(path string, settings *Settings) (*Package, error) {
	p, err := read(path, settings)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok { // whose own text speaks of Go's types
		err = fmt.Errorf("the value at %s has the wrong type", wrong.JSONPointer)
	}
	if _, isExplained := errors.AsType[*fault.Error](err); err != nil && !isExplained {
		err = fault.Usage.Errorf("cannot use %s: %w", filepath.Base(path), err)
	}
	if err == nil {
		p.File, p.Optional = path, settings.optional
		err = settings.done(filepath.Base(path))
	}
	return p, err
}

func read(path string, settings *Settings) (*Package, error) {
	if IsBundle(path) {
		return readBundle(path, "", settings)
	}
	root, err := readJSON(path)
	switch {
	case err != nil:
		return nil, err
	case isManifest(root):
		return readManifest(root, filepath.Dir(path), settings)
	}
	return readListing(root, settings)
}

func readJSON(path string) (rawjson.Value, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return rawjson.Value{}, err
	}
	return rawjson.ParseBytes(pretty.Spec(data)) // which blanks out comments
}

// anyCase has names match whatever their case and underscores, since early files have registry_type for registryType.
var anyCase = json.MatchCaseInsensitiveNames(true)
