package auth

import (
	"crypto/rand"
	"encoding/pem"
	"net/url"

	"time"

	"github.com/golang-jwt/jwt/v5"

	"mcpry/internal/fault"
	"mcpry/internal/sys/textfile"
)

// signedAssertion returns the form fields of private_key_jwt, and none for a client without a key.
func (l *login) signedAssertion() (url.Values, error) {
	if l.Client.KeyFile == "" {
		return url.Values{}, nil
	}
	key, method, err := readSigningKey(l.Client.KeyFile)
	if err != nil {
		return nil, err
	}
	// The audience is the issuer, which was checked. A token endpoint is whatever metadata claims.
	now := time.Now()
	token := jwt.NewWithClaims(method, jwt.MapClaims{"iss": l.Client.ID, "sub": l.Client.ID, "aud": l.Issuer,
		"iat": now.Unix(), "exp": now.Add(2 * time.Minute).Unix(), "jti": rand.Text()})
	if l.Client.KeyID != "" {
		token.Header["kid"] = l.Client.KeyID
	}
	signed, err := token.SignedString(key)
	if err != nil {
		return nil, fault.Usage.Errorf("cannot sign with %s: %w", l.Client.KeyFile, err)
	}
	return url.Values{"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"}, "client_assertion": {signed}}, nil
}

func readSigningKey(path string) (key any, _ jwt.SigningMethod, _ error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, nil, err
	}
	// openssl ecparam puts the curve's name before the key.
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		text := pem.EncodeToMemory(block)
		if key, err := jwt.ParseRSAPrivateKeyFromPEM(text); err == nil {
			return key, jwt.SigningMethodRS256, nil
		}
		if key, err := jwt.ParseEdPrivateKeyFromPEM(text); err == nil {
			return key, jwt.SigningMethodEdDSA, nil
		}
		if key, err := jwt.ParseECPrivateKeyFromPEM(text); err == nil {
			if method := jwt.GetSigningMethod(map[int]string{256: "ES256", 384: "ES384", 521: "ES512"}[key.Params().BitSize]); method != nil {
				return key, method, nil
			}
		}
	}
	return nil, nil, fault.Usage.Errorf("%s holds no private key that can sign", path).
		WithHint("give an RSA, EC or Ed25519 key in PEM form, without a passphrase")
}
