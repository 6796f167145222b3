package auth

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
)

// verifyProof checks a request's proof as a server would, with the key that it carries.
func verifyProof(t *testing.T, r *http.Request) (claims proofClaims) {
	t.Helper()
	_, err := jwt.ParseWithClaims(r.Header.Get(headerProof), &claims, func(proof *jwt.Token) (any, error) {
		jwk, _ := proof.Header["jwk"].(map[string]any)
		if proof.Header["typ"] != "dpop+jwt" || len(jwk) != 4 {
			return nil, fmt.Errorf("the header is %v", proof.Header)
		}
		point := []byte{4}
		for _, name := range []string{"x", "y"} {
			coordinate, _ := base64.RawURLEncoding.DecodeString(fmt.Sprint(jwk[name]))
			point = append(point, coordinate...)
		}
		return ecdsa.ParseUncompressedPublicKey(elliptic.P256(), point)
	}, jwt.WithValidMethods([]string{"ES256"}), jwt.WithIssuedAt())
	if err != nil || claims.Method != r.Method || claims.URL != "https://mcp.invalid"+r.URL.Path {
		t.Errorf("the proof for %s %s is %+v: %v", r.Method, r.URL, claims, err)
	}
	return claims
}

// The server and its issuer share an origin here, and each wants a nonce of its own.
func TestProofsAreFreshAndCarryEachNonce(t *testing.T) {
	s, _ := newTestStore(t)
	key, _ := newProofKey()
	stored := &login{TokenURL: "https://mcp.invalid/token", AccessToken: "old", RefreshToken: "r"}
	stored.ProofKey = key
	stored.Bound = true
	stored.Grant.Kind = byPerson
	if _, err := s.save(t.Context(), stored); err != nil {
		t.Fatal(err)
	}
	var requests []string
	seen := map[string]bool{}
	network := connect(t, func(w http.ResponseWriter, r *http.Request) {
		claims := verifyProof(t, r)
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "DPoP ")
		digest := sha256.Sum256([]byte(token))
		if seen[claims.ID] || token != "" && claims.TokenHash != base64.RawURLEncoding.EncodeToString(digest[:]) {
			t.Errorf("the proof is stale, or for another token: %+v", claims)
		}
		seen[claims.ID] = true
		requests = append(requests, strings.Join([]string{r.URL.Path, token, claims.Nonce}, ","))

		nonce, isIssuer := "for"+r.URL.Path, r.URL.Path == "/token"
		w.Header().Set(headerNonce, nonce)
		w.Header().Set("Content-Type", "application/json")
		switch {
		case isIssuer && claims.Nonce != nonce:
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"error":"use_dpop_nonce"}`)
		case isIssuer:
			_, _ = io.WriteString(w, `{"access_token":"new","token_type":"dpop"}`)
		case claims.Nonce != nonce:
			w.Header().Set("WWW-Authenticate", `DPoP error="use_dpop_nonce"`)
			w.WriteHeader(http.StatusUnauthorized)
		case token != "new":
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	if !succeeds(network, http.MethodPost) || !succeeds(network, http.MethodDelete) {
		t.Error("a request failed")
	}
	const want = "/mcp,old, /mcp,old,for/mcp /token,, /token,,for/token /mcp,new,for/mcp /mcp,new,for/mcp"
	if got := strings.Join(requests, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
