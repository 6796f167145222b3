package cli

import (
	"context"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"mcpry/internal/agent"
	"mcpry/internal/agent/llm"
	"mcpry/internal/interact"
)

// modelFlags choose a model, and say what it may do.
type modelFlags struct {
	config  llm.Config
	agent   agent.Options
	current *currentModel
}

// currentModel is the one model that chats and sampling share.
type currentModel struct {
	mu    sync.Mutex
	model *llm.Model
}

func (f *modelFlags) bind(flags *pflag.FlagSet) {
	f.config.Timeout, f.agent.MaxSteps, f.current = 5*time.Minute, 25, new(currentModel)
	flags.StringVar(&f.config.Model, "model", "", "use the model of this `NAME`")
	flags.BoolVar(&f.config.Local, "local", false, "use a running LM Studio or Ollama")
	flags.StringVar(&f.config.BaseURL, "base-url", "", "reach the model at this `URL`")
	flags.Var(oneOf(&f.config.API, llm.Chat, llm.Responses, llm.Anthropic), "api", "speak this API: `chat|responses|anthropic`")
	flags.StringVar(&f.config.KeyVariable, "api-key-env", "", "send the key in the variable of this `NAME`")
	flags.StringVar(&f.agent.System, "system", "", "instruct the model with this `TEXT`")
	flags.StringSliceVar(&f.agent.Allow, "allow", nil, "approve calls of the tools that match this `GLOB`")
	flags.BoolVar(&f.agent.AllowReadOnly, "allow-read-only", false, "approve calls of the tools that a server marks read-only")
	flags.BoolVar(&f.agent.AllowAll, "yes", false, "approve every tool call, and sampling")
	flags.StringSliceVar(&f.agent.Hide, "hide", nil, "keep the tools that match this `GLOB` from the model")
	flags.Var(count(&f.config.MaxTokens), "max-tokens", "let a reply have `N` tokens")
	flags.Var(count(&f.agent.MaxSteps), "max-steps", "give the model `N` turns for one question")
	flags.Var(count(&f.agent.MaxResult), "max-result", "show the model `N` tokens of a result (default a quarter of its context, at most 25000)")
	flags.Var(count(&f.config.Context), "context", "take the model's context to be `N` tokens (default what its server says)")
	flags.Var(duration(&f.config.Timeout), "model-timeout", "wait this `TIME` for a silent model")
}

// secretVariables names the variables, beyond the usual keys, that no child may inherit.
func (f *modelFlags) secretVariables() []string {
	if f.config.KeyVariable == "" {
		return nil
	}
	return []string{f.config.KeyVariable}
}

func (a *app) warn(message string) { a.console.Warnf("%s", message) }

// openModel returns the current model, or makes the one of this name current.
// It names a new one on standard error, before anything is sent to it.
func (a *app) openModel(ctx context.Context, name string) (*llm.Model, error) {
	current := a.flags.model.current
	current.mu.Lock()
	defer current.mu.Unlock()
	if current.model != nil && name == "" {
		return current.model, nil
	}
	variables, err := llm.ReadVariables()
	if err != nil {
		return nil, err
	}
	config := a.flags.model.config
	config.MaxReply, config.Tap, config.Warn = a.flags.client.MaxMessage, a.logTap(), a.warn
	if name != "" {
		config.Model = name
	}
	model, err := config.Open(ctx, variables)
	if err != nil {
		return nil, err
	}
	a.console.Err.Printf("model: %s\n", model)
	current.model = model
	return model, nil
}

func (c *currentModel) isOpen() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.model != nil
}

// samplingModel returns the configured model, or nil when there is none. A
// server's wish is no reason to go looking for a local one.
func (a *app) samplingModel(ctx context.Context) (interact.Model, error) {
	if !a.flags.model.current.isOpen() {
		if variables, err := llm.ReadVariables(); err != nil || !a.flags.model.config.NamesModel(variables) {
			return nil, err
		}
	}
	model, err := a.openModel(ctx, "")
	if err != nil {
		return nil, err
	}
	return agent.Sampler{Model: model}, nil
}
