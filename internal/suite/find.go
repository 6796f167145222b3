package suite

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/sys/filewatch"
	"mcpry/internal/sys/paths"
)

// Find loads the files that are named, and the test files under the folders.
// Other YAML in a folder is passed over with a warning.
func Find(named []string, tap wire.Tap) ([]*File, error) {
	var files []*File
	seen := map[string]bool{}
	for _, path := range named {
		candidates, isFolder, err := candidatesIn(path)
		if err != nil {
			return nil, err
		}
		found := false
		for _, candidate := range candidates {
			file, err := Load(candidate)
			if isFolder && errors.Is(err, errOtherYAML) {
				tap.Warnf("passed over %s, which has neither server nor tests", candidate)
				continue
			} else if err != nil {
				return nil, err
			}
			found = true
			if !seen[absolute(candidate)] {
				seen[absolute(candidate)] = true
				files = append(files, file)
			}
		}
		if !found {
			return nil, fault.Usage.Errorf("there are no test files in %s", path).
				WithHint("their names end in .yaml or .yml")
		}
	}
	return files, nil
}

func candidatesIn(path string) (found []string, isFolder bool, _ error) {
	if !paths.IsFolder(path) {
		return []string{path}, false, nil
	}
	root := path + string(filepath.Separator) // which follows a link
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fault.Usage.Errorf("cannot look for tests: %w", err)
		}
		isOthers := slices.Contains([]string{"node_modules", "venv", "vendor"}, entry.Name())
		hidden := name != root && (strings.HasPrefix(entry.Name(), ".") || isOthers)
		switch {
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case !hidden && !entry.IsDir() && paths.IsYAML(name):
			found = append(found, name)
		}
		return nil
	})
	return found, true, err
}

// Trees returns where Find looks, so that it can be watched.
func Trees(named []string) (trees []filewatch.Tree) {
	for _, path := range named {
		trees = append(trees, filewatch.TreeOf(path, paths.IsYAML))
	}
	return trees
}

// realPath returns an absolute path without links, from which .. means what it seems to.
func realPath(path string) string { return paths.Real(paths.Absolute("", path)) }

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		return abs
	}
	return path
}
