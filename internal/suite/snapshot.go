package suite

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/textfile"
)

// snapshotVersion is the newest format of snapshot file that this release reads.
const snapshotVersion = 1

// snapshots are the stored answers of one test file. A test's name is a key in them, and never a part of a path.
type snapshots struct {
	Version int                      `json:"version"`
	Answers map[string]rawjson.Value `json:"snapshots"`

	changed bool
}

func (f *File) snapshotPath() string { return f.Path + ".snap.json" }

// snapshotKey has the revision in it where a file runs on several, since a server may answer each differently.
func (f *File) snapshotKey(t *test, revision mcp.Revision) string {
	if len(f.revisions) > 1 {
		return t.snapshotName + " on " + string(revision)
	}
	return t.snapshotName
}

// loadSnapshots reads the file's snapshots. To update them, it drops those of tests that are gone.
func (f *File) loadSnapshots(update bool) (*snapshots, error) {
	path, stored := f.snapshotPath(), &snapshots{}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return &snapshots{Version: snapshotVersion, Answers: map[string]rawjson.Value{}}, nil
	}
	data, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	const repair = "restore it, or delete it and run the tests with --update"
	parsed, err := rawjson.ParseBytes(data)
	if err != nil {
		return nil, fault.Usage.Errorf("%s is damaged: %w", path, err).WithHint(repair)
	}
	err = parsed.Decode(stored)
	switch {
	case stored.Version > snapshotVersion:
		return nil, fault.Usage.Errorf("%s has format %d, and this mcpry reads up to %d",
			path, stored.Version, snapshotVersion).WithHint("install a newer mcpry")
	case err != nil || stored.Version < 1 || stored.Answers == nil:
		return nil, fault.Usage.Errorf("%s is damaged, or holds no snapshots", path).WithHint(repair)
	}
	used := map[string]bool{}
	for _, t := range f.tests {
		for _, revision := range f.revisions {
			used[f.snapshotKey(t, revision)] = true
		}
	}
	if count := len(stored.Answers); update {
		maps.DeleteFunc(stored.Answers, func(key string, _ rawjson.Value) bool { return !used[key] })
		stored.changed = len(stored.Answers) < count
	}
	return stored, nil
}

func (s *snapshots) save(path string) error {
	if !s.changed {
		return nil
	}
	text, err := json.Marshal(s, json.Deterministic(true), jsontext.WithIndent("  "),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	s.changed = false
	return savefile.Write(path, append(text, '\n'), 0o666, true)
}

// checkSnapshot compares an answer with the stored one, or replaces that.
func (r *fileRun) checkSnapshot(ctx context.Context, t *test, answer rawjson.Value, replace bool) []Failure {
	if t.expect.snapshot == nil {
		return nil
	}
	line, key := t.expect.snapshot.Line, r.file.snapshotKey(t, r.revision)
	got, err := r.snapshotOf(ctx, t, answer)
	if err != nil {
		return []Failure{failureOf(line, err)}
	}
	stored, exists := r.snapshots.Answers[key]
	failures := comparison{"the answer", line, true}.differences(stored, got, "")
	if !exists {
		failures = []Failure{{Line: line, Message: "there is no snapshot of this test yet", Actual: got.Raw()}}
	}
	switch {
	case len(failures) == 0 || stored.Equal(got): // a key may repeat, as where two secrets were masked
		return nil
	case replace:
		r.snapshots.Answers[key], r.snapshots.changed, r.updated = got, true, true
		return nil
	default:
		hint := "if the answer is right, --update writes it to " + r.file.snapshotPath()
		if exists {
			hint += "; if a value changes on each run, write snapshot: {ignore: [PATH]}"
		}
		failures[len(failures)-1].Hint = hint
	}
	return failures
}

// snapshotOf returns what is stored of an answer. It leaves out the protocol's own fields, which a new version of
// the server or of its SDK would change in every snapshot.
func (r *fileRun) snapshotOf(ctx context.Context, t *test, answer rawjson.Value) (rawjson.Value, error) {
	if nestsPast(answer, maxDepth) {
		return answer, fmt.Errorf("a snapshot can be nested at most %d levels deep", maxDepth)
	}
	answer = answer.With("_meta", answer.Get("_meta").With(mcp.MetaServerInfo, rawjson.Value{}))
	for _, name := range []string{"resultType", "ttlMs", "cacheScope", "_meta"} {
		if answer.Get(name).Len() == 0 {
			answer = answer.With(name, rawjson.Value{})
		}
	}
	answer = storable("", withoutRepeats(answer))
	for _, path := range t.expect.ignore {
		rest, err := r.file.expressions[deletion(path.Value)].evaluate(ctx, answer, r.values)
		if err != nil || len(rest) != 1 || rest[0].Len() == 0 {
			err = cmp.Or(err, errors.New("nothing is left, so any answer would pass"))
			return answer, fmt.Errorf("cannot ignore %s: %w", path.Value, err)
		}
		answer = rest[0]
	}
	return answer.Canonical(), nil
}

func deletion(path string) string { return "del(" + path + ")" }

// withoutRepeats drops a text that repeats the structured content, so that a field is ignored once and differs once.
// Python's SDKs put a list under "result" there, and leave it bare in the text.
func withoutRepeats(answer rawjson.Value) rawjson.Value {
	structured, blocks := answer.Get("structuredContent"), itemsOf(answer.Get("content"))
	if !structured.Exists() || blocks == nil {
		return answer
	}
	for i, block := range blocks {
		parsed := jsonIn(block.Get("text").Text())
		if parsed.Equal(structured) || parsed.Exists() && parsed.Equal(structured.Get("result")) {
			blocks[i] = block.With("text", rawjson.String("(the structured content)"))
		}
	}
	return answer.With("content", rawjson.Array(blocks...))
}

// storable returns a value without credentials or CRLF. A text that holds JSON becomes that JSON, and binary data
// its digest.
func storable(name string, v rawjson.Value) rawjson.Value {
	switch text := v.Text(); {
	case v.IsObject():
		var members []rawjson.Member
		kind := v.Get("type").Text()
		for _, m := range v.Members() {
			if m.Name == "blob" && v.Get("uri").Exists() || m.Name == "data" && (kind == "image" || kind == "audio") {
				m.Value = rawjson.String(fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(m.Value.Text()))))
			} else {
				m.Value = storable(m.Name, m.Value)
			}
			members = append(members, rawjson.Field(secret.Mask(m.Name), m.Value))
		}
		return rawjson.Object(members...)
	case v.IsArray():
		var items []rawjson.Value
		for item := range v.Items() {
			items = append(items, storable(name, item))
		}
		return rawjson.Array(items...)
	case !mayBeCredential(v):
	case secret.IsArgument(name, text):
		return rawjson.String(secret.Masked)
	case v.IsString() || secret.Mask(text) != text:
		if parsed := jsonIn(secret.Mask(text)); name == "text" && parsed.Exists() {
			return storable("", parsed)
		}
		return rawjson.String(strings.ReplaceAll(secret.MaskArgument(text), "\r\n", "\n"))
	}
	return v
}

// jsonIn returns the object or array that a text holds, or nothing.
func jsonIn(text string) rawjson.Value {
	parsed, _ := rawjson.Parse(strings.TrimPrefix(text, "\ufeff"))
	if !parsed.IsObject() && !parsed.IsArray() || nestsPast(parsed, maxDepth) {
		return rawjson.Value{}
	}
	return parsed
}
