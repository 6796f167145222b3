package llm

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
	"mcpry/internal/sys/version"
)

// The variables that hold the vendors' keys.
const (
	openAIKey      = "OPENAI_API_KEY"
	anthropicKey   = "ANTHROPIC_API_KEY"
	anthropicToken = "ANTHROPIC_AUTH_TOKEN" // a bearer token, as gateways want
)

// key is a credential for a model's server.
type key struct{ variable, value string }

func (k key) isMalformed() bool { return strings.ContainsFunc(k.value, unicode.IsControl) }

// keysIn returns those of the variables that are set in one place.
func keysIn(get func(name string) string, variables ...string) []key {
	var keys []key
	for _, variable := range variables {
		if value := strings.TrimSpace(get(variable)); value != "" {
			keys = append(keys, key{variable, value})
		}
	}
	return keys
}

// KeyVariables returns every variable that may hold a model's key, which no server must inherit.
func (c Config) KeyVariables() []string {
	return []string{openAIKey, anthropicKey, anthropicToken, c.KeyVariable}
}

// addSecrets keeps keys out of all output, whether they are sent or not. A server that needs none is given
// a word such as "ollama", which is no secret and which a text may well hold.
func (v Variables) addSecrets(variables []string) {
	const shortestKey = 10
	for _, k := range slices.Concat(keysIn(v.Environment, variables...), keysIn(v.inFile, variables...)) {
		if len(k.value) >= shortestKey {
			secret.Add(k.value)
		}
	}
}

// keyVariables names those whose keys are sent.
func (m *Model) keyVariables() string {
	names := make([]string, len(m.keys))
	for i, k := range m.keys {
		names[i] = k.variable
	}
	return strings.Join(names, " and ")
}

// do sends a request with the model's keys: both of Anthropic's where both are set, as its own library does.
func (m *Model) do(ctx context.Context, method, address, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	header := request.Header
	header.Set("User-Agent", "mcpry/"+version.String())
	if body != "" {
		header.Set("Content-Type", transport.MediaJSON)
	}
	if m.api == Anthropic {
		header.Set("Anthropic-Version", anthropicVersion)
	}
	for _, k := range m.keys {
		if m.api == Anthropic && k.variable != anthropicToken {
			header.Set("X-Api-Key", k.value)
		} else {
			header.Set("Authorization", "Bearer "+k.value)
		}
	}
	return m.network.Do(request)
}
