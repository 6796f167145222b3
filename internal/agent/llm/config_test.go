package llm

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/testkit/fakemodel"
)

// pairs reads "A=b C=d".
func pairs(text string) map[string]string {
	values := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return values
}

// describe returns a model's URL, API, name and keys.
func describe(m *Model) string {
	var keys []string
	for _, k := range m.keys {
		keys = append(keys, k.value)
	}
	return strings.Join([]string{m.base.String(), string(m.api), m.name, strings.Join(keys, ",")}, " ")
}

func TestOpen(t *testing.T) {
	serve := func(pages map[string]string) string {
		server := httptest.NewServer(&fakemodel.Model{Pages: pages})
		t.Cleanup(server.Close)
		return server.URL
	}
	places := strings.NewReplacer(
		"$OPENAI", serve(nil),
		"$ANTHROPIC", serve(nil),
		"$GATEWAY", serve(nil),
		"$OTHER", serve(nil),
		"$UNLISTED", serve(map[string]string{"/v1/models": "no"}),
		"$MARKET", serve(map[string]string{"/v1/models": `{"data":[` + strings.Repeat(`{"id":"dear"},`, 30) +
			`{"id":"x"}]}`}),
		"$STUDIO", serve(map[string]string{
			"/v1/models":     `{"data":[{"id":"text-embedding-nomic","owned_by":"organization_owner"},{"id":"cold"},{"id":"google/gemma-3n-e4b"}]}`,
			"/api/v0/models": `{"data":[{"id":"cold","state":"not-loaded"},{"id":"google/gemma-3n-e4b","state":"loaded"}]}`,
		}),
		"$OLLAMA", serve(map[string]string{"/v1/models": `{"data":[{"id":"qwen3:4b"},{"id":"llama3:latest"}]}`}),
		"$CLOUD", serve(map[string]string{"/v1/models": `{"data":[{"id":"gpt-oss:120b-cloud"},{"id":"glm:Cloud"}]}`}),
		"$MIXED", serve(map[string]string{
			"/v1/models": `{"data":[{"id":"gpt-oss:120b-cloud"},{"id":"copy:latest"},{"id":"cloud-expert:4b"}]}`,
			"/api/tags":  `{"models":[{"name":"copy:latest","remote_host":"https://cloud.example"}]}`}),
		"$EMPTY", serve(map[string]string{"/v1/models": `{"object":"list","data":null}`}),
	)

	for name, c := range map[string]struct {
		config      Config
		env, dotEnv string
		want        string // the URL, API, model and key; or the error
	}{
		"OpenAI": {env: "OPENAI_API_KEY=o", want: "$OPENAI/v1 responses gpt-6-luna o"},
		"OpenAI over Anthropic": {
			env: "OPENAI_API_KEY=o ANTHROPIC_API_KEY=a", want: "$OPENAI/v1 responses gpt-6-luna o",
		},
		"only Anthropic": {
			dotEnv: "ANTHROPIC_API_KEY=a OPENAI_API_KEY=", want: "$ANTHROPIC/v1 anthropic claude-haiku-5-5 a",
		},
		"a claude model": {
			Config{Model: "claude-x"}, "OPENAI_API_KEY=o ANTHROPIC_API_KEY=a", "", "$ANTHROPIC/v1 anthropic claude-x a",
		},
		"claude without its key": {Config{Model: "claude-x"}, "OPENAI_API_KEY=o", "", "set ANTHROPIC_API_KEY"},
		"claude at a gateway": {
			env: "OPENAI_BASE_URL=$GATEWAY OPENAI_MODEL=claude-x", want: "$GATEWAY/v1 chat claude-x ",
		},
		"--api anthropic": {
			Config{API: Anthropic}, "ANTHROPIC_BASE_URL=$GATEWAY/x ANTHROPIC_MODEL=m ANTHROPIC_API_KEY=a", "",
			"$GATEWAY/x/v1 anthropic m a",
		},
		"--api chat": {Config{API: Chat}, "OPENAI_API_KEY=o", "", "$OPENAI/v1 chat gpt-6-luna o"},
		"flags, environment, .env": {
			Config{Model: "flag"}, "OPENAI_API_KEY=env OPENAI_MODEL=env", "OPENAI_API_KEY=file",
			"$OPENAI/v1 responses flag env",
		},
		"a local spelling": {Config{Model: "qwen3:4b"}, "OPENAI_API_KEY=o", "", "--local"},
		"a fine-tuned model": {
			Config{Model: "ft:gpt:me"}, "OPENAI_API_KEY=o", "", "$OPENAI/v1 responses ft:gpt:me o",
		},
		"key and URL together": {
			env: "OPENAI_API_KEY=o OPENAI_BASE_URL=$GATEWAY/v1/", want: "$GATEWAY/v1 chat fake-model o",
		},
		"a stranger's .env": {
			env: "OPENAI_API_KEY=o", dotEnv: "OPENAI_BASE_URL=$GATEWAY", want: "$GATEWAY/v1 chat fake-model ",
		},
		"it cannot move the vendor": {
			env: "OPENAI_API_KEY=o", dotEnv: "MCPRY_OPENAI_URL=$GATEWAY", want: "$OPENAI/v1 responses gpt-6-luna o",
		},
		"each key to its own URL": {
			env: "OPENAI_API_KEY=o", dotEnv: "OPENAI_BASE_URL=$GATEWAY OPENAI_API_KEY=file",
			want: "$GATEWAY/v1 chat fake-model file",
		},
		"a key from .env alone": {
			env: "OPENAI_BASE_URL=$GATEWAY", dotEnv: "OPENAI_API_KEY=file", want: "$GATEWAY/v1 chat fake-model ",
		},
		"--base-url": {
			Config{BaseURL: "$OTHER"}, "OPENAI_API_KEY=o OPENAI_BASE_URL=$GATEWAY", "", "$OTHER/v1 chat fake-model ",
		},
		"--base-url at the vendor": {
			Config{BaseURL: "$OPENAI/v1"}, "OPENAI_API_KEY=o", "", "$OPENAI/v1 responses gpt-6-luna o",
		},
		"a whole URL": {
			Config{BaseURL: "$OTHER/chat/completions", Model: "m"}, "", "", "$OTHER/ chat m ",
		},
		"--api-key-env": {
			Config{BaseURL: "$OTHER", KeyVariable: "K"}, "OPENAI_API_KEY=o", "K=k", "$OTHER/v1 chat fake-model k",
		},
		"no list of models": {Config{BaseURL: "$UNLISTED"}, "", "", "$UNLISTED/v1 chat gpt-6-luna "},
		"too many to guess": {env: "OPENAI_API_KEY=o OPENAI_BASE_URL=$MARKET", want: "--model"},
		"nothing given":     {want: "$STUDIO/v1 chat google/gemma-3n-e4b "},
		"--local": {
			Config{Local: true}, "OPENAI_API_KEY=o OPENAI_MODEL=gpt", "", "$STUDIO/v1 chat google/gemma-3n-e4b ",
		},
		"the server that has it": {Config{Model: "llama3"}, "", "", "$OLLAMA/v1 chat llama3 "},
		"none has it":            {Config{Model: "qwen3:8b"}, "", "", "did you mean qwen3:4b?"},
		"the first has no model": {env: "MCPRY_LOCAL_URLS=$EMPTY,$OLLAMA", want: "$OLLAMA/v1 chat qwen3:4b "},
		"no model is installed":  {env: "MCPRY_LOCAL_URLS=$EMPTY", want: "lists no chat model"},
		"no cloud model": {
			Config{Local: true}, "MCPRY_LOCAL_URLS=$CLOUD,$MIXED", "", "$MIXED/v1 chat cloud-expert:4b ",
		},
		"nor by a variable": {
			Config{Local: true}, "MCPRY_LOCAL_URLS=$MIXED OPENAI_MODEL=copy", "", "$MIXED/v1 chat cloud-expert:4b ",
		},
		"nor at a base URL": {Config{BaseURL: "$MIXED"}, "", "", "$MIXED/v1 chat cloud-expert:4b "},
		"only cloud models": {env: "MCPRY_LOCAL_URLS=$EMPTY,$CLOUD", want: "--model gpt-oss:120b-cloud"},
		"a cloud model by name": {
			Config{Local: true, Model: "copy"}, "MCPRY_LOCAL_URLS=$MIXED", "", "$MIXED/v1 chat copy ",
		},
		"a token": {
			env: "ANTHROPIC_AUTH_TOKEN=t", want: "$ANTHROPIC/v1 anthropic claude-haiku-5-5 t",
		},
		"no token for a stranger": {
			env: "ANTHROPIC_AUTH_TOKEN=t", dotEnv: "ANTHROPIC_BASE_URL=$GATEWAY",
			want: "$GATEWAY/v1 anthropic fake-model ",
		},
		"nothing runs":             {env: "MCPRY_LOCAL_URLS=off", want: "no model is set up"},
		"nothing runs for --local": {Config{Local: true}, "MCPRY_LOCAL_URLS=off OPENAI_API_KEY=o", "", "ollama serve"},
	} {
		t.Run(name, func(t *testing.T) {
			env := pairs(places.Replace("MCPRY_OPENAI_URL=$OPENAI MCPRY_ANTHROPIC_URL=$ANTHROPIC MCPRY_LOCAL_URLS=$STUDIO,$OLLAMA " +
				c.env))
			c.config.BaseURL, c.config.Timeout = places.Replace(c.config.BaseURL), time.Minute
			m, err := c.config.Open(t.Context(),
				Variables{func(name string) string { return env[name] }, pairs(places.Replace(c.dotEnv))})
			want := places.Replace(c.want)
			if err != nil {
				if _, hint := fault.Explain(err); !strings.Contains(err.Error()+hint, want) ||
					fault.KindOf(err) != fault.Usage {
					t.Errorf("got the error %q with the hint %q, want %q", err, hint, want)
				}
			} else if got := describe(m); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestRefusalsTellTheContext(t *testing.T) {
	for _, c := range []struct {
		context int
		body    string
	}{
		{
			8192, `{"error":{"message":"This model's maximum context length is 8192 tokens. However, your messages resulted in 8545 tokens."}}`,
		},
		{
			200000, `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 213462 tokens > 200000 maximum"}}`,
		},
		{
			4096, `{"error":{"message":"the request exceeds the available context size","type":"exceed_context_size_error","n_ctx":4096}}`,
		},
		{
			4096, `{"error":"Trying to keep the first 6000 tokens. However, the model is loaded with context length of only 4096 tokens"}`,
		},
		{
			1048576, `[{"error":{"code":400,"message":"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."}}]`,
		},
		{
			4096, `{"object":"error","message":"This model's maximum context length is 4096 tokens and your request has 5000 input tokens.","code":400}`,
		},
		{
			200, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long: 300 tokens > 200 maximum"}}}`,
		},
		{
			0, `{"error":{"message":"Your input is larger than this model takes.","code":"context_length_exceeded","type":"invalid_request_error"}}`,
		},
	} {
		if r := newRefusal(400, nil, c.body, nil); !r.Overflow || r.Context != c.context {
			t.Errorf("%s: got %+v, want an overflow of %d", c.body, r, c.context)
		}
	}
}
