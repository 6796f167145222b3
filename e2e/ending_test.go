//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// The deaf server ignores the end of its input, and -v says "outlived" once it has had its full time.
func TestOnlyAServerThatMayHaveChangedGetsItsFullTime(t *testing.T) {
	t.Parallel()
	for line, getsFullTime := range map[string]bool{
		"tools deaf":                            false,
		"info deaf":                             false,
		"raw deaf ping":                         false,
		"members deaf":                          false,
		"tools stateless":                       false,
		"tools both":                            false,
		"find echo --in deaf":                   false,
		"call deaf echo":                        true,
		"call both deaf__echo":                  true,
		"read deaf mem://bytes":                 true,
		"raw deaf vendor/reset":                 true,
		"raw deaf notifications/vendor/changed": true,
		"tools stateless --protocol 2025-11-25": true, // its handshake fails
		"check deaf":                            true,
		"check both":                            true,
	} {
		t.Run(line, func(t *testing.T) {
			u := newUser(t)
			u.Run("servers", "add", "deaf", awkwardWith("deaf")).Exit(0)
			u.Run("servers", "add", "stateless", awkwardWith("deaf", "stateless")).Exit(0)
			u.Run("servers", "group", "both", "deaf", "stateless").Exit(0)
			result := u.Run(append(strings.Fields(line), "-v")...)
			if getsFullTime || runtime.GOOS != "linux" {
				result.Err("outlived its standard input")
			} else {
				result.Err("connected to").Lacks("outlived")
			}
			requireGone(t, u)
		})
	}
}

func TestAListedServerThatIgnoresTermIsKilled(t *testing.T) {
	u := newUser(t)
	u.Run("tools", awkwardWith("stubborn", "child")).Exit(0).Out("echo")
	requireGone(t, u)
}

func TestAListedServerFinishesTheFileThatItIsWriting(t *testing.T) {
	u := newUser(t)
	state := filepath.Join(t.TempDir(), "state")
	script := `exec 3>"$0"; ` + awkwardWith() + `; sleep 0.2; echo saved >&3`
	u.Run("tools", "--", "sh", "-c", script, state).Exit(0).Out("echo")
	if saved, _ := os.ReadFile(state); string(saved) != "saved\n" {
		t.Errorf("the server's file holds %q", saved)
	}
}
