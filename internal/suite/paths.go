package suite

import (
	"net/url"
	"path/filepath"
	"strings"

	"mcpry/internal/session"
)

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

func rootPath(root session.Root) string {
	address, err := url.Parse(root.URI)
	if err != nil {
		return root.URI
	}
	if path := strings.TrimPrefix(address.Path, "/"); filepath.VolumeName(path) != "" {
		return path
	}
	return address.Path
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		return abs
	}
	return path
}
