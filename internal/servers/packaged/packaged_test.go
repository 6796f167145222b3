package packaged

import (
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/userdir"
)

func given(words string) *Settings {
	s := &Settings{Given: map[string][]string{}, Absolute: func(path string) string { return "/here/" + path }}
	s.Download = func(string, *os.File) error { return fs.ErrNotExist }
	for word := range strings.FieldsSeq(words) {
		name, value, _ := strings.Cut(word, "=")
		s.Given[name] = append(s.Given[name], value)
	}
	return s
}

func write(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// outcome spells what Read gives, with DIR for the file's folder.
func outcome(path, settings string) string {
	p, err := Read(path, given(settings))
	if err != nil {
		details, hint := fault.Explain(err)
		return fmt.Sprintf("error: %v %v %s", err, details, hint)
	}
	text := fmt.Sprint(strings.Join(p.Command, "|"), " ", p.Env, " ", p.URL, " ", p.Headers)
	return strings.ReplaceAll(text, filepath.Dir(path), "DIR")
}

const notesManifest = `{"version":"1.0.0","server":{"entry_point":"s.js","mcp_config":{"command":"node",
	"args":["${__dirname}/s.js","--tag","${user_config.tag}","${user_config.dirs}","${other}"],
	"env":{"KEY":"${user_config.key}","LIMIT":"${user_config.limit}","TAG":"#${user_config.tag}"}}},
	"user_config":{"key":{"type":"string","required":true,"description":"Your key"},"tag":{"type":"string"},
	"limit":{"type":"number","default":10,"min":1,"max":99},"dirs":{"type":"directory","multiple":true}}}`

const notesListing = `{"version":"2.0.0","packages":[{"registryType":"cargo","identifier":"notes"},
	{"registryType":"npm","registryBaseUrl":"https://registry.npmjs.org","identifier":"@a/notes","version":"2.0.1",
	"runtimeHint":"npx","runtimeArguments":[{"type":"positional","value":"-y"}],
	"packageArguments":[{"type":"positional","value":"serve"},{"type":"named","name":"--port","default":"81"},
		{"type":"named","name":"--mode","choices":["a","b"]},
		{"type":"positional","valueHint":"dir","format":"filepath","isRepeated":true}],
	"environmentVariables":[{"name":"KEY","isRequired":true,"description":"Your key"}],
	"transport":{"type":"streamable-http","url":"http://localhost:{--port}/mcp"}}]}`

func TestRead(t *testing.T) {
	one := func(members string) string { return `{"packages":[{"identifier":"x","version":"1",` + members + `}]}` }
	system := strings.Replace(runtime.GOOS, "windows", "win32", 1)
	for _, c := range []struct{ file, settings, want string }{
		{notesManifest, "key=k", "node|DIR/s.js|--tag||${other} [KEY=k LIMIT=10]"},
		{notesManifest, "key=old key=${HOME} tag=t dirs=a dirs=b limit=99",
			"node|DIR/s.js|--tag|t|/here/a|/here/b|${other} [KEY=${HOME} LIMIT=99 TAG=#t]"},
		{"\uFEFF// mine\r\n" + notesManifest, "key=k", "[KEY=k LIMIT=10]"},
		{notesManifest, "", "lacks required settings, so nothing was run [key: Your key] add -e key=VALUE"},
		{notesManifest, "key=", "lacks required settings"},
		{notesManifest, "key=k limit=100", "limit must be at most 99"},
		{notesManifest, "key=k limit=NaN", "limit must be a number"},
		{`{"server":{"type":"uv","entry_point":"s.py"}}`, "", "uv|run|--quiet|s.py []"},
		{`{"server":{"type":"node","entry_point":"s.js"}}`, "", "has no server.mcp_config.command"},
		{`{"server":{"mcp_config":{"command":"a","args":"b"}}}`, "", "/server/mcp_config/args has the wrong type"},
		{`{"server":{"mcp_config":{"command":"a","args":["1"],"env":{"A":"1"},
			"platform_overrides":{"` + system + `":{"command":"b","env":{"B":"2"}},"other":{"args":[]}}}}}`,
			"", "b|1 [B=2]"},

		{notesListing, "KEY=k", "npx|-y|@a/notes@2.0.1|serve|--port|81 [KEY=k] http://localhost:81/mcp"},
		{notesListing, "KEY=k port=82 mode=b dir=x dir=y",
			"--port|82|--mode|b|/here/x|/here/y [KEY=k] http://localhost:82/"},
		{notesListing, "KEY=k mode=c", "mode must be one of a, b"},
		{notesListing, "", "[KEY: Your key] add -e KEY=VALUE"},
		{one(`"registry_type":"pypi"`), "", "uvx|x@1 "},
		{one(`"registryType":"nuget","packageArguments":[{"value":"go"}]`), "", "dnx|--yes|x@1|--|go "},
		{one(`"registryType":"oci","environmentVariables":[{"name":"A"},{"name":"B"}],"runtimeArguments":[
			{"value":"run"},{"type":"named","name":"--init"},
			{"type":"named","name":"-v","value":"{from}:{to}","variables":{"from":{"format":"filepath"}}},
			{"type":"named","name":"-p","value":"{port}:80","variables":{"port":{}}}]`), "A=1 from=d",
			"docker|run|-i|--rm|--init|-v|/here/d:{to}|-e|A|x:1 [A=1]"},
		{`{"packages":[{"registryType":"oci","identifier":"ghcr.io/a/b:2","version":"2"}]}`, "", "--rm|ghcr.io/a/b:2 "},
		{one(`"registryType":"npm","packageArguments":[{"type":"named","value":"1"}]`), "", "without a name"},
		{one(`"registryType":"cargo"`), "", `has the registryType "cargo"`},
		{one(`"registryType":"npm","registryBaseUrl":"https://registry.npmjs.org.example"`), "", "someone else's"},
		{one(`"registryType":"npm","fileSha256":"ab"`), "", "npx cannot verify"},
		{one(`"registryType":"mcpb","fileSha256":"../../x"`), "", "no valid fileSha256"},
		{`{"packages":[{"registryType":"npm","identifier":"--call=x"}]}`, "", "no valid identifier"},
		{`{"remotes":[{"url":"https://{team}.example/mcp","variables":{"team":{"isRequired":true}},"headers":[
			{"name":"Authorization","value":"Bearer {key}","variables":{"key":{}}},{"name":"X-Unset"}]}]}`,
			"team=a key=k", " [] https://a.example/mcp [Authorization: Bearer k]"},
		{`{"remotes":[{"headers":[{"name":"A","isRequired":true,"value":"B {key}","variables":{"key":{}}}]}]}`,
			"", "add -e key=VALUE"},
		{`{"remotes":[{"headers":[{"name":"A","value":"${PATH} {PATH}"}]}]}`, "", "[A: ${PATH} {PATH}]"},
		{`{"remotes":[]}`, "", "lists no package and no remote"},
	} {
		path := write(t, "server.json", []byte(c.file))
		if got := outcome(path, c.settings); !Is(path) || !strings.Contains(got, c.want) {
			t.Errorf("%s\nwith %q gives\n%s\nwant\n%s", c.file, c.settings, got, c.want)
		}
	}
}

func TestOnlyAFileNamedSoIsAPackage(t *testing.T) {
	if Is(write(t, "api.json", []byte(notesManifest))) {
		t.Error("api.json would run a command")
	}
	if Is(write(t, "server.json", []byte(`{"server":{"name":"notes"},"tools":[]}`))) {
		t.Error("saved lists in server.json were taken for a package")
	}
}

// bundleWith returns a bundle with a manifest and one more member, whose header is taken at its word.
func bundleWith(header zip.FileHeader, content string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	file, _ := archive.Create("manifest.json")
	_, _ = file.Write([]byte(notesManifest))
	header.CompressedSize64, header.CRC32 = uint64(len(content)), crc32.ChecksumIEEE([]byte(content))
	file, _ = archive.CreateRaw(&header)
	_, _ = file.Write([]byte(content))
	_ = archive.Close()
	return data.Bytes()
}

func TestRefusedBundleLeavesNothing(t *testing.T) {
	home := t.TempDir()
	t.Setenv(userdir.Variable, home)
	for want, bundle := range map[string][]byte{
		`"../../x": `:      bundleWith(zip.FileHeader{Name: "../../x", UncompressedSize64: 1}, "x"),
		`"a/../../x": `:    bundleWith(zip.FileHeader{Name: "a/../../x", UncompressedSize64: 1}, "x"),
		`"..\\x": `:        bundleWith(zip.FileHeader{Name: `..\x`, UncompressedSize64: 1}, "x"),
		"cannot unpack":    bundleWith(zip.FileHeader{Name: filepath.ToSlash(home) + "/x", UncompressedSize64: 1}, "x"),
		"past the limit":   bundleWith(zip.FileHeader{Name: "x", UncompressedSize64: MaxSize}, "x"),
		"of 1 GiB":         bundleWith(zip.FileHeader{Name: "x", UncompressedSize64: 1<<64 - 1}, "x"),
		`"understated": `:  bundleWith(zip.FileHeader{Name: "understated", UncompressedSize64: 1}, "longer"),
		"not a valid zip ": []byte("plain text"),
	} {
		if got := outcome(write(t, "a.mcpb", bundle), "key=k"); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	_ = filepath.WalkDir(home, func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			t.Errorf("%s was left", path)
		}
		return nil
	})
}

func TestSignedBundle(t *testing.T) {
	t.Setenv(userdir.Variable, t.TempDir())
	signature := "MCPB_SIG_V1" + strings.Repeat("s", 3000) + "MCPB_SIG_END"
	bundle := append(bundleWith(zip.FileHeader{Name: "x", UncompressedSize64: 1}, "x"), signature...)
	if got := outcome(write(t, "a.mcpb", bundle), "key=k"); !strings.Contains(got, "[KEY=k LIMIT=10]") {
		t.Error(got)
	}
}

func TestLinkInABundleIsAPlainFile(t *testing.T) {
	t.Setenv(userdir.Variable, t.TempDir())
	link := zip.FileHeader{Name: "link", UncompressedSize64: 2}
	link.SetMode(fs.ModeSymlink | 0o777)
	p, err := Read(write(t, "a.mcpb", bundleWith(link, "..")), given("key=k"))
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Lstat(filepath.Join(p.Dir, "link")); err != nil || !info.Mode().IsRegular() {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestBackslashInABundleDividesFolders(t *testing.T) {
	t.Setenv(userdir.Variable, t.TempDir())
	bundle := bundleWith(zip.FileHeader{Name: `lib\a.js`, UncompressedSize64: 1}, "x")
	p, err := Read(write(t, "a.mcpb", bundle), given("key=k"))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := os.ReadFile(filepath.Join(p.Dir, "lib", "a.js")); string(content) != "x" {
		t.Errorf("got %q, %v", content, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(notesManifest, "key=k dirs=a limit=5")
	f.Add(notesListing, "KEY=k port=1")
	f.Fuzz(func(t *testing.T, text, settings string) {
		root, err := rawjson.Parse(text)
		if err != nil || strings.Contains(text, "mcpb") { // which would write to the user's folder
			return
		}
		if p, err := readManifest(root, "/dir", given(settings)); err == nil && p.Command[0] == "" {
			t.Error("a manifest gave no program")
		}
		if p, err := readListing(root, given(settings)); err == nil && p.Command != nil && len(p.Command) < 2 {
			t.Errorf("a listing gave the command %q", p.Command)
		}
	})
}

func FuzzUnpack(f *testing.F) {
	f.Add(bundleWith(zip.FileHeader{Name: "a/b", UncompressedSize64: 1}, "x"))
	f.Fuzz(func(t *testing.T, data []byte) {
		home := t.TempDir()
		t.Setenv(userdir.Variable, home)
		err := unpack(bytes.NewReader(data), int64(len(data)), filepath.Join(home, "whole"))
		left, _ := os.ReadDir(home)
		isWhole := len(left) == 1 && left[0].Name() == "whole"
		if err == nil && !isWhole || err != nil && len(left) > 0 {
			t.Errorf("after the error %v, there is %v", err, left)
		}
	})
}
