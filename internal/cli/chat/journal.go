package chat

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpry/internal/agent"
	"mcpry/internal/agent/llm"
	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/paths"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/userdir"
)

// keptChats is how many chats stay, of all folders together.
const keptChats = 20

// Journal saves a chat after each line, for --continue. Each run writes a file of its own in the user's folder,
// so chats that run at once need no lock.
//
// A save adds one line of JSON, so it takes no longer as the chat grows. The line has the new messages, and the
// other fields of a savedChat if any of those has changed.
type Journal struct {
	Launch Launch

	path, prefix string        // the file, and how the names of this folder's chats start
	passwords    []string      // the arguments of calls that were credentials
	maskedOf     []string      // the secrets that the file is free of
	head         rawjson.Value // what the file says beside its messages; absent if it must be written anew
	written      int           // the number of its messages
}

// locate gives the journal the name of its file, unless it has one.
func (j *Journal) locate() error {
	if j.path != "" {
		return nil
	}
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	j.prefix = fmt.Sprintf("%.8x-", sha256.Sum256([]byte(paths.Real(folder))))
	j.path, err = userdir.Path(filepath.Join("chats", j.prefix+rand.Text()+".jsonl"))
	return err
}

// latest returns the file of the chat that was last saved in this folder. With takeOver, that becomes the journal's.
// Should that chat still be running, its next turn saves it anew, and the two go separate ways.
func (j *Journal) latest(takeOver bool) (string, error) {
	if err := j.locate(); err != nil {
		return "", err
	}
	paths := j.newestFirst()
	i := slices.IndexFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), j.prefix) })
	if i < 0 {
		return "", fault.Usage.Errorf("there is no chat to continue in this folder").
			WithHint("start one with mcpry chat SERVER; the last %d are kept", keptChats)
	}
	if !takeOver {
		return paths[i], nil
	}
	return j.path, os.Rename(paths[i], j.path)
}

func (j *Journal) newestFirst() (paths []string) {
	entries, _ := os.ReadDir(filepath.Dir(j.path)) // before the first save there is no folder
	savedAt := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".jsonl" {
			path := filepath.Join(filepath.Dir(j.path), entry.Name())
			paths, savedAt[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return savedAt[b].Compare(savedAt[a]) })
	return paths
}

func (j *Journal) save(a *agent.Agent) error {
	history := a.History()
	if len(history) == 0 && j.path == "" { // a chat that never began must not pass for the latest
		return nil
	}
	if err := j.locate(); err != nil {
		return err
	}
	for _, message := range history[min(j.written, len(history)):] {
		j.notePasswords("", rawjson.From(message.Calls))
	}
	known := append(secret.Values(), j.passwords...)
	head := encodeHead(a, j.Launch, j.mask)
	canExtend := j.head.Exists() && j.written <= len(history) && slices.Equal(known, j.maskedOf)
	if !canExtend || j.extend(head, history[j.written:]) != nil {
		if err := j.rewrite(head.With("messages", encodeMessages(history, j.mask))); err != nil {
			j.head = rawjson.Value{}
			return err
		}
	}
	j.head, j.written, j.maskedOf = head, len(history), known
	return nil
}

func (j *Journal) extend(head rawjson.Value, messages []llm.Message) error {
	if head.Equal(j.head) {
		head = rawjson.EmptyObject
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, head.With("messages", encodeMessages(messages, j.mask)).Compact().Raw())
	return cmp.Or(err, file.Close())
}

func (j *Journal) rewrite(saved rawjson.Value) error {
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	if err := savefile.Replace(j.path, []byte(saved.Compact().Raw()+"\n")); err != nil {
		return err
	}
	paths := j.newestFirst()
	for _, old := range paths[min(len(paths), keptChats):] {
		_ = os.Remove(old) // another chat may just have done so
	}
	return nil
}

// parseJournal joins the lines of a journal's file. The last may be unfinished, as after a crash.
func parseJournal(data []byte) (head rawjson.Value, _ error) {
	var messages []rawjson.Value
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		entry, err := rawjson.ParseBytes(line)
		if err != nil {
			return head, err
		}
		if entry.Get("format").Exists() {
			head = entry
		}
		messages = slices.AppendSeq(messages, entry.Get("messages").Items())
	}
	return head.With("messages", rawjson.Array(messages...)), nil
}

// notePasswords finds the credentials among arguments. They stay out of the run's own secrets, or a model could
// hide words from an approval by first passing them as a password.
func (j *Journal) notePasswords(name string, value rawjson.Value) {
	for _, m := range value.Members() {
		j.notePasswords(m.Name, m.Value)
	}
	for item := range value.Items() {
		j.notePasswords(name, item)
	}
	if text := value.Text(); len(text) >= 4 && secret.IsArgument(name, text) && !slices.Contains(j.passwords, text) {
		j.passwords = append(j.passwords, text)
	}
}

// mask also hides what only looks like a credential, since nobody reads over an automatic save.
func (j *Journal) mask(text string) string {
	lines := strings.Split(secret.Mask(text), "\n")
	for i, line := range lines {
		lines[i] = secret.MaskArgument(line)
	}
	text = strings.Join(lines, "\n")
	for _, password := range j.passwords {
		text = strings.ReplaceAll(text, password, secret.Masked)
	}
	return text
}
