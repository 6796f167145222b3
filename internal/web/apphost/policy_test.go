package apphost

import (
	"slices"
	"strings"
	"testing"

	"mcpry/internal/rawjson"
)

func TestPolicyAllowsOnlyWhatIsDeclared(t *testing.T) {
	p, invalid := newPolicy(rawjson.MustParse(`{"connectDomains":["wss://a.example:8443","*","https:","https://*",7],
		"resourceDomains":["https://*.b.example","'unsafe-eval'","blob:","https://c.example; connect-src *"]}`))
	const want = "default-src 'none'; script-src 'self' 'unsafe-inline' 'report-sample' https://*.b.example; " +
		"style-src 'self' 'unsafe-inline' https://*.b.example; img-src 'self' data: https://*.b.example; " +
		"media-src 'self' data: https://*.b.example; font-src 'self' https://*.b.example; " +
		"connect-src wss://a.example:8443; frame-src 'none'; base-uri 'self'; object-src 'none'; form-action 'none'"
	if got := p.header(); got != want || len(invalid) != 7 {
		t.Errorf("got %s\nwithout %v", got, invalid)
	}
	if hosts := slices.Sorted(slices.Values((&View{policy: p}).Hosts())); !slices.Equal(hosts,
		[]string{"*.b.example", "a.example"}) {
		t.Errorf("the hosts are %v", hosts)
	}
}

func TestAViolationNamesItsFix(t *testing.T) {
	p := policy{"connectDomains": {"https://a.example"}}
	for blocked, want := range map[[2]string]string{
		{"connect-src", "wss://b.example:9/x?y"}:      `{"connectDomains": ["https://a.example","wss://b.example:9"]}`,
		{"script-src-elem", "https://b.example/a.js"}: `{"resourceDomains": ["https://b.example"]}`,
		{"frame-src", "https://b.example"}:            `{"frameDomains": ["https://b.example"]}`,
		{"script-src", "eval"}:                        "no _meta allows this",
		{"img-src", "blob"}:                           "no _meta allows this",
		{"form-action", "https://b.example/"}:         "no _meta allows this",
	} {
		if got := p.explain(blocked[0], blocked[1]); !strings.Contains(got.Fix, want) {
			t.Errorf("for %v, got %v", blocked, got)
		}
	}
}

// Whatever a server declares adds at most one source to the header, and one host to the browser's flags.
func FuzzPolicy(f *testing.F) {
	for _, seed := range []string{"https://a.example", "a.example/x;y", "a, b", "https://a\n", "'self'", "*"} {
		f.Add(seed)
	}
	bare := policy{}.header()
	f.Fuzz(func(t *testing.T, entry string) {
		p, _ := newPolicy(object("connectDomains", rawjson.Array(rawjson.String(entry))))
		for _, separator := range []string{" ", ";", ",", "\n", "\r", "\t"} {
			if strings.Count(p.header(), separator) != strings.Count(bare, separator) {
				t.Fatalf("%q gives %s", entry, p.header())
			}
		}
		if hosts := (&View{policy: p}).Hosts(); slices.Contains(hosts, "*") || slices.Contains(hosts, "") {
			t.Fatalf("%q gives the hosts %q", entry, hosts)
		}
	})
}

func TestTheProbeGoesAfterTheDoctype(t *testing.T) {
	for html, want := range map[string]string{
		"<!DOCTYPE html><p>":                     "<!DOCTYPE html>",
		"\ufeff\r\n<!-- a -->\n<!doctype html>x": "\ufeff\r\n<!-- a -->\n<!doctype html>",
		"<!-- a -> b --><!doctype html>x":        "<!-- a -> b --><!doctype html>",
		"\ufeff<p>":                              "\ufeff",
		"<script>'<!doctype html>'</script>":     "",
		"<!-- a --><script>'--><!doctype html>'": "",
	} {
		if got := prologue().FindString(html); got != want {
			t.Errorf("in %q, got %q", html, got)
		}
	}
}
