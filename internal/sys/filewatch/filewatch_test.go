package filewatch

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestChanges(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	write := func(name string) string {
		path := filepath.Join(dir, name)
		if err := errors.Join(
			os.MkdirAll(filepath.Dir(path), 0o700),
			os.WriteFile(path, []byte(name), 0o600),
		); err != nil {
			t.Fatal(err)
		}
		return path
	}
	ignored := []string{"node_modules/a.py", ".venv/a.py", "notes.txt", ".#server.py"}
	for _, name := range append(ignored, "server.py", "tools/a.py") {
		write(name)
	}
	changes, err := Changes(
		t.Context(),
		Tree{Folder: dir, Deep: true, Matches: func(name string) bool { return filepath.Ext(name) == ".py" }},
	)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(want string) {
		t.Helper()
		for _, name := range ignored {
			write(name)
		}
		select {
		case got := <-changes:
			if len(got) != 1 || got[0] != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		case <-time.After(time.Minute):
			t.Fatalf("%s was not reported", want)
		}
	}
	for range 2 { // a watch on the file itself would end with the first rename
		server := filepath.Join(dir, "server.py")
		if err := os.Rename(write("server.tmp"), server); err != nil {
			t.Fatal(err)
		}
		write("new/notes.txt")
		expect(server)
	}
	expect(write("tools/a.py"))
	expect(write("new/b.py"))
}
