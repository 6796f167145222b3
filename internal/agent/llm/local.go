package llm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/rawjson"
)

// localURLs are where LM Studio and Ollama listen.
const localURLs = "http://127.0.0.1:1234/v1,http://127.0.0.1:11434/v1"

// localServer is an answer from one of the usual local addresses.
type localServer struct {
	*Model
	listed catalog
	err    error
}

func (c Config) probeLocal(ctx context.Context, v Variables) []localServer {
	addresses := strings.Split(cmp.Or(v.Environment("MCPRY_LOCAL_URLS"), localURLs), ",")
	c.Local = true
	servers := make([]localServer, len(addresses))
	var probes sync.WaitGroup
	for i, address := range addresses {
		probes.Go(func() {
			s := &servers[i]
			s.Model, s.err = c.at(v, strings.TrimSpace(address))
			if s.err == nil {
				s.listed, s.err = s.catalog(ctx)
			}
		})
	}
	probes.Wait()
	return servers
}

// local finds a running LM Studio or Ollama: the one that has the model, if one is named.
func (c Config) local(ctx context.Context, v Variables) (*Model, error) {
	probed := c.probeLocal(ctx, v)
	running := slices.DeleteFunc(slices.Clone(probed), func(s localServer) bool { return s.err != nil })
	if len(running) == 0 {
		return nil, cmp.Or(ctx.Err(), c.noLocalServer(probed))
	}
	wanted := cmp.Or(c.Model, v.get(c.vendor().prefix+"MODEL"))
	// With --local, a name from a variable is most likely that of a hosted model.
	isNamed := c.Model != "" || wanted != "" && !c.Local
	isWanted := func(entry rawjson.Value) bool { return sameModel(entry.Get("id").Text(), wanted) }
	var offered []string
	for _, s := range running {
		if wanted != "" && slices.ContainsFunc(s.listed, isWanted) && (isNamed || s.runsHere(ctx, wanted)) {
			s.name = wanted
			return s.Model, nil
		}
		offered = append(offered, s.listed.chatModels()...)
	}
	if isNamed {
		return nil, fault.Usage.Errorf("no local server has the model %s", wanted).
			WithHint("%s", suggest.Hint(wanted, offered))
	}
	var failure error
	for _, s := range running {
		err := s.pickListed(ctx, s.listed)
		if err == nil {
			return s.Model, nil
		}
		if failure == nil || s.listed.chatModels() != nil { // a server with cloud models has more to say
			failure = err
		}
	}
	return nil, failure
}

func (s localServer) runsHere(ctx context.Context, name string) bool {
	return slices.ContainsFunc(s.ownModels(ctx, s.listed), func(own string) bool { return sameModel(own, name) })
}

// ownModels returns the chat models without those that Ollama relays to another host. Their tag tells,
// and for a copy under another name Ollama's own list does.
func (m *Model) ownModels(ctx context.Context, listed catalog) []string {
	relayed := map[string]bool{}
	if len(listed) > 0 && listed.isOllama() {
		for entry := range m.getNative(ctx, "api/tags").Get("models").Items() {
			relayed[entry.Get("name").Text()] = entry.Get("remote_host").Text() != ""
		}
	}
	return slices.DeleteFunc(listed.chatModels(), func(name string) bool {
		_, tag, _ := strings.Cut(strings.ToLower(name), ":")
		return relayed[name] || tag == "cloud" || strings.HasSuffix(tag, "-cloud")
	})
}

// getNative fetches a page of a local server's own API, and nothing where it has no such page.
func (m *Model) getNative(ctx context.Context, path string) rawjson.Value {
	page, _ := m.get(ctx, m.base.JoinPath("..", path))
	return page
}

func (c Config) noLocalServer(probed []localServer) error {
	for _, s := range probed {
		if refusal, ok := errors.AsType[*Refusal](s.err); ok && refusal.deniesAccess() {
			return fault.Usage.Errorf("%s wants a key: %w", s.Address(), refusal).
				WithHint("add --local --api-key-env NAME")
		}
	}
	if c.Local {
		return fault.Usage.Errorf("neither LM Studio (port 1234) nor Ollama (port 11434) is running").
			WithHint("start one with `lms server start` or `ollama serve`, or name another server with --base-url URL")
	}
	return fault.Usage.Errorf("no model is set up").WithDetails(
		"hosted: set OPENAI_API_KEY or ANTHROPIC_API_KEY, in the environment or in .env",
		"local:  start LM Studio (port 1234) or Ollama (port 11434); neither is running",
		"other:  add --base-url URL for any OpenAI-compatible server")
}

// loaded returns the models that a local server holds in memory, each with the
// context that it was loaded with. Each kind of server tells it in its own way.
func (m *Model) loaded(ctx context.Context, listed catalog) map[string]int {
	if len(listed) == 0 {
		return nil
	}
	contexts := map[string]int{}
	switch owner := listed[0].Get("owned_by").Text(); {
	case owner == "organization_owner":
		return m.loadedInLMStudio(ctx)
	case owner == "llamacpp":
		settings := m.getNative(ctx, "props").Get("default_generation_settings")
		contexts[listed[0].Get("id").Text()] = int(settings.Get("n_ctx").Int())
	case listed.isOllama():
		for entry := range m.getNative(ctx, "api/ps").Get("models").Items() {
			contexts[entry.Get("name").Text()] = int(entry.Get("context_length").Int())
		}
	}
	return contexts
}

// isOllama goes by the tag that ends every name. The owner there is whoever published the model.
func (c catalog) isOllama() bool {
	lacksTag := func(entry rawjson.Value) bool { return !strings.Contains(entry.Get("id").Text(), ":") }
	return !slices.ContainsFunc(c, lacksTag)
}

func (m *Model) loadedInLMStudio(ctx context.Context) map[string]int {
	contexts := map[string]int{}
	if models := m.getNative(ctx, "api/v1/models").Get("models"); models.IsArray() {
		for model := range models.Items() {
			for instance := range model.Get("loaded_instances").Items() {
				contexts[instance.Get("id").Text()] = int(instance.Get("config", "context_length").Int())
			}
		}
		return contexts
	}
	for model := range m.getNative(ctx, "api/v0/models").Get("data").Items() { // before version 0.4
		if model.Get("state").Text() == "loaded" {
			contexts[model.Get("id").Text()] = int(model.Get("loaded_context_length").Int())
		}
	}
	return contexts
}
