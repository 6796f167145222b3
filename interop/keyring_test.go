//go:build interop && linux

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcpry/internal/testkit"
)

// privateBus is a session bus that starts no service by itself, so nothing on it shows a dialog.
const privateBus = `<busconfig>
  <type>session</type>
  <listen>unix:dir=%s</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>`

// startKeyring gives the user an unlocked gnome-keyring of their own, and lets mcpry use it.
func startKeyring(t *testing.T, u *testkit.User) *testkit.Process {
	t.Helper()
	sockets := loginMust(os.MkdirTemp("", "bus")) // a socket's path must be short
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	config := u.Write("bus.conf", fmt.Sprintf(privateBus, sockets))
	bus := u.StartCommand(u.Command("dbus-daemon", "--config-file", config, "--nofork", "--print-address"))
	address := strings.TrimSpace(bus.Await(`unix:\S+\n`))
	u.Env = append(u.Env, "MCPRY_KEYRING=", "DBUS_SESSION_BUS_ADDRESS="+address, "XDG_RUNTIME_DIR="+sockets)

	cmd := u.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	cmd.Stdin = strings.NewReader("password")
	daemon := u.StartCommand(cmd)
	isUp := func() bool {
		return callKeyring(u, "org.freedesktop.Secret.Service.ReadAlias", "string:default").Stdout != ""
	}
	if !testkit.Eventually(isUp) {
		t.Fatalf("the keyring did not start: %s", daemon.Stderr.String())
	}
	return daemon
}

func callKeyring(u *testkit.User, call ...string) testkit.Result {
	args := []string{"--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"}
	return u.StartCommand(u.Command("dbus-send", append(args, call...)...)).Wait()
}

func keyringItems(u *testkit.User) int {
	found := callKeyring(u, "org.freedesktop.Secret.Service.SearchItems", "dict:string:string:service,mcpry")
	return strings.Count(found.Exit(0).Stdout, "object path")
}

func TestLoginInARealKeyring(t *testing.T) {
	u := testkit.NewUser(t)
	daemon := startKeyring(t, u)
	server, address := guardedByOIDCProvider(t, u, "9", "bearer") // so short that each request renews the token
	runLoginAsAda(t, u, address).Out("the system's keyring")
	stored := keyringItems(u)
	u.Run("call", address, "whoami").Prints("ada notes:read\n")
	server.Await("granted refresh_token")
	if now := keyringItems(u); stored == 0 || now != stored {
		t.Errorf("the keyring had %d items, and after a refresh %d", stored, now)
	}
	files := loginMust(filepath.Glob(filepath.Join(u.Home, "mcpry", "logins", "*.json")))
	if text := string(loginMust(os.ReadFile(files[0]))); strings.Contains(text, "Token") {
		t.Errorf("the file holds the login:\n%s", text)
	}

	// A stopped daemon is as silent as one that waits for a password.
	daemon.Signal(syscall.SIGSTOP)
	silent := u.Run("call", address, "whoami")
	daemon.Signal(syscall.SIGCONT)
	silent.Exit(4).Err("keyring did not answer", "MCPRY_KEYRING=off")

	u.Run("logout", address).Exit(0).Lacks("warning")
	if left := keyringItems(u); left > 0 {
		t.Errorf("logout left %d items", left)
	}
}

func TestLoginInALockedKeyring(t *testing.T) {
	u := testkit.NewUser(t)
	startKeyring(t, u)
	_, address := guardedByOIDCProvider(t, u, "3600", "bearer")
	runLoginAsAda(t, u, address).Out("the system's keyring")
	callKeyring(u, "org.freedesktop.Secret.Service.Lock", "array:objpath:/org/freedesktop/secrets/collection/login").
		Exit(0)

	u.Run("call", address, "whoami").Exit(3).Err("may be locked")
	u.Run("logout", address).Exit(3).Err("may be locked", "--force")
	u.Env = append(u.Env, "MCPRY_KEYRING=off")
	runLoginAsAda(t, u, address).Out("logins")
	u.Run("call", address, "whoami").Prints("ada notes:read\n")
}
