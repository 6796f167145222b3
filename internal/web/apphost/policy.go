package apphost

import (
	"net/url"
	"slices"
	"strings"

	"mcpry/internal/rawjson"
	"mcpry/internal/sys/lazy"
)

// directive is one part of a content security policy.
type directive struct {
	name   string
	always string // the sources that need no declaration
	list   string // the key of _meta.ui.csp that adds to them
}

var directives = []directive{
	{"default-src", "", ""},
	{"script-src", "'self' 'unsafe-inline' 'report-sample'", "resourceDomains"},
	{"style-src", "'self' 'unsafe-inline'", "resourceDomains"},
	{"img-src", "'self' data:", "resourceDomains"},
	{"media-src", "'self' data:", "resourceDomains"},
	{"font-src", "'self'", "resourceDomains"},
	{"connect-src", "", "connectDomains"},
	{"frame-src", "", "frameDomains"},
	{"base-uri", "'self'", "baseUriDomains"},
	{"object-src", "", ""},
	{"form-action", "", ""},
}

// source matches an origin and perhaps a path, and captures the host. A keyword, a lone scheme or * would loosen the
// policy, and a semicolon or comma would add to it.
var source = lazy.Regexp(
	`(?i)^(?:(?:http|ws)s?://)?((?:\*\.)?[a-z0-9-]+(?:\.[a-z0-9-]+)*)(?::(?:\d+|\*))?(?:/[\w./~%@-]*)?$`)

// policy holds the origins that a view may reach, by their key in _meta.ui.csp.
type policy map[string][]string

// newPolicy reads _meta.ui.csp, and returns the entries that it leaves out.
func newPolicy(csp rawjson.Value) (p policy, invalid []string) {
	p = policy{}
	for _, key := range []string{"resourceDomains", "connectDomains", "frameDomains", "baseUriDomains"} {
		for entry := range csp.Get(key).Items() {
			if entry.IsString() && source().MatchString(entry.Text()) {
				p[key] = append(p[key], entry.Text())
			} else {
				invalid = append(invalid, entry.OneLine())
			}
		}
	}
	return p, invalid
}

func (p policy) header() string {
	var parts []string
	for _, d := range directives {
		sources := append(strings.Fields(d.always), p[d.list]...)
		if len(sources) == 0 {
			sources = []string{"'none'"}
		}
		parts = append(parts, d.name+" "+strings.Join(sources, " "))
	}
	return strings.Join(parts, "; ")
}

// Hosts returns the names of the hosts that the view declares. One may start with "*.".
func (v *View) Hosts() (hosts []string) {
	for _, origins := range v.policy {
		for _, origin := range origins {
			hosts = append(hosts, source().FindStringSubmatch(origin)[1])
		}
	}
	return hosts
}

// explain words what the browser blocked, with the _meta that would allow it.
func (p policy) explain(name, blocked string) Violation {
	name = strings.TrimSuffix(strings.TrimSuffix(name, "-elem"), "-attr")
	governing := strings.Replace(name, "worker-src", "script-src", 1)
	i := slices.IndexFunc(directives, func(d directive) bool { return d.name == governing && d.list != "" })
	address, err := url.Parse(blocked)
	if i < 0 || err != nil || address.Host == "" { // such as eval, or a blob: address
		return Violation{name, blocked, "no _meta allows this, so the view must do without it"}
	}
	list := directives[i].list
	origins := append(slices.Clone(p[list]), address.Scheme+"://"+address.Host)
	return Violation{name, blocked, `"_meta": {"ui": {"csp": {"` + list + `": ` + rawjson.From(origins).Raw() + `}}}`}
}

// permissions returns those of the declared permissions that exist, and the frame's allow attribute for them.
func permissions(declared rawjson.Value) (granted rawjson.Value, allow string) {
	granted = rawjson.EmptyObject
	for _, key := range []string{"camera", "microphone", "geolocation", "clipboardWrite"} {
		if declared.Get(key).IsObject() {
			granted = granted.With(key, rawjson.EmptyObject)
			allow += strings.Replace(key, "Write", "-write", 1) + ";"
		}
	}
	return granted, allow
}
