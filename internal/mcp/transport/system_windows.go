package transport

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// processTree is a server and its children, as a job. Closing the job ends
// them all, even when mcpry itself is killed.
type processTree struct{ kill func() }

func startTree(cmd *exec.Cmd) (*processTree, error) {
	// A group of its own keeps the console's Ctrl-C from the server.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if extension := strings.ToLower(filepath.Ext(cmd.Path)); extension == ".cmd" || extension == ".bat" {
		line, err := batchCommandLine(cmd.Args)
		if err != nil {
			return nil, err
		}
		cmd.Path = filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe")
		cmd.SysProcAttr.CmdLine = line
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	tree := &processTree{kill: sync.OnceFunc(func() { _ = windows.CloseHandle(job) })}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		var assignErr error
		err = cmd.Process.WithHandle(func(process uintptr) {
			assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process))
		})
		err = errors.Join(err, assignErr)
		if err != nil {
			_ = cmd.Process.Kill()
		}
	}
	if err != nil {
		tree.kill()
		return nil, err
	}
	return tree, nil
}

func (t *processTree) terminate()          { t.kill() }
func (t *processTree) sweep(time.Duration) { t.kill() }

// writeNow writes nothing, since a pipe here cannot be tried without waiting.
func writeNow(io.Writer, []byte) int { return 0 }
