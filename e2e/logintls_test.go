package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"mcpry/internal/testkit"
)

// loginOverTLS offers a site's MCP server to holders of cert.pem, under a certificate that is cert.pem too.
func loginOverTLS(t *testing.T, u *testkit.User, s *loginSite) *httptest.Server {
	t.Helper()
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		NotAfter:    time.Now().Add(time.Hour),
		DNSNames:    []string{"mcp.invalid"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	keyDER, _ := x509.MarshalPKCS8PrivateKey(key)
	u.Write("cert.pem", "\ufeff"+string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	u.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})))
	u.Write("both.pem", u.Read("cert.pem")+u.Read("key.pem"))

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Host = "127.0.0.1" // the SDK takes no other name on loopback
		s.mcp.Config.Handler.ServeHTTP(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		ClientAuth:   tls.RequireAnyClientCert,
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestLoginWithCertificates(t *testing.T) {
	u, s := newLogin(t)
	address := loginOverTLS(t, u, s).URL + "/mcp"
	s.change(func() { s.resource["resource"] = address })
	u.Run("login", address).Exit(3).Err("--cacert")
	u.Run("login", address, "--cacert", "cert.pem").Exit(3)
	s.saw(t, 0, "POST /mcp")
	u.Run("tools", address, "--cacert", "cert.pem", "--cert", "both.pem").Exit(3).
		Err("mcpry login " + address + " --cacert cert.pem --cert both.pem")
	u.Run("login", address, "--cacert", "cert.pem", "--cert", "cert.pem", "--key", "key.pem").Exit(0)
	u.Run("call", address, "hello", "--cacert", "cert.pem", "--cert", "both.pem").Prints("hello\n")
}

// The proxy stands in for mcp.invalid, which no name server knows.
func TestLoginBeyondLoopbackThroughAProxy(t *testing.T) {
	u, s := newLogin(t)
	secure := loginOverTLS(t, u, s)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			s.mcp.Config.Handler.ServeHTTP(w, r)
			return
		}
		far, err := net.Dial("tcp", secure.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	defer proxy.Close()
	u.Env = append(u.Env, "HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL)

	u.Run("login", "http://mcp.invalid/mcp").Exit(3).Err("plain HTTP")
	u.Run("info", "http://mcp.invalid/mcp", "-H", "Authorization: Bearer mine").Exit(3).Err("warning", "plain HTTP")

	secured := []string{"https://mcp.invalid/mcp", "--cacert", "cert.pem", "--cert", "both.pem"}
	s.change(func() { s.resource["resource"] = secured[0] })
	u.Run(append([]string{"login"}, secured...)...).Exit(3).Err("refused "+s.Issuer, "not an https URL")
	s.saw(t, 0, "GET /tenant/.well-known/openid-configuration")
	s.change(func() { s.access[""] = "read" })
	u.Run(append([]string{"info"}, secured...)...).Exit(0).Out("guarded")
}
