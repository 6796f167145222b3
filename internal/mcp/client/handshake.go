package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/version"
)

// probePatience is how long server/discover may go unanswered before
// initialize is sent too.
const probePatience = 2 * time.Second

// errProbeFatal means that the server may have died of the probe itself.
var errProbeFatal = errors.New("the connection ended during the probe")

// handshake finds the revision. Silence does not tell the era, since a server
// may just be slow to start, so both eras' openings can be in flight at once.
func (c *Client) handshake(ctx context.Context, probe bool) error {
	var discover, initialize call // a nil channel is never ready
	var patience <-chan time.Time
	var refusal error // of initialize
	var denial error  // of the probe, by a server that wants a login, or a gateway that does not know the method
	pinned := c.options.Revision != ""
	sendInitialize := func(revision mcp.Revision) {
		if initialize.number == 0 {
			initialize = c.send(ctx, c.newCall(), mcp.MethodInitialize, c.initializeParams(revision))
		}
	}
	sendDiscover := func() {
		discover = c.send(ctx, c.newCall(), mcp.MethodDiscover, withMeta(rawjson.EmptyObject, c.statelessMeta("")))
	}
	started := clock()
	repeated := false
	if probe {
		sendDiscover()
		if !pinned {
			patience = time.After(probePatience)
		}
	} else {
		sendInitialize(cmp.Or(c.options.Revision, mcp.LatestStateful))
	}
	defer func() {
		c.calls.Take(discover.id)
		c.calls.Take(initialize.id)
	}()

	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-patience:
			if refusal != nil {
				return refusal
			}
			if left := c.silenceLeft(probePatience, started); left > 0 { // a login is not the server's silence
				patience = time.After(left)
				continue
			}
			sendInitialize(mcp.LatestStateful)
		case answer := <-discover.done:
			if !repeated && invitesRetry(answer) {
				repeated = true
				sendDiscover()
				continue
			}
			discover.done = nil
			patience = nil
			fallback, err := c.judgeDiscover(answer)
			if fallback == "" {
				return err
			}
			if transport.DeniesAccess(answer.err) {
				denial = answer.err
			}
			if refusal != nil {
				return cmp.Or(denial, refusal)
			}
			sendInitialize(fallback)
		case answer := <-initialize.done:
			refusal = c.acceptInitialize(ctx, answer)
			if refusal == nil {
				return nil
			}
			if discover.done == nil {
				return cmp.Or(denial, refusal)
			}
			// A stateless server refuses initialize, and may be about to answer the probe.
			initialize.done = nil
			patience = time.After(probePatience)
		}
	}
}

// invitesRetry recognises a refusal of our revision that lists it as supported,
// as can come from servers in the middle of an upgrade.
func invitesRetry(answer outcome) bool {
	_, err := answer.result()
	rpcErr, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && rpcErr.Code == mcp.CodeUnsupportedRevision &&
		slices.Contains(rpcErr.Data.Get("supported").Texts(), string(mcp.Latest))
}

// judgeDiscover accepts a stateless server, or returns the revision to fall back to.
func (c *Client) judgeDiscover(answer outcome) (fallback mcp.Revision, _ error) {
	result, err := answer.result()
	offered := result.Get("supportedVersions")
	rpcErr, isRPC := errors.AsType[*jsonrpc.Error](err)
	_, isStatus := errors.AsType[*transport.StatusError](err)
	switch {
	case isRPC && rpcErr.Code == mcp.CodeUnsupportedRevision:
		offered = rpcErr.Data.Get("supported")
	case isRPC && mcp.IsStatelessCode(rpcErr.Code):
		return "", c.refused(mcp.MethodDiscover, err)
	case fault.KindOf(err) == fault.Interrupted:
		return "", err
	case isRPC, isStatus, errors.Is(err, transport.ErrBroken) && c.Err() == nil:
	case errors.Is(err, transport.ErrExited) && c.options.Revision == "":
		return "", errProbeFatal
	case err != nil:
		return "", err
	}

	var supported []mcp.Revision
	for _, text := range offered.Texts() {
		supported = append(supported, mcp.Revision(text))
	}
	if err == nil && slices.Contains(supported, mcp.Latest) {
		c.meta.Store(new(c.statelessMeta("")))
		c.accept(result, result.Get("_meta", mcp.MetaServerInfo).Or(result.Get("serverInfo")), mcp.Latest, supported)
		return "", nil
	}
	switch {
	case c.options.Revision != "" && isStatus:
		return "", err
	case c.options.Revision != "":
		return "", c.wrongRevision(offered.Texts())
	case supported == nil:
		return mcp.LatestStateful, nil
	}
	for _, revision := range mcp.Revisions {
		if !revision.Stateless() && slices.Contains(supported, revision) {
			return revision, nil
		}
	}
	return "", c.wrongRevision(offered.Texts())
}

func (c *Client) acceptInitialize(ctx context.Context, answer outcome) error {
	result, err := answer.result()
	if _, isRPC := errors.AsType[*jsonrpc.Error](err); isRPC {
		return c.refused(mcp.MethodInitialize, err)
	}
	if errors.Is(err, transport.ErrExited) {
		return fault.Unreachable.Errorf("%w before it answered", err)
	}
	if err != nil {
		return err
	}
	revision := mcp.Revision(result.Get("protocolVersion").Text())
	if pin := c.options.Revision; pin != "" && revision != pin {
		return c.wrongRevision([]string{string(revision)})
	}
	if !revision.Known() || revision.Stateless() {
		c.warn("revision", "%s answered %s with revision %q; going on as for %s",
			c.options.Label, mcp.MethodInitialize, revision, mcp.LatestStateful)
		revision = mcp.LatestStateful
	}
	c.accept(result, result.Get("serverInfo"), revision, []mcp.Revision{revision})
	// A server that mishandles this may work all the same, and the next request will tell.
	_ = c.transport.Send(ctx, jsonrpc.NewNotification(mcp.NotifyInitialized, rawjson.Value{}))
	return nil
}

func (c *Client) accept(result, info rawjson.Value, revision mcp.Revision, supported []mcp.Revision) {
	c.server = mcp.Server{Info: info.Indexed(), Revision: revision, Supported: supported,
		Capabilities: result.Get("capabilities").Indexed(), Instructions: result.Get("instructions").Text()}
	c.ready.Store(true)
}

func (c *Client) refused(method string, err error) error {
	return fault.Unreachable.Errorf("%s refused %s: %w", c.options.Label, method, err).
		WithHint("see the exchange with --trace")
}

// ErrRevision marks a failure to agree on a revision.
var ErrRevision = errors.New("does not speak")

func (c *Client) wrongRevision(offered []string) error {
	err := fault.Unreachable.Errorf("%s %w any revision that mcpry does", c.options.Label, ErrRevision).
		WithHint("a newer mcpry may speak one")
	if c.options.Revision != "" {
		err = fault.Unreachable.Errorf("%s %w revision %s", c.options.Label, ErrRevision, c.options.Revision).
			WithHint("leave --protocol out to find one that it does")
	}
	if len(offered) > 0 {
		err.Details = []string{"it offers " + fault.Excerpt(strings.Join(offered, ", "), 200)}
	}
	return err
}

// Info returns how mcpry names itself to a server.
func Info() rawjson.Value {
	return rawjson.Object(
		rawjson.Field("name", rawjson.String("mcpry")),
		textField("version", version.String()))
}

// StatelessMeta returns the _meta of a stateless request from a client with these capabilities.
func StatelessMeta(capabilities rawjson.Value) []rawjson.Member {
	return []rawjson.Member{
		rawjson.Field(mcp.MetaRevision, rawjson.String(string(mcp.Latest))),
		rawjson.Field(mcp.MetaClientInfo, Info()),
		rawjson.Field(mcp.MetaClientCapabilities, capabilities),
	}
}

func (c *Client) capabilities() rawjson.Value {
	if c.options.Responder == nil {
		return rawjson.EmptyObject
	}
	return c.options.Responder.Capabilities()
}

func (c *Client) initializeParams(revision mcp.Revision) rawjson.Value {
	return rawjson.Object(
		rawjson.Field("protocolVersion", rawjson.String(string(revision))),
		rawjson.Field("capabilities", c.capabilities()),
		rawjson.Field("clientInfo", Info()))
}

func (c *Client) statelessMeta(logLevel string) []rawjson.Member {
	extensions := c.capabilities().Get("extensions").With(mcp.ExtensionTasks, rawjson.EmptyObject)
	meta := StatelessMeta(c.capabilities().With("extensions", extensions))
	if logLevel != "" {
		meta = append(meta, rawjson.Field(mcp.MetaLogLevel, rawjson.String(logLevel)))
	}
	return meta
}
