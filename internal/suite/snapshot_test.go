package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpry/internal/rawjson"
)

// Version 1 must load in every later release, however git or an editor has saved it.
func TestSnapshotsOfVersion1Load(t *testing.T) {
	const sample = "{\n  \"version\": 1,\n  \"snapshots\": {\n    \"a call\": {\"content\": [{\"text\": \"a\\nb\"}]}\n  }\n}\n"
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		file := &File{Path: filepath.Join(t.TempDir(), "t.yaml")}
		if err := os.WriteFile(file.snapshotPath(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		stored, err := file.loadSnapshots(false)
		if err != nil || !stored.Answers["a call"].Equal(rawjson.MustParse(`{"content":[{"text":"a\nb"}]}`)) {
			t.Errorf("%q gives %v, %v", text, stored, err)
		}
	}
}

// An exact comparison finds a difference just where two values are not equal, and a stored answer equals itself.
func FuzzComparison(f *testing.F) {
	f.Add(`{"a":[1,{"b":"x\ny"}]}`, `{"a":[1,{"b":"x\nz","c":null}]}`)
	f.Add(`{"text":"{\"token\":\"abcd\"}","n":1.0}`, `{"n":1,"text":"{\"token\":\"abcd\"}"}`)
	f.Add(`{"a":{}}`, `{"a":{"b":1}}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		a, errA := rawjson.Parse(first)
		b, errB := rawjson.Parse(second)
		if errA != nil || errB != nil {
			return
		}
		a, b = storable("", a).Canonical(), storable("", b).Canonical()
		exact := comparison{exact: true}
		if found := exact.differences(a, b, ""); (found == nil) != a.Equal(b) {
			t.Errorf("%s and %s: %v", a.Raw(), b.Raw(), found)
		}
		if found := exact.differences(rawjson.MustParse(a.Raw()), a, ""); found != nil {
			t.Errorf("%s differs from itself: %v", a.Raw(), found)
		}
	})
}
