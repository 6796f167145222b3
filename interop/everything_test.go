//go:build interop

package interop

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

// everythingTool is one tool of server-everything, as one user calls it.
type everythingTool struct {
	*testing.T
	*testkit.User
	command []string
}

func (e everythingTool) call(args ...string) testkit.Result {
	e.Helper()
	return e.User.Run(slices.Concat(e.command, args)...).Exit(0)
}

var everythingChecks = map[string]func(everythingTool){
	"echo":    func(e everythingTool) { e.call("message=naïve 007").Prints("Echo: naïve 007\n") },
	"get-sum": func(e everythingTool) { e.call("a=2", "b=3.5").Prints("The sum of 2 and 3.5 is 5.5.\n") },
	"get-env": func(e everythingTool) {
		e.Env = append(e.Env, "MCPRY_CLIENT_SECRET=withheld")
		e.call("-e", "GREETING=hello").Out(`"GREETING": "hello"`).Lacks("withheld")
	},
	"get-annotated-message": func(e everythingTool) {
		e.call("messageType=error", "includeImage=true").Out("Error: Operation failed", "[image image/png")
		e.call("messageType=error", "--jq", ".content[0].annotations.priority").Prints("1\n")
	},
	"get-resource-links": func(e everythingTool) {
		e.call("count=2").
			Out("[link demo://resource/dynamic/blob/1", "[link demo://resource/dynamic/text/2").
			Lacks("/3")
	},
	"get-resource-reference": func(e everythingTool) {
		e.call("resourceType=Text", "resourceId=3").
			Out("demo://resource/dynamic/text/3", "Resource 3: This is a plaintext resource")
	},
	"get-roots-list": func(e everythingTool) { e.call().Out("(1 total)", "URI: file://"+e.Dir) },
	"get-structured-content": func(e everythingTool) {
		e.call("location=Chicago", "--jq", `.structuredContent | "\(.temperature) \(.humidity)"`).Prints("36 82\n")
	},
	"get-tiny-image": func(e everythingTool) {
		e.call("-o", "logo.png")
		logo := e.Read("logo.png")
		e.call("--jq", ".content[1].data").Prints(base64.StdEncoding.EncodeToString([]byte(logo)) + "\n")
		if !strings.HasPrefix(logo, "\x89PNG") {
			e.Error("the saved image is not a PNG")
		}
	},
	"gzip-file-as-resource": func(e everythingTool) {
		e.call("data=data:text/plain,hello", "outputType=resource", "-o", "hello.gz")
		unzipped, err := gzip.NewReader(strings.NewReader(e.Read("hello.gz")))
		if err != nil {
			e.Fatal(err)
		}
		if text, err := io.ReadAll(unzipped); err != nil || string(text) != "hello" {
			e.Errorf("the saved file holds %q: %v", text, err)
		}
	},
	"toggle-simulated-logging": func(e everythingTool) {
		e.call("--log-level", "debug").Out("Started simulated").Err("message")
	},
	"toggle-subscriber-updates": func(e everythingTool) {
		e.call().Out("Started simulated resource updated notifications")
	},
	"trigger-long-running-operation": func(e everythingTool) {
		e.call("duration=0.2", "steps=2", "-v").
			Prints("Long running operation completed. Duration: 0.2 seconds, Steps: 2.\n").
			Err(`"progress":1,"total":2`)
	},
	"trigger-sampling-request": func(e everythingTool) {
		e.call("prompt=Capital of Norway?", "--reply", "Oslo").Out("LLM sampling result", `"text": "Oslo"`)
	},
	"trigger-elicitation-request": func(e everythingTool) {
		e.call("--answer", "name=Ada", "--answer", "integer=7").
			Out("Name: Ada", "Favorite Integer: 7", "Favorite Number: 3.14")
		e.call().Out("declined")
	},
	"trigger-url-elicitation": func(e everythingTool) {
		const page = "url=https://pay.invalid/order" // BROWSER opens nothing
		e.call(page).Out(`"action": "decline"`)
		for _, path := range []string{"errorPath=false", "errorPath=true"} {
			term := e.Terminal(slices.Concat(e.command, []string{page, path})...)
			if path == "errorPath=true" { // the server first sends the user to a page of its own
				term.Expect("Open this page").Type("y\r").Expect("Press Enter").Type("\r")
			}
			term.Expect("https://pay.invalid/order", "Open this page").
				Type("y\r").
				Expect("Press Enter").
				Type("\r").
				Expect(`"action": "accept"`)
			term.Wait().Exit(0)
		}
	},
	"simulate-research-query": func(e everythingTool) {
		e.call("topic=python", "ambiguous=true", "--answer", "interpretation=snake", "-v").
			Out("# Research Report: python (snake)").Err("tasks/get", "tasks/result")
	},
}

func TestEveryToolOfEverything(t *testing.T) {
	server, names := referenceServer(t, "everything")+" stdio", slices.Sorted(maps.Keys(everythingChecks))
	if len(names) != 17 {
		t.Fatalf("%d tools have a check, want 17", len(names))
	}
	testkit.NewUser(t).
		Run("tools", server, "--root", ".", "--jq", `map(.name) | sort | join(" ")`).
		Prints(strings.Join(names, " ") + "\n")
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			everythingChecks[name](everythingTool{t, testkit.NewUser(t), []string{"call", server, name, "--root", "."}})
		})
	}
}
