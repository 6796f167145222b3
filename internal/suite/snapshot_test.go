package suite

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpry/internal/fault"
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

// A snapshot file is either refused with a cause, or loads whole and is saved as it was.
func FuzzSnapshots(f *testing.F) {
	f.Add([]byte(`{"version": 1, "snapshots": {"a": {"n": 9007199254740993, "text": "\ud83d\n"}, "b": null}}`))
	f.Add([]byte("\ufeff{\"snapshots\": {\"a\": [1.0, {\"b\": \"<é>\"}]},\r\n\"version\": 1}"))
	f.Add([]byte("<<<<<<< HEAD\n{}"))
	file := &File{Path: filepath.Join(f.TempDir(), "t.yaml")}
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(file.snapshotPath(), data, 0o600); err != nil {
			t.Fatal(err)
		}
		stored, err := file.loadSnapshots(false)
		if err != nil {
			if fault.KindOf(err) != fault.Usage {
				t.Errorf("%v has the kind %d", err, fault.KindOf(err))
			}
			return
		}
		stored.changed = true
		if err := stored.save(file.snapshotPath()); err != nil {
			t.Fatal(err)
		}
		again, err := file.loadSnapshots(false)
		if err != nil || !maps.EqualFunc(stored.Answers, again.Answers, rawjson.Value.Equal) {
			t.Errorf("%v was read back as %v, %v", stored, again, err)
		}
	})
}

func TestATextThatRepeatsTheStructuredContentIsNotStored(t *testing.T) {
	for _, c := range []struct {
		text, structured string
		isRepeat         bool
	}{
		{`{"id": 1}`, `{"id":1}`, true},
		{`[{"id": 1}]`, `{"result":[{"id":1}]}`, true},
		{`[{"id": 2}]`, `{"result":[{"id":1}]}`, false},
		{`plain words`, `{"id":1}`, false},
	} {
		block := rawjson.Object(rawjson.Field("text", rawjson.String(c.text)))
		answer := rawjson.Object(rawjson.Field("content", rawjson.Array(block)),
			rawjson.Field("structuredContent", rawjson.MustParse(c.structured)))
		if got := withoutRepeats(answer); got.Equal(answer) == c.isRepeat {
			t.Errorf("%s becomes %s", answer.Raw(), got.Raw())
		}
	}
}
