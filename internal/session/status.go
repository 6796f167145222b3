package session

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/servers"
)

// Status is what came of connecting to a server.
type Status struct {
	OK        bool         `json:"ok"`
	Revision  mcp.Revision `json:"protocolVersion,omitzero"`
	Tools     *int         `json:"tools,omitzero"`
	StartupMs *int64       `json:"startupMs,omitzero"`
	Error     string       `json:"error,omitzero"`
	Details   []string     `json:"details,omitempty"`
	Hint      string       `json:"hint,omitzero"`
}

// Survey connects to many servers, to see how each answers.
type Survey struct {
	Servers servers.Options
	Session Options
	// Progress is told how many servers have answered or failed, from any goroutine.
	Progress func(done, total int)
}

// surveyedAtOnce keeps a long list from starting more servers than a laptop can hold.
const surveyedAtOnce = 16

// Run returns a status for each listed server, which is nil for one that may not be started.
// It returns when they are all gone again.
func (s Survey) Run(ctx context.Context, all []servers.Listed) []*Status {
	statuses := make([]*Status, len(all))
	// Hosts often share a definition, and two copies of a server may want one port.
	byIdentity := map[string]*Status{}
	var distinct []int
	for i, listed := range all {
		if !listed.MayStart() {
			continue
		}
		identity := listed.Word
		if listed.Entry != nil && listed.Entry.Err == nil {
			identity = listed.Entry.Identity()
		}
		if byIdentity[identity] == nil {
			byIdentity[identity] = new(Status)
			distinct = append(distinct, i)
		}
		statuses[i] = byIdentity[identity]
	}

	var running errgroup.Group
	var done atomic.Int64
	running.SetLimit(surveyedAtOnce)
	s.Progress(0, len(distinct))
	for _, i := range distinct {
		running.Go(func() error {
			status := statuses[i]
			if err := s.probe(ctx, all[i], status); err != nil {
				status.Error = err.Error()
				status.Details, status.Hint = fault.Explain(err)
			}
			s.Progress(int(done.Add(1)), len(distinct))
			return nil
		})
	}
	_ = running.Wait() // a failure is in its status
	return statuses
}

func (s Survey) probe(ctx context.Context, listed servers.Listed, status *Status) error {
	server, err := s.Servers.ResolveUnattended(ctx, listed.Word, listed.Entry)
	if err != nil {
		return err
	}
	session := New(server, s.Session)
	defer session.Close()
	start := time.Now()
	c, err := session.Client(ctx)
	if err != nil {
		return err
	}
	status.Revision = c.Server().Revision
	status.StartupMs = new(time.Since(start).Milliseconds())
	tools, err := c.List(ctx, mcp.Tools)
	if err != nil && !errors.Is(err, client.ErrUnsupported) {
		return err
	}
	status.OK = true
	status.Tools = new(len(tools))
	return nil
}
