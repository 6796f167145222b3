package demo

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type weatherInput struct {
	City  string `json:"city"`
	Units string `json:"units"`
}

type weather struct {
	City        string  `json:"city" jsonschema:"The city's name"`
	Temperature degrees `json:"temperature" jsonschema:"In degrees Celsius for metric, Fahrenheit for imperial"`
	Units       string  `json:"units" jsonschema:"metric or imperial"`
	Condition   string  `json:"condition" jsonschema:"The sky in a few words"`
	Humidity    int     `json:"humidity_percent" jsonschema:"Relative humidity, from 0 to 100"`
}

// degrees always has one decimal.
type degrees float64

func (d degrees) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, "%.1f", float64(d)), nil }

var sampleWeather = []weather{
	{"Cairo", 33, "metric", "sunny", 25},
	{"London", 18, "metric", "partly cloudy", 72},
	{"New York", 24, "metric", "clear", 55},
	{"Paris", 21, "metric", "light rain", 80},
	{"Sydney", 16, "metric", "windy", 60},
	{"Tokyo", 27, "metric", "overcast", 68},
}

func addWeather(server *mcp.Server) {
	output, err := jsonschema.For[weather](nil)
	if err != nil {
		panic(err)
	}
	properties := map[string]*jsonschema.Schema{
		"city": {Type: "string", Description: "The city's name, such as London", Examples: []any{"London"}},
		"units": {Type: "string", Description: "Celsius or Fahrenheit",
			Enum: []any{"metric", "imperial"}, Default: json.RawMessage(`"metric"`)},
	}
	tool := readOnlyTool("get_current_weather", "Get the current weather in a city, from a small table of samples.")
	tool.InputSchema = &jsonschema.Schema{Type: "object", Required: []string{"city"}, Properties: properties}
	tool.OutputSchema = output
	tool.Meta = mcp.Meta{"ui": map[string]string{"resourceUri": viewURI}}
	mcp.AddTool(server, tool, getWeather)
	server.AddResource(&mcp.Resource{Name: "weather_view", URI: viewURI, MIMEType: viewType,
		Description: "The MCP App that shows the weather."}, readView)
}

const viewURI, viewType = "ui://demo/weather.html", "text/html;profile=mcp-app"

//go:embed weather.html
var viewHTML string

func readView(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	contents := []*mcp.ResourceContents{{URI: viewURI, MIMEType: viewType, Text: viewHTML}}
	return &mcp.ReadResourceResult{Contents: contents}, nil
}

func getWeather(_ context.Context, _ *mcp.CallToolRequest, in weatherInput) (*mcp.CallToolResult, any, error) {
	city, _, _ := strings.Cut(in.City, ",") // models like to add the country
	city = strings.TrimSpace(city)
	i := slices.IndexFunc(sampleWeather, func(w weather) bool { return strings.EqualFold(w.City, city) })
	if i < 0 {
		var known []string
		for _, w := range sampleWeather {
			known = append(known, w.City)
		}
		return nil, nil, fmt.Errorf("no weather for %q; the known cities are %s", in.City, strings.Join(known, ", "))
	}
	report := sampleWeather[i]
	if in.Units == "imperial" {
		report.Temperature = report.Temperature*9/5 + 32
		report.Units = in.Units
	}
	// Set by hand, since the SDK would sort the keys and drop the decimal.
	encoded, err := json.Marshal(report)
	result := text(string(encoded))
	result.StructuredContent = json.RawMessage(encoded)
	return result, nil, err
}
