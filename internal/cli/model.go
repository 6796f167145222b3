package cli

import (
	"time"

	"github.com/spf13/pflag"

	"mcpry/internal/agent/llm"
)

func (f *sharedFlags) bindModel(flags *pflag.FlagSet) {
	config := &f.models.Config
	config.Timeout = 5 * time.Minute
	flags.StringVar(&config.Model, "model", "", "use the model of this `NAME`")
	flags.BoolVar(&config.Local, "local", false, "use a running LM Studio or Ollama")
	flags.StringVar(&config.BaseURL, "base-url", "", "reach the model at this `URL`")
	flags.Var(oneOf(&config.API, llm.Chat, llm.Responses, llm.Anthropic), "api",
		"speak this API: `chat|responses|anthropic`")
	flags.StringVar(&config.KeyVariable, "api-key-env", "", "send the key in the variable of this `NAME`")
	flags.Var(count(&config.MaxTokens), "max-tokens", "let a reply have `N` tokens")
	flags.Var(duration(&config.Timeout), "model-timeout", "wait this `TIME` for a silent model")
}

func (f *sharedFlags) bindTalk(flags *pflag.FlagSet) {
	f.agent.MaxSteps = 25
	flags.StringVar(&f.agent.System, "system", "", "instruct the model with this `TEXT`")
	flags.Var(count(&f.agent.MaxSteps), "max-steps", "give the model `N` turns for one question")
	flags.Var(count(&f.agent.MaxResult), "max-result",
		"show the model `N` tokens of a result (default a quarter of its context, at most 25000)")
	flags.BoolVar(&f.agent.Search, "search", false,
		"have the model find tools by search (default where they take over a quarter of its context)")
	search := flags.Lookup("search")
	search.Value = noted{search.Value, &f.agent.SearchIsChosen}
	flags.Var(count(&f.models.Config.Context), "context",
		"take the model's context to be `N` tokens (default what its server says)")
}

func (f *sharedFlags) bindApproval(flags *pflag.FlagSet) {
	flags.Var(globs(&f.agent.Allow), "allow", "approve calls of the tools that match this `GLOB`")
	flags.BoolVar(&f.agent.AllowReadOnly, "allow-read-only", false,
		"approve calls of the tools that a server marks read-only")
}
