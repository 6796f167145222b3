package servers

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"

	"mcpry/internal/fault"
	"mcpry/internal/sys/textfile"
)

// TLSOptions name PEM files.
type TLSOptions struct {
	CACert string // trusted beside the system's authorities
	Cert   string
	Key    string // empty where Cert holds it too
}

// Config returns nil for the defaults.
func (o TLSOptions) Config() (_ *tls.Config, err error) {
	if o == (TLSOptions{}) {
		return nil, nil
	}
	config := &tls.Config{}
	if o.CACert != "" {
		config.RootCAs, err = o.authorities()
		if err != nil {
			return nil, err
		}
	}
	if o.Cert != "" || o.Key != "" {
		certificate, err := o.certificate()
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

func (o TLSOptions) authorities() (*x509.CertPool, error) {
	data, err := textfile.Read(o.CACert)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM(data) {
		return nil, fault.Usage.Errorf("%s holds no certificate in PEM form", o.CACert).
			WithHint("convert a binary one with: openssl x509 -inform der -in FILE")
	}
	return pool, nil
}

func (o TLSOptions) certificate() (tls.Certificate, error) {
	if o.Cert == "" {
		return tls.Certificate{}, fault.Usage.Errorf("--key needs --cert")
	}
	chain, certErr := textfile.Read(o.Cert)
	key, keyErr := textfile.Read(cmp.Or(o.Key, o.Cert))
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return certificate, fault.Usage.Errorf("cannot use %s as a client certificate: %w", o.Cert, err).
			WithHint("--cert and --key take PEM files that belong together, and a key without a passphrase")
	}
	return certificate, nil
}

// flags returns the options as they were typed, for a command that must reach the same server.
func (o TLSOptions) flags() (words []string) {
	for _, flag := range [][]string{{"--cacert", o.CACert}, {"--cert", o.Cert}, {"--key", o.Key}} {
		if flag[1] != "" {
			words = append(words, flag...)
		}
	}
	return words
}
