package auth

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
)

func TestLockedKeyringTimesOutAndRecovers(t *testing.T) {
	t.Setenv(KeyringVariable, "")
	synctest.Test(t, func(t *testing.T) {
		notices := make(chan string, 1)
		k := &systemKeyring{tap: func(e wire.Event) { notices <- e.Text }}
		unlocked := make(chan struct{})
		err := k.call(t.Context(), func() error {
			<-unlocked
			return nil
		})
		_, hint := fault.Explain(err)
		if fault.KindOf(err) != fault.Timeout || !strings.Contains(hint, KeyringVariable) {
			t.Errorf("got %v, with the hint %q", err, hint)
		}
		if notice := <-notices; !strings.Contains(notice, "locked") {
			t.Errorf("while it waited it said %q", notice)
		}
		answers := func() error { return nil }
		if err := k.call(t.Context(), answers); !errors.Is(err, errKeyringSilent) {
			t.Errorf("a second dialog was opened behind the first: %v", err)
		}
		close(unlocked)
		synctest.Wait()
		if err := k.call(t.Context(), answers); err != nil {
			t.Errorf("once it is unlocked: %v", err)
		}
	})
}
