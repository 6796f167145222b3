package packaged

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpry/internal/rawjson"
	"mcpry/internal/sys/lazy"
)

// manifest is a bundle's manifest.json, in versions 0.1 to 0.4.
type manifest struct {
	Version string
	Server  struct {
		Type, EntryPoint string
		MCPConfig        manifestCommand
	}
	Tools          []struct{ Name string }
	ToolsGenerated bool
	UserConfig     map[string]struct {
		Type, Title, Description      string
		Required, Sensitive, Multiple bool
		Default                       rawjson.Value
		Min, Max                      *float64
	}
}

type manifestCommand struct {
	Command           string
	Args              []string
	Env               map[string]string
	PlatformOverrides map[string]manifestCommand
}

// command returns how the server is started on this system. An override replaces a field as a whole.
func (m manifest) command() manifestCommand {
	c := m.Server.MCPConfig
	override := c.PlatformOverrides[strings.Replace(runtime.GOOS, "windows", "win32", 1)]
	c.Command = cmp.Or(override.Command, c.Command)
	if override.Args != nil {
		c.Args = override.Args
	}
	if override.Env != nil {
		c.Env = override.Env
	}
	if c.Command == "" && m.Server.Type == "uv" { // which leaves it to the host
		c.Command, c.Args = "uv", []string{"run", "--quiet", m.Server.EntryPoint}
	}
	return c
}

const settingPrefix = "user_config."

var manifestVariable = lazy.Regexp(`\$\{[^{}]*\}`)

func readManifest(root rawjson.Value, dir string, settings *Settings) (*Package, error) {
	var m manifest
	if err := root.Decode(&m, anyCase); err != nil {
		return nil, err
	}
	p := &Package{Dir: dir, Version: m.Version, Tools: m.Tools, MoreTools: m.ToolsGenerated || m.Tools == nil}
	home, _ := os.UserHomeDir()
	values := variables{
		"__dirname": {dir}, "/": {string(filepath.Separator)}, "pathSeparator": {string(filepath.Separator)},
		"HOME": {home}, "DESKTOP": {filepath.Join(home, "Desktop")},
		"DOCUMENTS": {filepath.Join(home, "Documents")}, "DOWNLOADS": {filepath.Join(home, "Downloads")},
	}
	places := maps.Clone(values)
	for _, name := range slices.Sorted(maps.Keys(m.UserConfig)) {
		c := m.UserConfig[name]
		wanted := setting{name: name, description: cmp.Or(c.Description, c.Title), format: c.Type,
			required: c.Required, secret: c.Sensitive, multiple: c.Multiple, least: c.Min, most: c.Max}
		for _, text := range textsOf(c.Default) {
			wanted.defaults = append(wanted.defaults, places.fill(text, manifestVariable()))
		}
		values[settingPrefix+name] = settings.values(wanted)
		if c.Required && !strings.Contains(root.Get("server").Plain().Raw(), "${"+settingPrefix+name+"}") {
			p.Unused = append(p.Unused, name)
		}
	}
	for _, reference := range manifestVariable().FindAllString(root.Get("server").Plain().Raw(), -1) {
		name, isSetting := strings.CutPrefix(nameIn(reference), settingPrefix)
		if isSetting && !settings.Took(name) {
			p.Undeclared = append(p.Undeclared, name)
		}
	}

	c := m.command()
	p.Command = []string{values.fill(c.Command, manifestVariable())}
	if p.Command[0] == "" {
		return nil, errors.New("it has no server.mcp_config.command")
	}
	for _, word := range c.Args {
		name := nameIn(word)
		if word == "${"+name+"}" && m.UserConfig[strings.TrimPrefix(name, settingPrefix)].Multiple {
			p.Command = append(p.Command, values[name]...)
		} else {
			p.Command = append(p.Command, values.fill(word, manifestVariable()))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if !values.lacks(c.Env[name], manifestVariable()) {
			p.Env = append(p.Env, name+"="+values.fill(c.Env[name], manifestVariable()))
		}
	}
	return p, nil
}

// textsOf spells a default, which may be a list, a text, a number or a boolean.
func textsOf(value rawjson.Value) []string {
	if value.IsSet() && !value.IsArray() {
		return []string{value.Text()}
	}
	return value.Texts()
}
