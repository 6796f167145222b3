// Package userdir says where mcpry keeps a user's files: saved servers, approvals, logins and history.
//
// They are all in one folder, which is "mcpry" in the system's folder for settings unless a variable moves it.
// Use Path to read and Prepare to write, so that a command which only reads leaves nothing behind.
package userdir

import (
	"io/fs"
	"os"
	"path/filepath"

	"mcpry/internal/fault"
)

// Variable names the environment variable that moves the folder.
const Variable = "MCPRY_CONFIG_DIR"

// ManagedVariable names the one that moves the folder where an administrator lists servers for Claude Code.
const ManagedVariable = "MCPRY_MANAGED_DIR"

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

// Remove deletes what is unwanted in one of the folders that hold a cache. What it cannot delete stays.
func Remove(name string, isUnwanted func(fs.FileInfo) bool) {
	folder, _ := Path(name)
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if info, err := file.Info(); err == nil && isUnwanted(info) {
			_ = os.RemoveAll(filepath.Join(folder, file.Name()))
		}
	}
}
