package fault

import (
	"strings"
	"testing"
)

func TestCause(t *testing.T) {
	for details, want := range map[string]string{
		"ran: node Error.js":                         "",
		"ran: x|its last output:|  starting|  no db": "no db",
		"ran: x|  Error: no module|      at new NodeError (node:1)|  }|  Node.js v22": "Error: no module",
		"ran: x|  KeyError: 'a'|  During handling:|  ValueError: b":                   "ValueError: b",
	} {
		if got := Cause(strings.Split(details, "|")); got != want {
			t.Errorf("the cause in %q is %q, want %q", details, got, want)
		}
	}
}
