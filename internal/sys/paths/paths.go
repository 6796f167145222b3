// Package paths places and inspects the paths that people write. None of its functions fails.
package paths

import (
	"os"
	"path/filepath"
	"strings"
)

// Under starts a relative path in a folder, which is empty for the working folder.
func Under(folder, path string) string {
	if folder == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// Absolute is Under for a path that must mean the same from any folder.
func Absolute(folder, path string) string {
	path = Under(folder, path)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// Real returns a path without links, or as it is if there is no such file.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// IsFolder reports whether a path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsYAML goes by a file's extension.
func IsYAML(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}
