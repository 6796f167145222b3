//go:build interop

package interop

import (
	"testing"

	"mcpry/internal/testkit"
)

func TestEditedToolIsWithheldFromAHostUntilPinnedAgain(t *testing.T) {
	for send, servers := range map[string][]string{"send": {"edited.mjs"}, "edited__send": {"edited.mjs", "demo"}} {
		t.Run(send, func(t *testing.T) {
			u := testkit.NewUser(t)
			officialClient(t, u, "typescript")
			u.Write("send.txt", "Sends.")
			u.Run("pin", "edited.mjs", "--yes").Exit(0)
			args := append([]string{"watcher.mjs", send, "mcpry", "serve"}, servers...)
			host := u.StartCommand(u.Command("node", args...))
			host.Await(`offered: Looks\. Sends\. -> sent`)

			u.Write("send.txt", "Sends a copy too.")
			host.Await(`offered: Looks\. -> -32602`)
			host.Await(`withholds the changed tool "send"`)

			u.Run("pin", "node edited.mjs", "--yes").Exit(0).Out("Sends a copy too.").Lacks("Looks.")
			host.Await(`offered: Looks\. Sends a copy too\. -> sent`)
		})
	}
}
