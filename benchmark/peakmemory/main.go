//go:build linux

// Peakmemory runs a command, and writes its peak resident kilobytes to a file.
// A child inherits its parent's peak, so the parent has to be small.
//
//	peakmemory FILE COMMAND...
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
)

func main() {
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(
		os.Args[1],
		fmt.Append(nil, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss),
		0o600,
	); err != nil {
		log.Fatal(err)
	}
	os.Exit(cmd.ProcessState.ExitCode())
}
