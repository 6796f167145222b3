package servers

import (
	"crypto/tls"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/auth"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/secret"
)

// RemoteOptions say how a server at a URL is trusted and logged in to.
type RemoteOptions struct {
	TLS   TLSOptions
	Login auth.Options
}

func (o Options) remote(address string) (*Server, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return nil, fault.Usage.Errorf("the server's URL is malformed").WithHint("write it as https://host/path")
	}
	header, err := parseHeaders(o.Headers)
	if err != nil {
		return nil, err
	}
	secret.AddURL(u)
	// As a header, it follows a redirect within the origin, like any other.
	if password, _ := u.User.Password(); u.User != nil && header["Authorization"] == nil {
		(&http.Request{Header: header}).SetBasicAuth(u.User.Username(), password)
	}
	secret.AddHeader(header)
	trust, err := o.Remote.TLS.Config()
	if err != nil {
		return nil, err
	}
	endpoint := &transport.Endpoint{URL: u, Binding: o.Binding, Header: header}
	t := &Server{Dialer: endpoint, Kind: Remote, Endpoint: endpoint, Label: endpoint.String()}
	// All connections share one account. It is made late, when t has its name.
	t.Account = sync.OnceValues(func() (*auth.Account, error) {
		if header["Authorization"] != nil && !auth.IsConfidential(u) {
			o.Tap.Warnf("your credentials go to %s in plain HTTP, for anyone on the way to read", u.Host)
		}
		name := shellquote.Join(append(t.Typed(), o.Remote.TLS.flags()...)...)
		return auth.NewAccount(auth.Config{
			Options:    o.Remote.Login,
			Server:     u,
			Label:      t.Label,
			Name:       name,
			Header:     header,
			NewNetwork: func() http.RoundTripper { return newNetwork(trust) },
			Tap:        o.Tap,
			Prompter:   o.Prompter,
		})
	})
	endpoint.Network = func(tap wire.Tap) (http.RoundTripper, error) {
		shared, err := t.Account()
		if err != nil {
			return nil, err
		}
		return shared.Transport(tap), nil
	}
	return t, nil
}

func newNetwork(trust *tls.Config) *http.Transport {
	network := http.DefaultTransport.(*http.Transport).Clone()
	// Each request in flight needs a connection of its own on HTTP/1.
	network.MaxIdleConns, network.MaxIdleConnsPerHost = 0, 1024
	network.TLSClientConfig = trust.Clone()
	return network
}

// parseHeaders reads "Name: value" lines. A later one replaces an earlier one.
func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for i, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !mcp.IsHeaderToken(name) { // the line is not quoted: it may be a bare secret
			return nil, fault.Usage.Errorf("header %d is malformed", i+1).WithHint("write it as -H 'Name: value'")
		}
		if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
			return nil, fault.Usage.Errorf("the value of header %s has a line break or another control character", name)
		}
		header.Set(name, value)
	}
	return header, nil
}
