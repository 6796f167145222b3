package recording

import (
	"context"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/textfile"
)

// Snapshot is saved `members --json` output as a server, which answers the list requests.
type Snapshot struct {
	path    string
	members rawjson.Value
	server  mcp.Server
}

func loadSnapshot(path string) (*Snapshot, error) {
	const expected = "expected a file from --record, or the output of `mcpry members <server> --json`"
	data, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	members, err := rawjson.ParseBytes(data)
	switch {
	case err != nil:
		return nil, fault.Usage.Errorf("%s: %w", path, err).WithHint(expected)
	case members.Get("mcpServers").Exists() || members.Get("servers").Exists():
		return nil, fault.Usage.Errorf("%s is a host's config file, not a server", path).WithHint("name one of its servers, with --config %s", path)
	case !members.Get("capabilities").IsObject():
		return nil, fault.Usage.Errorf("%s does not describe a server", path).WithHint(expected)
	}
	server := mcp.Server{Info: members.Get("server"), Revision: mcp.Revision(members.Get("protocolVersion").Text()),
		Capabilities: members.Get("capabilities"), Instructions: members.Get("instructions").Text()}
	if !server.Revision.Known() {
		return nil, fault.Usage.Errorf("%s has the protocolVersion %q, which is no revision that mcpry knows", path, server.Revision).
			WithHint("save it again with `mcpry members <server> --json`")
	}
	return &Snapshot{path, members, server}, nil
}

// Dial opens a connection.
func (s *Snapshot) Dial(_ context.Context, link transport.Link) (transport.Transport, error) {
	return snapshotConn{s, link}, nil
}

type snapshotConn struct {
	*Snapshot
	link transport.Link
}

func (snapshotConn) Close() {}

func (c snapshotConn) Send(_ context.Context, m *jsonrpc.Message) error {
	c.link.Tap.Message(wire.Sent, m)
	if m.IsRequest() {
		c.link.Deliver(c.answer(m), m.ID)
	}
	return nil
}

func (s *Snapshot) answer(m *jsonrpc.Message) *jsonrpc.Message {
	switch {
	case m.Method == mcp.MethodDiscover && s.server.Revision.Stateless():
		return jsonrpc.NewResult(m.ID, s.server.DiscoverResult())
	case m.Method == mcp.MethodInitialize:
		return jsonrpc.NewResult(m.ID, s.server.InitializeResult())
	case m.Method == mcp.MethodPing:
		return jsonrpc.NewResult(m.ID, rawjson.EmptyObject)
	}
	for _, list := range mcp.Lists {
		if list.Method != m.Method {
			continue
		}
		items := s.members.Get(list.Field)
		if !items.IsArray() {
			return jsonrpc.NewError(m.ID, &jsonrpc.Error{Code: jsonrpc.CodeInternalError,
				Message: s.path + " has no list of " + list.Field + "; it may have failed when the file was saved"})
		}
		result := []rawjson.Member{rawjson.Field(list.Field, items)}
		if mcp.RevisionOf(m.Params) != "" {
			result = append(result, mcp.Uncached()...)
		}
		return jsonrpc.NewResult(m.ID, rawjson.Object(result...))
	}
	return jsonrpc.NewError(m.ID, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound,
		Message: s.path + " holds only a server's lists, so it cannot answer " + m.Method})
}
