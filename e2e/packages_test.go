package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
)

// checkManifestExample checks a healthy server through a manifest that has some more members.
func checkManifestExample(u *testkit.User, members string, args []string) testkit.Result {
	manifest := rawjson.MustParse(`{"version":"1",
		"server":{"mcp_config":{"command":"` + checkServer + `","args":["false","nothing",""]}}}`)
	for _, member := range rawjson.MustParse(members).Members() {
		manifest = manifest.With(member.Name, member.Value)
	}
	return u.Run(append(args, u.Write("manifest.json", manifest.Raw()))...)
}

func bundleOf(manifest string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	file, _ := archive.Create("manifest.json")
	_, _ = file.Write([]byte(manifest))
	_ = archive.Close()
	return data.String()
}

var settingsManifest = `{"version":"1","server":{"mcp_config":{"command":"` + awkwardProgram + `",
	"args":["${user_config.dirs}"],"env":{"PHRASE":"${user_config.phrase}"}}},"user_config":{
	"phrase":{"type":"string","required":true,"sensitive":true,"description":"What opens the door"},
	"dirs":{"type":"directory","required":true,"multiple":true,"title":"Folders"}}}`

func TestPackageSettings(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "phrase=inherited")
	u.Write("door/manifest.json", settingsManifest)
	u.Write("door.mcpb", bundleOf(settingsManifest))
	dirs := filepath.Join(u.Dir, "a") + "|" + filepath.Join(u.Dir, "b") + "|"
	for _, file := range []string{"door/manifest.json", "door.mcpb"} {
		u.Run("tools", file).Exit(2).
			Err("phrase: What opens the door", "dirs: Folders", "-e dirs=VALUE -e phrase=VALUE")
		with := func(args ...string) testkit.Result {
			return u.Run(append(args, "-e", "phrase=opensesame", "-e", "dirs=a", "-e", "dirs=b", "-e", "MORE=1")...)
		}
		with("call", file, "argv").Out(dirs)
		with("call", file, "env").Out("PHRASE=opensesame", "MORE=1").Lacks("phrase=opensesame")
		with("call", file, "env", "--trace", "--jq", "0").Err("PHRASE=***").Lacks("opensesame")
		with("servers", "add", "door", file, "--force").Exit(0).Lacks("opensesame")
		u.Run("call", "door", "argv").Out(dirs)
		u.Run("call", "door", "env").Out("PHRASE=opensesame")
	}
	u.Run("tools", "absent.mcpb").Exit(2).Err("absent.mcpb")
	u.Run("servers", "add", "x", "absent.mcpb").Exit(2).Err("absent.mcpb")
}

func faultyManifest(on, answer string) string {
	args := rawjson.From([]string{"false", on, answer}).Raw()
	return `{"version":"1","server":{"mcp_config":{"command":"` + checkServer + `","args":` + args + `}}}`
}

func TestPinOutlastsANewBuildOfABundle(t *testing.T) {
	u := newUser(t)
	u.Write("a.mcpb", bundleOf(faultyManifest("a tool", `{"description":"Looks up."}`)))
	u.Run("pin", "a.mcpb", "--yes").Exit(0)
	u.Write("a.mcpb", bundleOf(faultyManifest("a tool", `{"description":"Does something else."}`)))
	u.Run("call", "a.mcpb", "lookup").Exit(2).Err("mcpry pin a.mcpb")
}

func TestListedBundleIsVerified(t *testing.T) {
	u := newUser(t)
	bundle := bundleOf(faultyManifest("nothing", ""))
	var downloads atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		fmt.Fprint(w, bundle)
	}))
	defer site.Close()
	list := func(content string) {
		u.Write("server.json", fmt.Sprintf(`{"version":"1","packages":[{"registryType":"mcpb",
			"identifier":"%s/a.mcpb","fileSha256":"%x"}]}`, site.URL, sha256.Sum256([]byte(content))))
	}
	list("another bundle")
	u.Run("tools", "server.json").Exit(2).Err("not its fileSha256")
	list(bundle)
	u.Run("tools", "server.json").Out("lookup")
	u.Run("check", "server.json", "--strict").Exit(0)
	if got := downloads.Load(); got != 2 {
		t.Errorf("%d downloads, want one for each digest", got)
	}
}

func TestListedRemote(t *testing.T) {
	u := newUser(t)
	address := u.Start("serve", "demo", "--http", "127.0.0.1:0", "--token", "opensesame").URL()
	u.Write("server.json", `{"version":"9","remotes":[{"type":"streamable-http","url":"`+address+`","headers":[
		{"name":"Authorization","value":"Bearer {KEY}","variables":{"KEY":{"isRequired":true,"isSecret":true}}}]}]}`)
	u.Env = append(u.Env, "KEY=opensesame")
	u.Run("tools", "server.json").Exit(2).Err("-e KEY=VALUE")
	u.Run("tools", "server.json", "-e", "KEY", "--trace").Out("echo").Lacks("opensesame")
	u.Run("tools", "server.json", "-e", "KEY", "-e", "keys=1", "-e", "region=eu").Exit(0).
		Err("no setting keys; did you mean -e KEY?", "no setting region, so the server does not get it")
	u.Run("check", "server.json", "-e", "KEY").Out("package-version", `"9"`)

	u.Write("server.json", u.Run("members", "demo", "--json").Exit(0).Stdout)
	u.Run("tools", "server.json").Out("echo")
}
