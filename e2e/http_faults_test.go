package e2e

import (
	"compress/gzip"
	"compress/zlib"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcpry/internal/testkit"
)

func TestCookiesGoBackToTheirOriginAlone(t *testing.T) {
	u := newUser(t)
	balancer := newWeb(t, func(c webCall) {
		if c.method == "initialize" {
			c.Header().Set("Mcp-Session-Id", "s")
			c.Header().Set("Set-Cookie", "node=sesame; Path=/")
		} else if cookie, err := c.request.Cookie("node"); err != nil || cookie.Value != "sesame" {
			http.NotFound(c, c.request)
			return
		}
		c.usual()
	})
	u.Run("call", balancer.URL, "echo", "-H", "Cookie: mine=1", "--trace").Prints("{}\n").Lacks("warning", "sesame")
	if got := balancer.headers("tools/call")[0].Get("Cookie"); got != "mine=1; node=sesame" {
		t.Errorf("the call had the cookies %q", got)
	}

	other := newWeb(t, webCall.usual)
	front := newWeb(t, func(c webCall) {
		c.Header().Set("Set-Cookie", "node=sesame")
		http.Redirect(c, c.request, other.URL, http.StatusTemporaryRedirect)
	})
	u.Run("call", front.URL, "echo").Prints("{}\n")
	if sent := fmt.Sprint(other.headers("")); strings.Contains(sent, "sesame") {
		t.Errorf("the other origin got %s", sent)
	}
}

func TestRefusedProbeIsNoVerdictOnTheServer(t *testing.T) {
	u := newUser(t)
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		gateway := newWeb(t, func(c webCall) {
			if c.method == "server/discover" {
				c.WriteHeader(status)
			} else {
				c.usual()
			}
		})
		u.Run("call", gateway.URL, "echo", "-H", "Authorization: Bearer key").Prints("{}\n")
		u.Run("call", gateway.URL, "echo").Prints("{}\n")
	}

	locked := newWeb(t, func(c webCall) { c.WriteHeader(http.StatusUnauthorized) })
	u.Run("call", locked.URL, "echo", "--protocol", "2025-11-25").Exit(3)
	oneLogin := len(locked.headers("GET"))
	u.Run("call", locked.URL, "echo").Exit(3).Err("needs a login")
	locked.require(t, "GET", 2*oneLogin)
}

func TestLostSessionIsRecognisedByAPing(t *testing.T) {
	t.Parallel()
	const rpcError = `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Server not initialized"}}`
	for name, c := range map[string]struct {
		status     int
		body       string
		mayHaveRun bool
	}{
		"a page":         {http.StatusBadRequest, "who are you?", false},
		"gone":           {http.StatusGone, "", false},
		"an error":       {http.StatusBadRequest, rpcError, false},
		"an error in OK": {http.StatusOK, rpcError, false},
		"a crash":        {http.StatusInternalServerError, "oops", true},
	} {
		t.Run(name, func(t *testing.T) {
			var sessions atomic.Int64
			var isLost atomic.Bool
			w := newWeb(t, func(call webCall) {
				isFirst := call.request.Header.Get("Mcp-Session-Id") == "s1"
				if call.method == "tools/call" {
					isLost.Store(true)
				}
				if call.method == "initialize" {
					call.Header().Set("Mcp-Session-Id", fmt.Sprint("s", sessions.Add(1)))
				} else if isFirst && isLost.Load() {
					call.WriteHeader(c.status)
					fmt.Fprint(call, c.body)
					return
				}
				call.usual()
			})
			result := newUser(t).Pipe("echo id=1\necho id=2\n", w.URL).Err("state is lost").Out(`{"id":2}`)
			w.require(t, "initialize", 2)
			if c.mayHaveRun {
				result.Exit(3).Err("not sent again")
				w.require(t, "tools/call", 2)
			} else {
				result.Exit(0).Out(`{"id":1}`)
			}
		})
	}
}

func TestRefusedNewSessionIsTriedAgainLater(t *testing.T) {
	var sessions atomic.Int64
	w := newWeb(t, func(c webCall) {
		switch {
		case c.method == "initialize" && sessions.Add(1) == 2:
			fmt.Fprint(c, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"still starting"}}`)
			return
		case c.method == "initialize":
			c.Header().Set("Mcp-Session-Id", fmt.Sprint("s", sessions.Load()))
		case c.method == "tools/call" && c.request.Header.Get("Mcp-Session-Id") != "s3":
			http.NotFound(c, c.request)
			return
		}
		c.usual()
	})
	newUser(t).Pipe("echo id=1\necho id=2\n", w.URL).Exit(3).Err("still starting").Out(`{"id":2}`)
}

func TestFailedCallInALiveSessionIsNotRepeated(t *testing.T) {
	w := newWeb(t, func(c webCall) {
		c.Header().Set("Mcp-Session-Id", "s")
		if c.method == "tools/call" {
			http.Error(c, "the database session expired", http.StatusBadRequest)
		} else {
			c.usual()
		}
	})
	newUser(t).Run("call", w.URL, "echo").Exit(3).Err("database session").Lacks("state is lost")
	w.require(t, "tools/call", 1)
	w.require(t, "initialize", 1)
}

func TestCompressionIsUndoneOrNamed(t *testing.T) {
	u := newUser(t)
	compressing := func(encoding string, pack func(io.Writer) io.WriteCloser) string {
		return newWeb(t, func(c webCall) {
			if c.method != "tools/call" || c.request.Header.Get("Accept-Encoding") == "identity" {
				c.usual()
				return
			}
			c.Header().Set("Content-Encoding", encoding)
			packed := pack(c)
			fmt.Fprint(packed, c.answer())
			_ = packed.Close()
		}).URL
	}
	asGzip := func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }
	asDeflate := func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }
	gzipped := compressing("gzip", asGzip)
	u.Run("call", gzipped, "echo", "-H", "Accept-Encoding: gzip").Exit(3).Err("leave out the Accept-Encoding")
	u.Run("call", gzipped, "echo").Prints("{}\n")
	for _, encoding := range []string{"deflate", "gzip"} { // the second is mislabelled
		address := compressing(encoding, asDeflate)
		u.Run("call", address, "echo").Exit(3).Err("Content-Encoding: "+encoding, "-H 'Accept-Encoding: identity'")
		u.Run("call", address, "echo", "-H", "Accept-Encoding: identity").Prints("{}\n")
	}
}

// behindTLS puts a server behind a certificate for localhost, which it saves as cert.pem, with key.pem.
func behindTLS(t *testing.T, u *testkit.User, w *web, expiry time.Time, clients tls.ClientAuthType) (address string) {
	t.Helper()
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{NotAfter: expiry, DNSNames: []string{"localhost"}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	keyDER, _ := x509.MarshalPKCS8PrivateKey(key)
	u.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	u.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})))

	server := httptest.NewUnstartedServer(w.handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	certificate := tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: clients}
	server.StartTLS()
	t.Cleanup(server.Close)
	return fmt.Sprint("https://localhost:", server.Listener.Addr().(*net.TCPAddr).Port)
}

func TestHintsAboutTLSWorkWhenFollowed(t *testing.T) {
	u := newUser(t)
	w := newWeb(t, webCall.usual)
	call := func(address string, flags ...string) testkit.Result {
		return u.Run(append([]string{"call", address, "echo"}, flags...)...)
	}
	trust := []string{"--cacert", "cert.pem"}
	later := time.Now().Add(time.Hour)

	call(strings.Replace(w.URL, "http", "https", 1)).Exit(3).Err("write http:// in place of https://")
	call(w.URL).Prints("{}\n")

	call(behindTLS(t, u, w, time.Now().Add(-time.Hour), tls.NoClientCert), trust...).Exit(3).
		Err("expired", "needs a new certificate").Lacks("--cacert")

	address := behindTLS(t, u, w, later, tls.NoClientCert)
	call(strings.Replace(address, "https", "http", 1)).Exit(3).Err("write https:// in place of http://")
	call(strings.Replace(address, "localhost", "127.0.0.1", 1), trust...).Exit(3).Err("in the URL: localhost")
	call(address).Exit(3).Err("--cacert FILE").Lacks("--cert")
	call(address, trust...).Prints("{}\n")

	address = behindTLS(t, u, w, later, tls.RequireAnyClientCert)
	call(address, trust...).Exit(3).Err("--cert FILE and --key FILE").Lacks("--cacert")
	call(address, append(trust, "--cert", "cert.pem", "--key", "key.pem")...).Prints("{}\n")
}

func TestHintsAboutRedirectsWorkWhenFollowed(t *testing.T) {
	u := newUser(t)
	keyed := newWeb(t, func(c webCall) {
		if c.request.Header.Get("X-Key") == "" {
			c.WriteHeader(http.StatusForbidden)
		} else {
			c.usual()
		}
	})
	w := newWeb(t, func(c webCall) {
		switch c.request.URL.Path {
		case "/mcp": // as from a server that does not know of the TLS in front of it
			http.Redirect(c, c.request, "http://"+c.request.Host+"/mcp/", http.StatusTemporaryRedirect)
		case "/see-other":
			http.Redirect(c, c.request, "/mcp/", http.StatusSeeOther)
		case "/elsewhere":
			http.Redirect(c, c.request, keyed.URL, http.StatusTemporaryRedirect)
		case "/circle":
			http.Redirect(c, c.request, "/circle", http.StatusTemporaryRedirect)
		default:
			c.usual()
		}
	})
	secure := behindTLS(t, u, w, time.Now().Add(time.Hour), tls.NoClientCert)
	for _, address := range []string{secure + "/mcp", w.URL + "/see-other", w.URL + "/elsewhere"} {
		refused := u.Run("call", address, "echo", "--cacert", "cert.pem", "-H", "X-Key: k").Exit(3).Err("redirect")
		words := strings.Fields(refused.Stderr)
		u.Run("call", words[len(words)-1], "echo", "--cacert", "cert.pem", "-H", "X-Key: k").Prints("{}\n")
	}
	u.Run("call", w.URL+"/circle", "echo").Exit(3).Err("go round in a circle")
}
