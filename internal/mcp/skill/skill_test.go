package skill

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mcpry/internal/rawjson"
)

const (
	mainURI = "skill://acme/notes/SKILL.md"
	named   = `"name":"notes","description":"Take notes."`
	head    = "---\nname: notes\ndescription: Take notes.\n"
)

func resource(uri, content string) string {
	return fmt.Sprintf(`{"uri":%q,"digest":%q,"size":%d}`, uri, Digest([]byte(content)), len(content))
}

func entry(frontMatter, resources string) rawjson.Value {
	const form = `{"uri":%q,"frontmatter":{%s},"resources":%s}`
	return rawjson.MustParse(fmt.Sprintf(form, mainURI, frontMatter, resources))
}

func wantError(t *testing.T, what string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got the error %v, want %q", what, err, want)
	}
}

func TestParseRefusesAnInvalidEntry(t *testing.T) {
	main := resource(mainURI, "x")
	with := func(other string) string { return "[" + main + "," + other + "]" }
	altered := func(from, to string) string { return "[" + strings.Replace(main, from, to, 1) + "]" }
	for resources, want := range map[string]string{
		`"dynamic"`: "",
		with(resource("skill://acme/notes/a/b%20c.md", "")): "",
		altered(`"size":1`, `"size":1.0`):                   "",
		altered(`"size":1`, `"size":16777220`):              "",
		altered(`"size":1`, `"size":1000000`):               "",
		altered(`"size":1`, `"size":-1`):                    "no size",
		altered(`"size":1`, `"size":"1"`):                   "no size",
		altered(`,"size":1`, ""):                            "no size",
		altered("sha256:", "md5:"):                          "no digest",
		altered("sha256:2d71", "sha256:2D71"):               "no digest",
		`null`:                                              "neither",
		`{}`:                                                "neither",
		`"static"`:                                          "neither",
		`[]`:                                                "lack its SKILL.md",
		with(main):                                          "twice",
		with(resource("skill://acme/notes-two/a.md", "")):      "outside",
		with(resource("file:///etc/passwd", "")):               "outside",
		with(resource("skill://acme/notes/../other/a.md", "")): "outside",
		with(resource("skill://acme/notes/%2e%2e/a.md", "")):   "outside",
		with(resource(`skill://acme/notes/..\a.md`, "")):       "outside",
	} {
		_, err := Parse(entry(named, resources))
		wantError(t, resources, err, want)
	}
	for frontMatter, want := range map[string]string{
		`"name":"notes"`:                       "lacks",
		`"name":7,"description":""`:            "lacks",
		`"name":"other","description":""`:      "does not end",
		`"name":"acme/notes","description":""`: "does not end",
	} {
		_, err := Parse(entry(frontMatter, `"dynamic"`))
		wantError(t, frontMatter, err, want)
	}
}

func verifyMain(t *testing.T, frontMatter, listed, served string) error {
	t.Helper()
	s, err := Parse(entry(frontMatter, "["+resource(mainURI, listed)+"]"))
	if err != nil {
		t.Fatal(err)
	}
	return s.Verify(s.Files[0], []byte(served))
}

func TestVerifyComparesFrontMatter(t *testing.T) {
	for _, c := range []struct{ text, more, want string }{
		{head + "---\nBody\n---\nname: other\n", "", ""},
		{head + "---", "", ""},
		{"\ufeff" + strings.ReplaceAll(head+"# comment\n---\n", "\n", "\r\n"), "", ""},
		{head + "m: {v: 1.50, k: [a, true, ~], 2: b}\n---\n", `,"m":{"2":"b","k":["a",true,null],"v":1.5}`, ""},
		{head + "a: &x [1]\nb: *x\n---\n", `,"a":[1],"b":[1]`, ""},
		{head + "day: 2026-01-02\n---\n", `,"day":"2026-01-02"`, ""},
		{head + "day: 2026-01-02\n---\n", `,"day":"2026-01-02T00:00:00.000Z"`, ""},
		{head + "day: 2026-01-02\n---\n", `,"day":"2026-01-03"`, `"day"`},
		{head + "allowed-tools: Bash\n---\n", "", `"allowed-tools"`},
		{head + "---\n", `,"license":null`, `"license"`},
		{head + "---\n", `,"name":"notes"`, `"name"`},
		{head + "v: '1'\n---\n", `,"v":1`, `"v"`},
		{head + "v: .nan\n---\n", `,"v":null`, `"v"`},
		{head + "m: {a: 1, b: 2}\n---\n", `,"m":{"a":1}`, `"m"`},
		{head + "m: {}\n---\n", `,"m":[]`, `"m"`},
		{head + "l: [1, 2]\n---\n", `,"l":[2,1]`, `"l"`},
		{head + "description: Again.\n---\n", "", "cannot be read"},
		{"---\n- a\n---\n", "", "cannot be read"},
		{head, "", "does not start"},
		{"\n" + head + "---\n", "", "does not start"},
	} {
		wantError(t, c.text, verifyMain(t, named+c.more, c.text, c.text), c.want)
	}
}

func TestVerifyNoticesAnyChangedByte(t *testing.T) {
	const text = head + "---\nWrite them down.\n"
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		changed := []byte(text)
		changed[random.IntN(len(changed))] ^= byte(1 + random.IntN(255))
		wantError(t, string(changed), verifyMain(t, named, text, string(changed)), "digest")
		wantError(t, "a cut text", verifyMain(t, named, text, text[:random.IntN(len(text))]), "size")
	}
}

func TestLocateStaysInsideTheSkill(t *testing.T) {
	const other = "skill://acme/notes/a/b%20c.md"
	listed, _ := Parse(entry(named, "["+resource(mainURI, "")+","+resource(other, "")+"]"))
	dynamic, _ := Parse(entry(named, `"dynamic"`))
	for _, s := range []Skill{listed, dynamic} {
		for name, want := range map[string]string{
			"SKILL.md": mainURI, "a/b c.md": other, "./a/b c.md": other, other: other,
			"../x.md": "", "%2e%2e/x.md": "", "/x.md": "", "file:///x.md": "", "": "",
		} {
			if file, found := s.Locate(name); file.URI != want || found != (want != "") {
				t.Errorf("%q is at %q, want %q (dynamic: %t)", name, file.URI, want, s.Dynamic)
			}
		}
	}
	if _, found := listed.Locate("unlisted.md"); found {
		t.Error("found a file that the entry does not list")
	}
}

func FuzzFrontMatter(f *testing.F) {
	f.Add(head+"---\n", `1`)
	f.Add(head+"v: &a [!!binary aGk=, {? [1]: 2}, 2026-01-02]\n---\n", `["hi",{},"2026-01-02"]`)
	f.Fuzz(func(t *testing.T, text, value string) {
		v, err := rawjson.Parse(value)
		promised := rawjson.MustParse("{"+named+"}").With("v", v)
		other := promised.With("name", rawjson.Null)
		if err == nil && compareFrontMatter(text, promised) == nil && compareFrontMatter(text, other) == nil {
			t.Errorf("%q agrees with two different entries", text)
		}
	})
}
