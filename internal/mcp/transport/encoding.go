package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"mcpry/internal/fault"
)

const plainEncodingHint = "ask for no compression with -H 'Accept-Encoding: identity'"

// compression returns the way in which a body is still compressed, if any. net/http has undone the gzip that
// it asked for. Other values, such as the utf-8 that some servers put here, leave the body readable.
func compression(response *http.Response) string {
	declared := strings.ToLower(response.Header.Get("Content-Encoding"))
	for name := range strings.SplitSeq(declared, ",") {
		if slices.Contains([]string{"br", "compress", "deflate", "gzip", "x-gzip", "zstd"}, strings.TrimSpace(name)) {
			return declared
		}
	}
	return ""
}

// checkEncoding refuses a reply that is still compressed, and has one that fails to unpack say so.
func (e *Endpoint) checkEncoding(response *http.Response) error {
	if response.Uncompressed {
		response.Body = unpackedBody{response.Body}
	}
	encoding := compression(response)
	if encoding == "" || response.StatusCode != http.StatusOK || response.ContentLength == 0 {
		return nil
	}
	_ = response.Body.Close()
	hint := plainEncodingHint + "; if that changes nothing, the fault is the server's or its proxy's"
	if asked := e.Header.Get("Accept-Encoding"); asked != "" && asked != "identity" {
		hint = "leave out the Accept-Encoding header, and mcpry asks for what it can unpack"
	}
	return fault.Unreachable.Errorf("%s sent a reply with Content-Encoding: %s, which mcpry did not ask for",
		e, encoding).WithHint("%s", hint)
}

// unpackedBody is a body that net/http takes out of gzip.
type unpackedBody struct{ io.ReadCloser }

func (b unpackedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
		err = fault.Unreachable.Errorf("%w: %w, in a body with Content-Encoding: gzip", ErrBroken, err).
			WithDetails("if this happens each time, " + plainEncodingHint)
	}
	return n, err
}
