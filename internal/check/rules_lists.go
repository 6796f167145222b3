package check

import (
	"strings"

	"mcpry/internal/mcp"
)

var malformedItem = &Rule{
	Name: "malformed-item", Level: Error,
	Summary: "A tool, prompt or resource does not have the shape that the revision gives it",
	Breaks:  "Clients on the official SDKs reject the whole list",
	Fix:     `Send each required field with its type, such as an inputSchema of "type":"object", and no null for an optional one`,
}

var duplicateName = &Rule{
	Name: "duplicate-name", Level: Warning,
	Summary: "Two items of a list have one name or URI",
	Breaks:  "Every host, since only one of them can be reached",
	Fix:     "Rename one, or list it once",
}

var loopingPages = &Rule{
	Name: "looping-pages", Level: Error,
	Summary: "The pages of a list never end",
	Breaks:  "Clients that follow nextCursor hang, or run out of memory",
	Fix:     `Leave nextCursor out of the last page; "" is a cursor like any other`,
}

var badHeaderParam = &Rule{
	Name: "bad-header-param", Level: Error,
	Summary: "An x-mcp-header annotation breaks its constraints",
	Breaks:  "Clients on Streamable HTTP must leave the tool out",
	Fix:     "Give each a distinct header name, on a string, integer or boolean that is reached through properties alone",

	item: func(e *entry, report reporter) {
		if e.isTool() && e.revision.Stateless() {
			if _, err := e.HeaderParams(); err != nil {
				report(".inputSchema", "%s", brief(err.Error()))
			}
		}
	},
}

var missingDescription = &Rule{
	Name: "missing-description", Level: Warning,
	Summary: "A tool, prompt or resource has no description",
	Breaks:  "Models choose a tool by its description; Bedrock refuses an empty one",
	Fix:     "Say what it does and when to use it",

	item: func(e *entry, report reporter) {
		if !e.isTool() {
			report = e.reporterAt(Note)
		}
		// A resource's name and type often say it all.
		if e.list != mcp.Resources && strings.TrimSpace(e.Description()) == "" {
			report("", "has no description")
		}
	},
}

var undescribedParameter = &Rule{
	Name: "undescribed-parameter", Level: Note,
	Summary: "A tool's parameter has no description",
	Breaks:  "Models guess its meaning, format and units from its name",
	Fix:     "Describe each parameter, with an example where the format matters",

	subschema: func(s *schemaNode, report reporter) {
		if s.isParameter() && s.IsObject() && s.Get("description").Text() == "" &&
			!s.hasUnfollowedRefs() && s.view().Description() == "" {
			report("", "has no description")
		}
	},
}
