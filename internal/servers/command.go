package servers

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
	"mcpry/internal/sys/paths"
)

// command resolves a command line. A script at its start gets its runner.
func (o Options) command(words []string) (*Server, error) {
	if len(words) == 0 {
		return nil, fault.Usage.Errorf("no command follows --").WithHint("for example: -- python server.py")
	}
	secret.AddArgs(words)
	label := commandLabel(words)
	command, err := o.newCommand(label)
	if err != nil {
		return nil, err
	}
	host := machine{env: command.Env, dir: command.Dir}
	server, err := o.reach(command)
	if err != nil {
		return nil, err
	}
	program := words[0]
	if isPath(program) || IsScript(program) {
		program, err = filepath.Abs(o.path(program))
		if err != nil {
			return nil, err
		}
		server.Sources = []string{program}
	}
	launch := []string{program}
	if runner := runnerFor(program); runner != nil {
		if info, err := os.Stat(program); err != nil || info.IsDir() {
			return nil, fault.Usage.Errorf("there is no script %s", words[0]).WithDetails("looked for " + program)
		}
		launch = runner(host, program)
	}
	launch[0], err = host.require(launch[0])
	if err != nil {
		return nil, err
	}
	command.Args = slices.Concat(launch, words[1:])
	command.Diagnose = func(stderr string) string { return diagnose(command.Args[0], words, stderr) }
	for _, word := range words[1:] {
		if IsScript(word) {
			server.Sources = append(server.Sources, paths.Under(command.Dir, word))
		}
	}
	return server, nil
}

// newCommand prepares all of a child process but its arguments.
func (o Options) newCommand(label string) (*transport.Command, error) {
	command := &transport.Command{Label: label, Dir: o.Base}
	if o.Cwd != "" {
		command.Dir = o.path(o.Cwd)
		if !paths.IsFolder(command.Dir) {
			return nil, fault.Usage.Errorf("cannot run the server in %s: there is no such folder", command.Dir)
		}
	}
	var err error
	command.Env, command.Shown, err = o.environment()
	return command, err
}

// machine is the computer as a child will see it.
type machine struct {
	env []string
	dir string
}

func (m machine) getenv(name string) string {
	for _, variable := range slices.Backward(m.env) {
		if key, value, _ := strings.Cut(variable, "="); sameVariable(key, name) {
			return value
		}
	}
	return ""
}

// find looks for a program on the child's PATH, which may differ from ours.
func (m machine) find(program string) string {
	for _, dir := range filepath.SplitList(m.getenv("PATH")) {
		if !filepath.IsAbs(dir) { // or a cloned repository could supply "node"
			continue
		}
		if path := executable(filepath.Join(dir, program)); path != "" {
			return path
		}
	}
	return ""
}

// executable returns path, with the extension that Windows needs, if it can be run.
func executable(path string) string {
	path, err := exec.LookPath(path)
	if err != nil {
		return ""
	}
	return path
}

// require is find with an explanation, and takes a path too.
func (m machine) require(program string) (string, error) {
	if !isPath(program) {
		if path := m.find(program); path != "" {
			return path, nil
		}
		err := fault.Unreachable.Errorf("cannot start %s: it is not on PATH", program).
			WithHint("install it, or give its full path")
		if program == "python" && m.find("python3") != "" {
			err.Hint = "did you mean python3?"
		}
		return "", err
	}
	if path := executable(program); path != "" {
		return path, nil
	}
	return "", whyNotRunnable(program)
}

// diagnoseBundle is diagnose for a bundle, whose users cannot be asked to install anything.
func diagnoseBundle(stderr string) string {
	if strings.Contains(stderr, "ModuleNotFoundError") || strings.Contains(stderr, "MODULE_NOT_FOUND") {
		return "the bundle lacks that module; put it in the folder that you pack, and check .mcpbignore"
	}
	return ""
}

// diagnose recognises the usual reasons that a server dies at once.
func diagnose(program string, words []string, stderr string) string {
	switch {
	case strings.Contains(stderr, "ModuleNotFoundError") && inVirtualEnv(program):
		return "install the missing package into " + filepath.Dir(filepath.Dir(program))
	case strings.Contains(stderr, "ModuleNotFoundError") && IsScript(words[0]):
		return `no .venv is active or beside the script; create one, or name the interpreter, ` +
			`as in "uv run ` + words[0] + `"`
	case strings.Contains(stderr, "ModuleNotFoundError"):
		return "install the missing package, or activate the environment that has it"
	case strings.Contains(stderr, "ERR_UNKNOWN_FILE_EXTENSION"):
		return "this node cannot run TypeScript; install tsx in the project, or build it first"
	case strings.Contains(stderr, "MODULE_NOT_FOUND"):
		return "check the script's path, and run npm install in its project"
	}
	return ""
}
