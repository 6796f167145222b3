//go:build interop

package interop

import (
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

// exampleApps are the official example servers whose views need no network, with a test of each.
var exampleApps = []struct{ name, program, tool, rest string }{
	{"basic-vanillajs", "mcp-server-basic-vanillajs", "get-time", clickForTime},
	{"basic-react", "mcp-server-basic-react", "get-time", clickForTime},
	{"basic-vue", "mcp-server-basic-vue", "get-time", clickForTime}, // Vue looks into the parent window
	{"budget-allocator", "mcp-budget-allocator-server", "get-budget-data",
		`do: [{fill: {Marketing: 40}}], expect: {contains: "Allocated: $115,000 / $100,000"}`},
	{"cohort-heatmap", "mcp-cohort-heatmap-server", "get-cohort-data",
		`do: [{fill: {Period: Weekly}}], expect: {calls: [{tool: get-cohort-data, args: {periodType: weekly}}]}`},
	{"customer-segmentation", "mcp-customer-segmentation-server", "get-customer-data",
		`expect: {contains: Mid-Market}`},
	{"scenario-modeler", "mcp-scenario-modeler-server", "get-scenario-data", `expect: {contains: $63.4K}`},
	{"system-monitor", "mcp-system-monitor-server", "get-system-info",
		`do: [{click: Stop}], expect: {contains: Stopped, calls: [{tool: poll-system-stats}]}`},
}

const clickForTime = `do: [{click: Get Server Time}], expect: {matches: '\d\d:\d\d:\d\d', calls: [{tool: get-time}]}`

func TestOfficialExampleApps(t *testing.T) {
	var packages []string
	for _, app := range exampleApps {
		packages = append(packages, "@modelcontextprotocol/server-"+app.name+"@2.0.3")
	}
	programs := filepath.Join(testkit.NPM(t, packages...), "node_modules", ".bin")
	for _, app := range exampleApps {
		t.Run(app.name, func(t *testing.T) {
			u := testkit.NewUser(t)
			u.Write("t.yaml", fmt.Sprintf("server: [%q, --stdio]\ntests:\n  - {app: %s, %s}\n",
				filepath.Join(programs, app.program), app.tool, app.rest))
			u.Run("test", "t.yaml").Exit(0).Out("1 passed")
		})
	}
}

func TestAScreenshotHasTheThemeAndSize(t *testing.T) {
	u := testkit.NewUser(t)
	u.Env = append(u.Env, "TMPDIR="+u.Home)
	shoot := func(flags ...string) (size image.Point, red uint32) {
		u.Run(append([]string{"app", "demo", "get_current_weather", "city=London", "-o", "a.png", "--force", "--json"},
			flags...)...).Exit(0).Out(`"initialized":true`, "18 °C", `"errors":[],"violations":[],"calls":[]`)
		picture, err := png.Decode(strings.NewReader(u.Read("a.png")))
		if err != nil {
			t.Fatal(err)
		}
		red, _, _, _ = picture.At(2, 2).RGBA()
		return picture.Bounds().Size(), red >> 8
	}
	if size, red := shoot(); size.X != 800 || size.Y < 100 || size.Y > 300 || red < 200 {
		t.Errorf("by default the size is %v, and the background's red %d", size, red)
	}
	if size, red := shoot("--theme", "dark", "--size", "375x667"); size != image.Pt(375, 667) || red > 60 {
		t.Errorf("with flags the size is %v, and the background's red %d", size, red)
	}
	for _, pattern := range []string{"*hrom*", "mcpry?*"} {
		if left, _ := filepath.Glob(filepath.Join(u.Home, pattern)); len(left) > 0 {
			t.Errorf("the browser leaves %v", left)
		}
	}
}

func TestAppStepsPassAndFail(t *testing.T) {
	u := testkit.NewUser(t)
	u.Write("t.yaml", `server: demo
tests:
  - app: get_current_weather
    args: {city: London}
    do: [{fill: {City: Cairo, Units: imperial}}, {click: Show}]
    expect:
      contains: ["Cairo:", °F]
      calls: [{tool: get_current_weather, args: {city: Cairo}}]
    save: {town: ".calls[0].arguments.city"}
  - {app: get_current_weather, args: {city: "${town}"}, expect: {contains: "Cairo:", calls: []}}
  - {app: get_current_weather, args: {city: Atlantis}, expect: {error: true, contains: No weather}}
  - {app: get_current_weather, args: {city: Atlantis}}
  - {app: get_current_weather, args: {city: London}, do: [{click: Delete}]}
  - {app: get_current_weather, args: {city: London}, expect: {contains: snow, calls: [{tool: echo}]}}
  - {app: get_time}
  - {app: get_current_weather, args: {city: London}, do: [{fill: {City: Mu}}, {click: Show}], expect: {contains: "Mu:"}}
`)
	u.Run("test", "t.yaml").Exit(1).Out("3 passed", "5 failed", "the view's call of get_current_weather failed: ",
		"t.yaml:12: the server answered with an error",
		`t.yaml:13: the view has nothing named "Delete"`, "t.yaml:14: the text does not contain",
		"the view did not make an expected call", "mcpry app demo get_current_weather city=London",
		"get_time has no view")
}
