package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/zalando/go-keyring"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
)

// KeyringVariable keeps logins in files when it is "off".
const KeyringVariable = "MCPRY_KEYRING"

const (
	keyringService = "mcpry"
	// keyringPart fits the keyrings of Windows and macOS, which a pair of JWTs often does not.
	keyringPart = 2000
	// keyringPatience is time enough to type a password, where the keyring shows a dialog.
	keyringPatience = 20 * time.Second
)

var (
	errKeyringSilent = errors.New("the system's keyring did not answer")
	errKeyringOff    = errors.New(KeyringVariable + " is off")
)

// systemKeyring keeps texts of any length in the system's keyring, and does not wait for ever on a locked one.
type systemKeyring struct {
	tap       wire.Tap
	abandoned atomic.Int32 // calls that ran out of time, and have not returned yet
}

// get joins the parts of a text.
func (k *systemKeyring) get(ctx context.Context, names []string) (string, error) {
	var text strings.Builder
	err := k.call(ctx, func() error {
		for _, name := range names {
			part, err := keyring.Get(keyringService, name)
			if err != nil {
				return err
			}
			text.WriteString(part)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return text.String(), nil
}

// put stores a text in parts, under new names.
func (k *systemKeyring) put(ctx context.Context, text string) (names []string, _ error) {
	batch := rand.Text()
	for text != "" {
		end := min(len(text), keyringPart)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		name, part := fmt.Sprintf("login-%s-%d", batch, len(names)), text[:end]
		if err := k.call(ctx, func() error { return keyring.Set(keyringService, name, part) }); err != nil {
			_ = k.drop(ctx, names)
			return nil, err
		}
		names = append(names, name)
		text = text[end:]
	}
	return names, nil
}

func (k *systemKeyring) drop(ctx context.Context, names []string) error {
	for _, name := range names {
		err := k.call(ctx, func() error { return keyring.Delete(keyringService, name) })
		if err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return err
		}
	}
	return nil
}

// call bounds a call of the library, which cannot be cancelled. A locked keyring holds it until someone answers
// a dialog, perhaps on a screen that nobody sees. Until then, further calls fail at once.
func (k *systemKeyring) call(ctx context.Context, work func() error) error {
	if strings.EqualFold(os.Getenv(KeyringVariable), "off") {
		return errKeyringOff
	}
	if k.abandoned.Load() > 0 {
		return keyringIsSilent()
	}
	defer transport.WaitForUser(ctx)()
	done := make(chan error, 1)
	go func() { done <- work() }()
	notice := time.AfterFunc(2*time.Second, func() {
		k.tap.Text(wire.Notice, "waiting for the system's keyring, which may be locked")
	})
	defer notice.Stop()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(keyringPatience):
		k.abandoned.Add(1)
		go func() {
			<-done
			k.abandoned.Add(-1)
		}()
		return keyringIsSilent()
	}
}

func keyringIsSilent() error {
	return fault.Timeout.Errorf("%w within %s, and may be locked", errKeyringSilent, keyringPatience).
		WithHint("unlock it; or set %s=off and log in again, which keeps the login in a file", KeyringVariable)
}
