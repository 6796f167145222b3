package servers

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/secret"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/sys/textfile"
)

// desktopVariables are those that hosts built on the official SDKs pass on.
var desktopVariables = []string{
	"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE",
	"PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP",
	"USERNAME", "USERPROFILE", "WINDIR",
}

// AsHostOf returns the options that start an entry with the variables that its own host would pass on.
func (o Options) AsHostOf(entry *hosts.Entry) Options {
	if entry.Host.CleanEnv && entry.Command != nil && !o.CleanEnv {
		o.CleanEnv, o.AlsoInherited = true, entry.Host.AlsoInherited
	}
	return o
}

// environment returns a child's variables, where a later one wins, and the
// masked form of those that the user set.
func (o Options) environment() (env, shown []string, _ error) {
	env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		among := func(names []string) bool {
			return slices.ContainsFunc(names, func(other string) bool { return sameVariable(name, other) })
		}
		isOurs := among(o.Withheld) || strings.HasPrefix(name, answerPrefix)
		return isOurs || o.CleanEnv && !among(desktopVariables) && !among(o.AlsoInherited)
	})
	secret.AddInherited(env)
	set := func(name, value string) {
		secret.AddGiven(name, value)
		env = append(env, name+"="+value)
		shown = append(shown, name+"="+secret.Masked)
	}
	for _, file := range o.EnvFiles {
		variables, err := textfile.ReadEnv(o.path(file))
		if err != nil {
			return nil, nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			set(name, variables[name])
		}
	}
	for _, variable := range o.Env {
		name, value, known := strings.Cut(variable, "=")
		if !known {
			value, known = os.LookupEnv(name)
		}
		if name == "" || !known {
			return nil, nil, fault.Usage.Errorf("cannot pass on the variable %q: it is not set", name).
				WithHint("write -e NAME=value")
		}
		set(name, value)
	}
	return append([]string{}, env...), shown, nil // a nil environment would mean all of ours
}

func sameVariable(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}
