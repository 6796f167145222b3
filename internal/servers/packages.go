package servers

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/servers/packaged"
)

// packaged resolves a bundle, a manifest.json or a server.json. Naming one is consent to run it, as for a script.
func (o Options) packaged(ctx context.Context, path string) (*Server, error) {
	file := &packageFile{options: o, path: path}
	latest, err := file.read(ctx)
	if err != nil {
		return nil, err
	}
	server := *latest
	server.Package = func() *packaged.Package { return file.latest.Load().Package() }
	if server.Kind == Process { // at a URL, the login and the port would have to change hands too
		server.Dialer = file
	}
	return &server, nil
}

// packageFile is the dialer of a package, which starts the server as the file now describes it.
type packageFile struct {
	options Options
	path    string
	latest  atomic.Pointer[Server]

	mu    sync.Mutex
	stamp []string // of the file that latest was read from
}

func (f *packageFile) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	server, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	return server.Dialer.Dial(ctx, link)
}

func (f *packageFile) read(ctx context.Context) (*Server, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if stamp := stampsOf(f.options.path(f.path)); stamp == nil || !slices.Equal(stamp, f.stamp) {
		server, err := f.options.readPackage(ctx, f.path)
		if err != nil {
			return nil, err
		}
		f.stamp = stamp
		f.latest.Store(server)
	}
	return f.latest.Load(), nil
}

func (o Options) readPackage(ctx context.Context, path string) (*Server, error) {
	env, shown, err := o.environment()
	if err != nil {
		return nil, err
	}
	given := env[len(env)-len(shown):]
	settings := &packaged.Settings{
		Given: byName(given), RequiredOnly: o.RequiredOnly, Absolute: o.absolute,
		Download: func(url string, to *os.File) error { return o.download(ctx, url, to) },
	}
	p, err := packaged.Read(o.absolute(path), settings)
	if err != nil {
		return nil, err
	}
	o.warnOfStraySettings(path, settings, p.Command == nil)
	o.URL, o.Headers = cmp.Or(o.URL, p.URL), slices.Concat(p.Headers, o.Headers)
	if p.SSE {
		o.Binding = cmp.Or(o.Binding, transport.LegacySSE)
	}
	var server *Server
	if p.Command == nil {
		server, err = o.remote(p.URL)
	} else {
		if o.Cwd != "" {
			o.Cwd = o.absolute(o.Cwd)
		}
		o.Base, o.EnvFiles, o.isDeclared = cmp.Or(p.Dir, o.Base), nil, true
		o.Env = slices.Concat(p.Env, slices.DeleteFunc(given, func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return settings.Took(name)
		}))
		if p.Command[0] == "python" && (machine{env: env}).find("python") == "" { // as on macOS and Debian
			p.Command[0] = "python3"
		}
		server, err = o.command(p.Command)
	}
	if err != nil {
		return nil, err
	}
	server.Package, server.Label = func() *packaged.Package { return p }, path
	if packaged.IsBundle(path) {
		server.Command.Label, server.Command.Diagnose = path, diagnoseBundle
	}
	return server, nil
}

// warnOfStraySettings names each -e that looks like a mistyped setting, or that a server at a URL cannot get.
func (o Options) warnOfStraySettings(path string, settings *packaged.Settings, isRemote bool) {
	for _, variable := range o.Env {
		name, _, _ := strings.Cut(variable, "=")
		switch nearest := suggest.Nearest(name, settings.Names()); {
		case settings.Took(name), o.NotAlone, o.RequiredOnly:
		case nearest != "":
			o.Tap.Warnf("%s has no setting %s; did you mean -e %s?", path, name, nearest)
		case isRemote:
			o.Tap.Warnf("%s has no setting %s, so the server does not get it", path, name)
		}
	}
}

func byName(variables []string) map[string][]string {
	values := map[string][]string{}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = append(values[name], value)
	}
	return values
}

func (o Options) download(ctx context.Context, url string, to io.Writer) error {
	trust, err := o.Remote.TLS.Config()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.Group.StartTimeout, client.DefaultLimits.StartTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	o.Tap.Stepf("download %s", secret.MaskURL(url))
	response, err := (&http.Client{Transport: newNetwork(trust)}).Do(request)
	if err == nil {
		defer response.Body.Close()
		err = errors.New("HTTP " + response.Status)
		if response.StatusCode == http.StatusOK {
			_, err = io.Copy(to, io.LimitReader(response.Body, packaged.MaxSize+1))
		}
	}
	if err != nil {
		return fault.Unreachable.Errorf("cannot download %s: %w", secret.MaskURL(url), transport.WithoutURL(err)).
			WithHint("check the address, or allow longer with --start-timeout")
	}
	return nil
}

// definePackage saves a package as a command that serves it. Its settings reach that as variables, which keeps
// them out of the list of processes, except where one has several values.
func (o Options) definePackage(path string) (hosts.Definition, error) {
	if _, err := os.Stat(o.path(path)); err != nil {
		return hosts.Definition{}, fault.Usage.Errorf("there is no file %s", path)
	}
	self, err := os.Executable()
	d := hosts.Definition{Command: plainWords([]string{self, "serve", o.absolute(path)}), Env: map[string]hosts.Text{}}
	for _, file := range o.EnvFiles {
		d.Command = append(d.Command, hosts.Plain("--env-file="+o.absolute(file)))
	}
	values := byName(o.Env)
	for _, variable := range o.Env {
		if name, _, _ := strings.Cut(variable, "="); len(values[name]) == 1 {
			variable = name
		}
		d.Command = append(d.Command, hosts.Plain("-e"), hosts.ParseText(variable))
		d.Cwd = hosts.Plain(o.absolute(".")) // a setting may be a relative path
	}
	return d, err
}
