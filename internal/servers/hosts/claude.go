package hosts

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/rawjson"
	"mcpry/internal/sys/userdir"
)

// managedSource returns the file in which an administrator lists Claude Code's servers, if there is one.
func managedSource(h *Host, working string) []source {
	folder := "/etc/claude-code"
	switch runtime.GOOS {
	case "darwin":
		folder = "/Library/Application Support/ClaudeCode"
	case "windows":
		folder = `C:\Program Files\ClaudeCode`
	}
	path := filepath.Join(cmp.Or(os.Getenv(userdir.ManagedVariable), folder), "managed-mcp.json")
	s := source{host: h, path: path, scope: Managed, folder: working}
	if _, isThere := s.isThere(); !isThere || !filepath.IsAbs(path) {
		return nil
	}
	return []source{s}
}

const pluginRoot = "CLAUDE_PLUGIN_ROOT"

// plugin is one that the user has installed into Claude Code.
type plugin struct {
	id        string // NAME@MARKETPLACE
	root      string
	isEnabled bool // by a file of settings, though another may switch it off again
}

func (p *plugin) name() string {
	name, _, _ := strings.Cut(p.id, "@")
	return name
}

func (p *plugin) manifest() string { return filepath.Join(p.root, ".claude-plugin", "plugin.json") }

// variables returns those that Claude Code fills in for a plugin.
func (p *plugin) variables(project string) map[string]string {
	data := expandPath(claudeFolder + "/plugins/data")
	return map[string]string{
		pluginRoot:           p.root,
		"CLAUDE_PLUGIN_DATA": filepath.Join(data, unusual().ReplaceAllString(p.id, "-")),
		"CLAUDE_PROJECT_DIR": project,
	}
}

// pluginSources returns the files of servers in the plugins that are installed for the user or this project.
func (c *Catalog) pluginSources(h *Host, folders []string) []source {
	installed := c.readSettings(source{path: expandPath(claudeFolder + "/plugins/installed_plugins.json")})
	userSettings := sync.OnceValue(func() rawjson.Value {
		doc, _ := source{path: expandPath(h.settings.user[0])}.read() // a fault is reported with the switches
		return doc.root
	})
	var sources []source
	for _, member := range installed.Get("plugins").Members() {
		installations := slices.Collect(member.Value.Items())
		if member.Value.IsObject() { // the file's first version
			installations = []rawjson.Value{member.Value}
		}
		for _, installation := range installations {
			project := installation.Get("projectPath").Text()
			p := &plugin{id: member.Name, root: ExpandHome(installation.Get("installPath").Text())}
			// A project's settings may be a stranger's, so they cannot switch on what the user has not.
			p.isEnabled = project != "" || userSettings().Get("enabledPlugins", p.id).Bool()
			if filepath.IsAbs(p.root) && (project == "" || slices.Contains(folders, project)) {
				sources = append(sources, c.filesOf(source{host: h, scope: User, folder: folders[0], plugin: p})...)
				break
			}
		}
	}
	return sources
}

// filesOf returns a copy of s for each file of servers in its plugin.
func (c *Catalog) filesOf(s source) (sources []source) {
	s.path = s.plugin.manifest()
	declared := c.readSettings(s).Get(mcpServers)
	if declared.IsObject() {
		sources = append(sources, s)
	}
	names := append(declared.Texts(), ".mcp.json")
	if declared.IsString() {
		names = append(names, declared.Text())
	}
	for _, name := range names {
		s.path = filepath.Join(s.plugin.root, name)
		if _, isThere := s.isThere(); isThere && !slices.Contains(sources, s) {
			sources = append(sources, s)
		}
	}
	return sources
}
