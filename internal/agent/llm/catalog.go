package llm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

const (
	catalogTimeout = 5 * time.Second
	maxCatalog     = 16 << 20
)

// get fetches JSON from the model's server.
func (m *Model) get(ctx context.Context, address *url.URL) (rawjson.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, min(catalogTimeout, m.config.Timeout))
	defer cancel()
	response, err := m.do(ctx, http.MethodGet, address.String(), "")
	if err != nil {
		return rawjson.Value{}, m.networkError(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxCatalog))
	if err != nil {
		return rawjson.Value{}, m.networkError(err)
	}
	parsed, err := rawjson.ParseBytes(body)
	if err != nil || response.StatusCode != http.StatusOK {
		return rawjson.Value{}, newRefusal(response.StatusCode, response.Header, string(body), nil)
	}
	return parsed, nil
}

// catalog is a server's list of models.
type catalog []rawjson.Value

func (m *Model) catalog(ctx context.Context) (catalog, error) {
	list, err := m.get(ctx, m.base.JoinPath("models"))
	if err == nil && !list.IsArray() && !list.Get("data").Exists() {
		err = &Refusal{Message: "it lists no models"}
	}
	return slices.Collect(list.Get("data").Or(list).Items()), err
}

// chatModels leaves out those whose names say that they do something else.
func (c catalog) chatModels() []string {
	otherJobs := []string{"embed", "rerank", "bge-", "minilm", "whisper", "tts", "dall-e", "moderation"}
	var names []string
	for _, entry := range c {
		name := entry.Get("id").Text()
		inName := func(word string) bool { return strings.Contains(strings.ToLower(name), word) }
		if name != "" && !slices.ContainsFunc(otherJobs, inName) {
			names = append(names, name)
		}
	}
	return names
}

// sameModel allows for Ollama's default tag, and Gemini's prefix.
func sameModel(listed, name string) bool {
	return listed == name || listed == name+":latest" || listed == "models/"+name
}

// Names lists the chat models at the same endpoint.
func (m *Model) Names(ctx context.Context) ([]string, error) {
	listed, err := m.catalog(ctx)
	return listed.chatModels(), err
}

// pickName names a model for a user who did not: the usual one if it is listed, or else any that can chat.
func (m *Model) pickName(ctx context.Context, usual string) error {
	const tooManyToGuess = 20 // a marketplace, whose first model may be its dearest
	listed, err := m.catalog(ctx)
	names := listed.chatModels()
	_, refused := errors.AsType[*Refusal](err)
	switch {
	case refused || slices.Contains(names, usual):
		m.name = usual
	case err != nil:
		return err
	case len(names) > tooManyToGuess && m.keys != nil:
		return fault.Usage.Errorf("%s offers %d models", m.Address(), len(names)).
			WithHint("name one with --model, such as %s", names[0])
	default:
		return m.pickListed(ctx, listed)
	}
	return nil
}

// pickListed prefers a model that is loaded already, and never takes one that runs somewhere else.
func (m *Model) pickListed(ctx context.Context, listed catalog) error {
	names := m.ownModels(ctx, listed)
	if relayed := listed.chatModels(); len(names) == 0 && len(relayed) > 0 {
		return fault.Usage.Errorf("%s lists only cloud models, so nothing was sent to it", m.Address()).
			WithHint("get a local one with `ollama pull`, or choose the cloud with --model %s", relayed[0])
	}
	if len(names) == 0 {
		return fault.Usage.Errorf("%s lists no chat model", m.Address()).
			WithHint("load one there, or name one with --model")
	}
	m.name = names[0]
	if len(names) > 1 {
		loaded := m.loaded(ctx, listed)
		if i := slices.IndexFunc(names, func(name string) bool { _, ok := loaded[name]; return ok }); i >= 0 {
			m.name = names[i]
		}
	}
	return nil
}

func (m *Model) reportedContext(ctx context.Context) int {
	spellings := []string{"max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens"}
	listed, _ := m.catalog(ctx) // without it, the first refusal will tell
	loaded := m.loaded(ctx, listed)
	for _, entry := range listed {
		if name := entry.Get("id").Text(); sameModel(name, m.name) || len(listed) == 1 {
			tokens := loaded[name]
			for _, spelling := range spellings {
				tokens = cmp.Or(tokens, int(entry.Get(spelling).Int()))
			}
			return max(tokens, 0)
		}
	}
	return 0
}
