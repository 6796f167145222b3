package llm

import (
	"cmp"
	"context"
	"crypto/tls"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/sys/textfile"
)

// Config is what the flags say of a model.
type Config struct {
	Model, BaseURL string
	API            API
	KeyVariable    string // holds a key that may go anywhere
	Local          bool
	MaxTokens      int
	Context        int           // in tokens; 0 to find it out
	Timeout        time.Duration // silence from the model
	MaxReply       int64         // in bytes
	TLS            *tls.Config   // nil for the defaults

	Tap wire.Tap
}

// vendor is a maker of models, and the prefix of its variables.
type vendor struct {
	prefix, url, model string
	api                API
	keys               []string // the variables that may hold its key
}

var (
	openAI    = vendor{"OPENAI_", "https://api.openai.com/v1", "gpt-6-luna", Responses, []string{openAIKey}}
	anthropic = vendor{"ANTHROPIC_", "https://api.anthropic.com", "claude-haiku-5-5", Anthropic,
		[]string{anthropicToken, anthropicKey}}
)

// Variables are the places that settings come from. The first that has one wins.
type Variables struct {
	Environment func(name string) string
	DotEnv      map[string]string
}

// ReadVariables returns the environment, and .env in the working folder.
func ReadVariables() (Variables, error) {
	const file = ".env"
	variables := Variables{Environment: os.Getenv}
	var err error
	info, statErr := os.Stat(file)
	if statErr == nil && !info.IsDir() { // a folder of that name is a Python environment
		variables.DotEnv, err = textfile.ReadEnv(file)
	}
	return variables, err
}

func (v Variables) get(name string) string {
	return cmp.Or(strings.TrimSpace(v.Environment(name)), strings.TrimSpace(v.DotEnv[name]))
}

func (v Variables) mention(maker vendor) bool {
	return keysIn(v.get, maker.keys...) != nil || v.get(maker.prefix+"BASE_URL")+v.get(maker.prefix+"MODEL") != ""
}

// home returns a vendor's own address. The environment can move it, so that a
// test never reaches the real one. A .env file cannot: it may be a stranger's.
func (v Variables) home(maker vendor) string {
	return cmp.Or(v.Environment("MCPRY_"+maker.prefix+"URL"), maker.url)
}

// beside returns the one of the two places that sets a variable.
func (v Variables) beside(name string) func(name string) string {
	if strings.TrimSpace(v.Environment(name)) != "" {
		return v.Environment
	}
	return v.inFile
}

func (v Variables) inFile(name string) string { return v.DotEnv[name] }

// NamesModel reports whether the user has said anything about which model to use.
func (c Config) NamesModel(v Variables) bool {
	return c.Local || c.Model+c.BaseURL+c.KeyVariable+string(c.API) != "" || v.mention(openAI) || v.mention(anthropic)
}

// Open picks the endpoint and the model. It sends nothing but requests for a list of models.
func (c Config) Open(ctx context.Context, v Variables) (*Model, error) {
	if c.KeyVariable != "" && v.get(c.KeyVariable) == "" { // not quoted: it may be the key itself
		return nil, fault.Usage.Errorf("the variable that --api-key-env names is not set").
			WithHint("give the variable's name, not its value")
	}
	v.addSecrets(c.KeyVariables())
	name := c.Model
	openAIBase := v.get(openAI.prefix + "BASE_URL")
	if name == "" && openAIBase == "" { // beside a base URL, it names a gateway's model
		name = v.get(openAI.prefix + "MODEL")
	}
	isClaude := strings.HasPrefix(strings.ToLower(name), "claude")
	switch {
	case c.BaseURL != "":
		return c.remote(ctx, v, c.vendor(), c.BaseURL)
	case c.Local:
		return c.local(ctx, v)
	case c.API == Anthropic || isClaude || v.mention(anthropic) && !v.mention(openAI):
		c.API = cmp.Or(c.API, Anthropic)
		if isClaude {
			c.Model = name
		}
		return c.remote(ctx, v, anthropic, "")
	case openAIBase != "" || v.get(openAIKey) != "" || c.KeyVariable != "":
		return c.remote(ctx, v, openAI, "")
	}
	return c.local(ctx, v)
}

func (c Config) vendor() vendor {
	if c.API == Anthropic {
		return anthropic
	}
	return openAI
}

// remote returns the model at an address, or else at the one that the vendor's variables give.
func (c Config) remote(ctx context.Context, v Variables, maker vendor, address string) (*Model, error) {
	fromVariable := address == "" && v.get(maker.prefix+"BASE_URL") != ""
	m, err := c.at(v, cmp.Or(address, v.get(maker.prefix+"BASE_URL"), v.home(maker)))
	if err != nil {
		return nil, err
	}
	home, _ := url.Parse(v.home(maker))
	m.atVendor = home != nil && transport.Origin(home) == transport.Origin(m.base)
	switch {
	case m.keys != nil:
	case m.atVendor:
		m.keys = keysIn(v.get, maker.keys...)
	case fromVariable:
		m.keys = keysIn(v.beside(maker.prefix+"BASE_URL"), maker.keys...)
	}
	m.name = cmp.Or(c.Model, v.get(maker.prefix+"MODEL"))
	if m.atVendor {
		m.api = cmp.Or(c.API, maker.api)
		m.name = cmp.Or(m.name, maker.model)
	}
	isSpeltAsLocal := strings.ContainsAny(m.name, "/:") && !strings.HasPrefix(m.name, "ft:")
	switch {
	case slices.ContainsFunc(m.keys, key.isMalformed):
		err = fault.Usage.Errorf("the key in %s has a line break or another control character", m.keyVariables())
	case m.atVendor && maker.api == openAI.api && isSpeltAsLocal:
		err = fault.Usage.Errorf("%s is spelt as a local model, so nothing was sent to OpenAI", m.name).
			WithHint("add --local for LM Studio or Ollama, or --base-url URL for another server")
	case m.atVendor && m.keys == nil:
		err = fault.Usage.Errorf("%s needs a key", m.Address()).
			WithHint("set %sAPI_KEY in the environment or in .env", maker.prefix)
	case m.name == "":
		err = m.pickName(ctx, maker.model)
	}
	return m, err
}

// at returns a model at an address, with no name yet and no key but that of --api-key-env.
func (c Config) at(v Variables, address string) (*Model, error) {
	base, err := parseBase(address, c.API)
	if err != nil {
		return nil, err
	}
	network := &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if c.TLS != nil {
		network.Transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: c.TLS.Clone(), ForceAttemptHTTP2: true,
		}
	}
	m := &Model{config: c, api: cmp.Or(c.API, Chat), base: base, context: c.Context, network: network}
	if c.KeyVariable != "" {
		m.keys = keysIn(v.get, c.KeyVariable)
	}
	return m, nil
}

// parseBase takes a base URL as the vendors' own libraries do, and also a bare
// host or the whole URL of a request.
func parseBase(address string, api API) (*url.URL, error) {
	base, err := url.Parse(address)
	if err != nil || base.Hostname() == "" || !slices.Contains([]string{"http", "https"}, base.Scheme) {
		return nil, fault.Usage.Errorf("the model's base URL is malformed").WithHint("write it as http://host:port/v1")
	}
	base.Path, base.RawPath = strings.TrimRight(base.Path, "/"), ""
	for _, other := range []API{Chat, Responses, Anthropic} {
		if path, isWhole := strings.CutSuffix(base.Path, "/"+other.dialect().path); isWhole {
			base.Path = cmp.Or(path, "/")
			return base, nil
		}
	}
	if base.Path == "" || api == Anthropic && !strings.HasSuffix(base.Path, "/v1") {
		base.Path += "/v1"
	}
	return base, nil
}
