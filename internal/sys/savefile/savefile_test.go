package savefile

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
)

func TestParallelSavesEachGetAWholeFile(t *testing.T) {
	const savers = 50
	folder := t.TempDir()
	var saving sync.WaitGroup
	for i := range savers {
		saving.Go(func() {
			path, err := WriteNew(filepath.Join(folder, "a.txt"), []byte(strconv.Itoa(i)), 0o600)
			if data, _ := os.ReadFile(path); err != nil || string(data) != strconv.Itoa(i) {
				t.Errorf("saver %d got %s with %q: %v", i, path, data, err)
			}
		})
	}
	saving.Wait()
	if files, _ := os.ReadDir(folder); len(files) != savers {
		t.Errorf("%d saves left %d files", savers, len(files))
	}
}

func TestAFileHasItsNameOnlyWhenItIsWhole(t *testing.T) {
	path, data := filepath.Join(t.TempDir(), "big"), make([]byte, 16<<20)
	saved := make(chan error, 1)
	go func() { saved <- Write(path, data, 0o600, false) }()
	for len(saved) == 0 {
		if info, err := os.Stat(path); err == nil && info.Size() != int64(len(data)) {
			t.Fatalf("it was there with %d bytes", info.Size())
		}
	}
	if err := <-saved; err != nil {
		t.Fatal(err)
	}
}
