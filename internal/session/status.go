package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
)

// Status is what came of connecting to a server.
type Status struct {
	OK        bool         `json:"ok"`
	Revision  mcp.Revision `json:"protocolVersion,omitzero"`
	Tools     *int         `json:"tools,omitzero"`
	Tokens    *int         `json:"tokens,omitzero"` // left for the caller, since package check counts them
	StartupMs *int64       `json:"startupMs,omitzero"`
	Error     string       `json:"error,omitzero"`
	Details   []string     `json:"details,omitempty"`
	Hint      string       `json:"hint,omitzero"`

	Offered      []mcp.Item `json:"-"` // the tools
	Instructions string     `json:"-"`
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
	run := &surveyRun{Survey: s, slots: make(chan struct{}, surveyedAtOnce)}
	run.Servers = s.Servers.ReadingOnce()
	statuses := make([]*Status, len(all))
	var chosen []int
	for i, listed := range all {
		if listed.MayStart() || listed.IsNamed {
			chosen = append(chosen, i)
		}
	}
	var running sync.WaitGroup
	var done atomic.Int64
	s.Progress(0, len(chosen))
	for _, i := range chosen {
		running.Go(func() {
			entry := all[i].Entry
			if !all[i].Trusted { // resolving its name says so
				entry = nil
			}
			statuses[i] = run.statusOf(ctx, all[i].Word, entry)
			s.Progress(int(done.Add(1)), len(chosen))
		})
	}
	running.Wait()
	return statuses
}

type surveyRun struct {
	Survey
	slots  chan struct{}
	probes sync.Map // by a server's identity, the function that returns its status
}

// statusOf starts each server once. Hosts and groups often share one, and two copies may want one port.
func (r *surveyRun) statusOf(ctx context.Context, word string, entry *hosts.Entry) *Status {
	identity, options := word, r.Servers
	if entry != nil && entry.Err == nil {
		options = options.AsHostOf(entry)
		identity = fmt.Sprint(entry.Identity(), options.CleanEnv, options.AlsoInherited)
	}
	probe, _ := r.probes.LoadOrStore(identity, sync.OnceValue(func() *Status {
		status := new(Status)
		server, err := options.ResolveUnattended(ctx, word, entry)
		if err == nil {
			err = r.probe(ctx, server, status)
		}
		if err != nil {
			status.Error = err.Error()
			status.Details, status.Hint = fault.Explain(err)
		}
		if errors.Is(err, transport.ErrExited) && options.CleanEnv && !r.Servers.CleanEnv {
			status.Hint = cmp.Or(status.Hint, "its host passes on few variables; set the others in its entry")
		}
		return status
	}))
	return probe.(func() *Status)()
}

func (r *surveyRun) probe(ctx context.Context, s *servers.Server, status *Status) error {
	if err := r.standInForMembers(ctx, s, status); err != nil {
		return err
	}
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	session := New(s, r.Session)
	defer session.Close()
	start := time.Now()
	c, err := session.Client(ctx)
	if err != nil {
		return err
	}
	status.Revision = c.Server().Revision
	status.StartupMs = cmp.Or(status.StartupMs, new(time.Since(start).Milliseconds()))
	tools, err := c.List(ctx, mcp.Tools)
	if err != nil && !errors.Is(err, client.ErrUnsupported) {
		return err
	}
	status.OK = true
	status.Tools = new(len(tools))
	status.Offered, status.Instructions = tools, c.Server().Instructions
	return nil
}

// standInForMembers has a group list what its members said when each was asked alone. It fails if any of them did,
// and takes as long to start as the slowest.
func (r *surveyRun) standInForMembers(ctx context.Context, group *servers.Server, status *Status) error {
	var asking errgroup.Group
	startups := make([]int64, len(group.Members))
	for i, member := range group.Members {
		asking.Go(func() error {
			if member.Err != nil {
				return member.Err
			}
			entry, _ := r.Servers.FindSaved(member.Name.Word) // approved, or it would have an Err
			own := r.statusOf(ctx, member.Name.String(), entry)
			if !own.OK {
				err := fault.Unreachable.Errorf("its member %s failed: %s", member.Label, own.Error)
				return err.WithHint("%s", own.Hint)
			}
			startups[i] = *own.StartupMs
			group.ReplaceMember(i, own.standIn())
			return nil
		})
	}
	if err := asking.Wait(); err != nil || len(startups) == 0 {
		return err
	}
	status.StartupMs = new(slices.Max(startups))
	return nil
}

// standIn returns a server that has these tools and instructions, and does nothing.
func (s *Status) standIn() transport.Dialer {
	var tools []rawjson.Value
	for _, tool := range s.Offered {
		tools = append(tools, tool.JSON)
	}
	list := rawjson.Object(rawjson.Field(mcp.Tools.Field, rawjson.Array(tools...)))
	self := mcp.Server{
		Revision: mcp.Latest, Info: client.Info(), Instructions: s.Instructions,
		Capabilities: rawjson.MustParse(`{"tools":{}}`),
	}
	return server.Handler{Self: &self, Answer: func(r *server.Request) { r.Reply(list) }}
}
