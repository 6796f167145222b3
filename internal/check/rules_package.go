package check

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
)

func packageRules() []*Rule { return []*Rule{packageVersion, packageTools, packageSettings} }

var packageVersion = &Rule{
	Name: "package-version", Level: Warning,
	Summary: "A package states another version than its server does",
	Breaks:  "Its users, whose host and whose logs disagree on what is installed",
	Fix:     "Give the server the package's version, and build the package again",
}

var packageTools = &Rule{
	Name: "package-tools", Level: Warning,
	Summary: "A manifest lists other tools than its server offers",
	Breaks:  "Its users, who decide by that list whether to install it",
	Fix:     "Bring tools up to date; if some are known only at run time, set tools_generated",
}

var packageSettings = &Rule{
	Name: "package-settings", Level: Warning,
	Summary: "A package does not ask for the settings that its server needs",
	Breaks:  "Any host that installs it, since a host passes on only what the package declares",
	Fix:     "Declare each setting, pass it in the arguments or variables, and mark those that are needed as required",
}

// judgePackage holds a package's claims against the server that it has started.
func (c *checker) judgePackage(ctx context.Context, v *visit) {
	server := c.session.Server
	if server.Package == nil {
		return
	}
	p := server.Package()
	file := filepath.Base(p.File)
	if live := v.server.Version(); strings.TrimPrefix(live, "v") != strings.TrimPrefix(p.Version, "v") {
		c.found.report(packageVersion, file, "has the version %q, and the server %q", brief(p.Version), brief(live))
	}
	for _, name := range p.Undeclared {
		c.found.report(packageSettings, brief(name), "is used in %s, but is not in its user_config", file)
	}
	for _, name := range p.Unused {
		c.found.report(packageSettings, brief(name), "is required by %s, but never passed to the server", file)
	}
	if !v.found.hasAbout(mcp.MethodListTools) {
		c.judgePackagedTools(file, v.lists[mcp.Tools])
	}
	if len(p.Optional) == 0 || !isProcess(c.session) {
		return
	}
	options := server.Options
	options.RequiredOnly = true
	bare, err := options.Resolve(ctx, server.Name)
	if err != nil {
		return
	}
	if started, err := client.Connect(ctx, bare.Dialer, quietOptions(c.session)); err == nil {
		started.Close()
	} else {
		c.found.report(packageSettings, strings.Join(p.Optional, ", "),
			"is optional in %s, but with only the required settings %s", file, explain(err))
	}
}

func (c *checker) judgePackagedTools(file string, offered []mcp.Item) {
	server, p := c.session.Server, c.session.Server.Package()
	for _, claimed := range p.Tools {
		isOffered := slices.ContainsFunc(offered, func(tool mcp.Item) bool { return tool.ID == claimed.Name })
		if !isOffered && server.WhyWithheld(mcp.Tools, claimed.Name) == nil {
			c.found.report(packageTools, brief(claimed.Name), "is in %s, but the server does not offer it", file)
		}
	}
	for _, tool := range offered {
		if !p.MoreTools && !slices.Contains(p.Tools, struct{ Name string }{tool.ID}) {
			c.found.report(packageTools, brief(tool.ID), "is offered by the server, but is not in %s", file)
		}
	}
}
