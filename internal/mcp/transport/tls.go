package transport

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
)

// tlsHint says how to cure a failure to agree on TLS, and returns "" for any other error.
func tlsHint(err error) string {
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		return hostnameHint(mismatch.Certificate)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok {
		if invalid.Reason == x509.Expired {
			return "if this computer's clock is right, the server needs a new certificate; no flag gets round that"
		}
		return "the server needs a sound certificate; no flag gets round that"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "if you trust who issued its certificate, name that authority's PEM file with --cacert FILE"
	}
	if _, isNotTLS := errors.AsType[tls.RecordHeaderError](err); isNotTLS || errors.Is(err, http.ErrSchemeMismatch) {
		return "it does not speak TLS on that port; write http:// in place of https://"
	}
	// The alerts of crypto/tls, and net/http's complaint about one, have no types of their own.
	text := err.Error()
	alert, isNet := errors.AsType[*net.OpError](err)
	switch {
	case strings.Contains(text, `malformed HTTP response "\x15\x03`):
		return useHTTPS
	case !isNet || alert.Op != "remote error":
		return ""
	case strings.Contains(text, "certificate"):
		return "it wants a client certificate that it trusts; name one with --cert FILE and --key FILE"
	case strings.Contains(text, "handshake failure"):
		return "it may want a client certificate; name one with --cert FILE and --key FILE"
	}
	return "it refused the TLS handshake; check the host name, and that it offers TLS 1.2 or later"
}

func hostnameHint(certificate *x509.Certificate) string {
	const shown = 5
	names := slices.Clone(certificate.DNSNames)
	for _, address := range certificate.IPAddresses {
		names = append(names, address.String())
	}
	if len(names) == 0 {
		return "the server needs a certificate that has its name as a subjectAltName"
	}
	return "put a name that its certificate is for in the URL: " + strings.Join(names[:min(len(names), shown)], ", ")
}
