package suite

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/sys/filewatch"
)

// Find loads the files that are named, and the test files under the folders.
// Other YAML in a folder is passed over with a warning.
func Find(paths []string, tap wire.Tap) ([]*File, error) {
	var files []*File
	seen := map[string]bool{}
	for _, path := range paths {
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

func candidatesIn(path string) (paths []string, isFolder bool, _ error) {
	if !isDir(path) {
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
		case !hidden && !entry.IsDir() && isYAML(name):
			paths = append(paths, name)
		}
		return nil
	})
	return paths, true, err
}

// Trees returns where Find looks, so that it can be watched.
func Trees(paths []string) []filewatch.Tree {
	trees := make([]filewatch.Tree, len(paths))
	for i, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		trees[i] = filewatch.Tree{Folder: path, Deep: true, Matches: isYAML}
		if !isDir(path) {
			isTheFile := func(name string) bool { return name == filepath.Base(path) }
			trees[i] = filewatch.Tree{Folder: filepath.Dir(path), Matches: isTheFile}
		}
	}
	return trees
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isYAML(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".yaml" || extension == ".yml"
}

// realPath returns an absolute path without links, from which .. means what it seems to.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func inFolder(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		return abs
	}
	return path
}
