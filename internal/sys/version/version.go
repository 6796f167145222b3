// Package version knows which release this binary is, for `mcpry version` and for what we tell servers.
package version

import (
	"runtime/debug"
	"strings"
	"sync"
)

// release is set by the linker in release builds.
var release string

// String returns the release, else the version that Go derived from the
// repository, else "dev".
func String() string { return find() }

var find = sync.OnceValue(func() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "dev"
})
