package session

import (
	"cmp"
	"context"
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/pin"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
)

// DraftPin returns the pin that would approve a server as it stands. The server must have been resolved with
// Unpinned. A tool that a filter takes out keeps what the old pin says of it.
func (s *Session) DraftPin(ctx context.Context, old *pin.Pin) (*pin.Pin, error) {
	definitions, err := s.readEras(ctx, true)
	if err != nil {
		return nil, err
	}
	// A host that shows no views may get other tools in place of those that have one.
	if slices.ContainsFunc(definitions, func(d pin.Definition) bool { return mcp.Item{JSON: d.JSON}.ViewURI() != "" }) {
		plain, _ := s.readEras(ctx, false)
		definitions = append(definitions, plain...)
	}
	for _, d := range old.Definitions {
		if d.Kind == mcp.Tools.Noun && s.Server.WhyWithheld(mcp.Tools, d.Name) != nil {
			definitions = append(definitions, d)
		}
	}
	return pin.New(definitions), ctx.Err()
}

func (s *Session) readEras(ctx context.Context, showsViews bool) ([]pin.Definition, error) {
	definitions, revision, err := s.readDefinitions(ctx, showsViews, s.Options.Revision)
	// A host of the earlier era may get other words. A server that refuses that era has none for it.
	if err == nil && revision.Stateless() && s.Options.Revision == "" {
		earlier, _, _ := s.readDefinitions(ctx, showsViews, mcp.LatestStateful)
		definitions = append(definitions, earlier...)
	}
	return definitions, err
}

func (s *Session) readDefinitions(
	ctx context.Context, showsViews bool, revision mcp.Revision,
) ([]pin.Definition, mcp.Revision, error) {
	options := s.ClientOptions()
	options.Revision = revision
	if s.Server.Kind != servers.Kept { // its keeper has told it what it can do
		options.Responder = capable{options.Responder, showsViews}
	}
	members, err := s.WholeMembers(ctx, options, mcp.Tools, mcp.Prompts)
	if err := cmp.Or(err, members.Err()); err != nil {
		return nil, "", err
	}
	var all []pin.Definition
	if text := members.Server.Instructions; text != "" {
		all = append(all, pin.Define(pin.Instructions, pin.InstructionsItem(text)))
	}
	for _, listing := range members.Listings {
		for _, item := range listing.Items {
			all = append(all, pin.Define(listing.List, item))
		}
	}
	return all, members.Server.Revision, nil
}

// capable claims all that a host may, since some servers list a tool only for a client that can serve it.
type capable struct {
	client.Responder
	showsViews bool
}

func (c capable) Capabilities() rawjson.Value {
	all := c.Responder.Capabilities().With("roots", rawjson.EmptyObject)
	if c.showsViews {
		return all
	}
	return all.With("extensions", all.Get("extensions").With(mcp.ExtensionApps, rawjson.Value{}))
}
