package warm

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"mcpry/internal/fault"
)

// Launch runs mcpry with args as a keeper that outlives us. It returns once the
// keeper prints a line to say that it is ready, and until then copies its log.
func Launch(ctx context.Context, args, env []string, log io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), env...)
	cmd.SysProcAttr, cmd.Stderr, cmd.WaitDelay = detached(), struct{ io.Writer }{log}, time.Second // a pipe, never our own stderr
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
		return nil
	}
	_ = cmd.Wait()
	if code := cmd.ProcessState.ExitCode(); code > 0 {
		return &fault.Error{Kind: fault.Kind(code), Err: fault.ErrReported}
	}
	return fault.Unreachable.Errorf("the keeper ended before it was ready: %s", cmd.ProcessState)
}
