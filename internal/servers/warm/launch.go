package warm

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/textfile"
)

// handover is all that `up` was given, on its way to the keeper. It goes by pipe, since any part may be a secret,
// and other users can see a process's arguments. Its texts are bytes, since they need not be UTF-8.
type handover struct {
	Args    [][]byte          `json:"args"`
	Answers [][]byte          `json:"answers"` // NAME=value for each input that the user has typed
	Pipes   map[string][]byte `json:"pipes"`   // the inputs that cannot be read again, by path
}

func convert[To, From string | []byte](texts []From) []To {
	converted := make([]To, len(texts))
	for i, text := range texts {
		converted[i] = To(text)
	}
	return converted
}

// Launch starts a keeper that outlives us, by running mcpry with keeperArgs. That must call TakeOver, to get args
// and the inputs. Launch returns once it prints a line to say that it is ready, and until then copies its log.
func Launch(ctx context.Context, keeperArgs, args, answers []string, log io.Writer) error {
	given := rawjson.From(handover{convert[[]byte](args), convert[[]byte](answers), textfile.Pipes()})
	return launch(ctx, keeperArgs, given, log)
}

func launch(ctx context.Context, keeperArgs []string, given rawjson.Value, log io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, keeperArgs...)
	cmd.Stdin = given.Reader()
	cmd.Stderr = struct{ io.Writer }{log} // a pipe, never our own stderr
	cmd.SysProcAttr = detached()
	cmd.WaitDelay = time.Second
	ready, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		if cmd.Process.Signal(syscall.SIGTERM) != nil {
			_ = cmd.Process.Kill()
		}
	})()
	if _, err := bufio.NewReader(ready).ReadString('\n'); err == nil {
		go func() { _ = cmd.Wait() }() // or a keeper that ends before we do stays as a zombie
		return nil
	}
	_ = cmd.Wait()
	if code := cmd.ProcessState.ExitCode(); code > 0 {
		return &fault.Error{Kind: fault.Kind(code), Err: fault.ErrReported}
	}
	return fault.Unreachable.Errorf("the keeper ended before it was ready: %s", cmd.ProcessState)
}

// TakeOver reads what Launch sends. It returns the args, and makes this process see each input as `up` saw it.
func TakeOver(in io.Reader) ([]string, error) {
	var given handover
	if err := receive(in, &given); err != nil || len(given.Args) == 0 {
		return nil, errNotLaunched()
	}
	textfile.SetPipes(given.Pipes)
	for _, answer := range given.Answers {
		name, value, _ := strings.Cut(string(answer), "=")
		if err := os.Setenv(name, value); err != nil { // ps shows only the variables that a process starts with
			return nil, err
		}
	}
	return convert[string](given.Args), nil
}

func receive(in io.Reader, given any) error {
	data, readErr := io.ReadAll(in)
	parsed, err := rawjson.ParseBytes(data)
	return cmp.Or(readErr, err, parsed.Decode(given))
}

func errNotLaunched() error {
	return fault.Usage.Errorf("only mcpry itself starts a keeper in this way").WithHint("use --foreground")
}
