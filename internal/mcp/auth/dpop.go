package auth

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"mcpry/internal/mcp/transport"
)

// DPoP (RFC 9449) binds tokens to a key. Each request carries a new proof, signed with that key, so a token
// that is copied from a log is of no use.
const (
	schemeDPoP     = "DPoP"
	headerProof    = "DPoP"
	headerNonce    = "DPoP-Nonce"
	errorUseNonce  = "use_dpop_nonce"
	maxNonceRounds = 2 // of sending again; another request may use up the first nonce
)

// needsDPoP reports whether a server takes no other tokens. Where it takes both kinds we use a bearer token,
// which survives a gateway that rewrites the URL.
func needsDPoP(c *Challenge, resource *ResourceMetadata) bool {
	return c.dpop && !c.bearer || resource != nil && resource.DPOPBoundAccessTokensRequired
}

// proofKey is a P-256 private key in its raw form.
type proofKey []byte

func newProofKey() (proofKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	return key.Bytes()
}

type proofClaims struct {
	jwt.RegisteredClaims
	Method    string `json:"htm"`
	URL       string `json:"htu"`
	TokenHash string `json:"ath,omitempty"`
	Nonce     string `json:"nonce,omitempty"`
}

// prove returns the proof for one request. The token and the nonce may be empty.
func (k proofKey) prove(request *http.Request, token, nonce string) (string, error) {
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), k)
	if err != nil {
		return "", err
	}
	point, err := key.PublicKey.Bytes() // a mark, then x and y
	if err != nil {
		return "", err
	}
	encode, u := base64.RawURLEncoding.EncodeToString, request.URL
	claims := proofClaims{
		RegisteredClaims: jwt.RegisteredClaims{ID: rand.Text(), IssuedAt: jwt.NewNumericDate(time.Now())},
		Method:           request.Method,
		URL:              u.Scheme + "://" + cmp.Or(request.Host, u.Host) + cmp.Or(u.EscapedPath(), "/"),
		Nonce:            nonce,
	}
	if token != "" {
		digest := sha256.Sum256([]byte(token))
		claims.TokenHash = encode(digest[:])
	}
	proof := jwt.NewWithClaims(jwt.SigningMethodES256, claims)
	proof.Header["typ"] = "dpop+jwt"
	proof.Header["jwk"] = map[string]string{
		"kty": "EC", "crv": "P-256", "x": encode(point[1:33]), "y": encode(point[33:]),
	}
	return proof.SignedString(key)
}

// nonceSource tells apart those who hand out nonces. A server and its issuer may share an origin.
type nonceSource struct {
	origin   string
	isIssuer bool
}

// sendWithProof adds a proof to a request of our own, and notes the nonce that comes back.
// The token is empty in a request to the issuer.
func (a *Account) sendWithProof(
	next http.RoundTripper, request *http.Request, key proofKey, token string,
) (*http.Response, error) {
	source := nonceSource{transport.Origin(request.URL), token == ""}
	latest, _ := a.nonces.Load(source)
	nonce, _ := latest.(string)
	proof, err := key.prove(request, token, nonce)
	if err != nil {
		return nil, failure("the login's DPoP key cannot sign: %w", err).WithHint("run `mcpry login %s`", a.Name)
	}
	request.Header.Set(headerProof, proof)
	response, err := next.RoundTrip(request)
	if err == nil && response.Header.Get(headerNonce) != "" {
		a.nonces.Store(source, response.Header.Get(headerNonce))
	}
	return response, err
}
