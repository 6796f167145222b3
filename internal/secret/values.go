package secret

import (
	"maps"
	"slices"
)

// Values returns the secrets so far, for another process of the same user that must mask them too.
func Values() []string {
	known.RLock()
	defer known.RUnlock()
	return slices.Collect(maps.Keys(known.values))
}
