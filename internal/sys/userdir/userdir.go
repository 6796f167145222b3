// Package userdir says where mcpry keeps a user's files.
package userdir

import (
	"os"
	"path/filepath"

	"mcpry/internal/fault"
)

// Variable names the environment variable that moves the folder.
const Variable = "MCPRY_CONFIG_DIR"

// Path returns the place of a file in mcpry's folder, and creates nothing.
func Path(name string) (string, error) {
	if dir := os.Getenv(Variable); dir != "" {
		return filepath.Join(dir, name), nil
	}
	base, err := os.UserConfigDir()
	if err != nil {
		return "", fault.Usage.Errorf("no folder for mcpry's files: %w", err).WithHint("set %s", Variable)
	}
	return filepath.Join(base, "mcpry", name), nil
}

// Prepare is Path for a file about to be written: it creates the folders,
// which only the user can open.
func Prepare(name string) (string, error) {
	path, err := Path(name)
	if err != nil {
		return "", err
	}
	return path, os.MkdirAll(filepath.Dir(path), 0o700)
}
