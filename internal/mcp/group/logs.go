package group

import (
	"context"
	"maps"
	"slices"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/rawjson"
)

func severity(level string) int { return slices.Index(mcp.LogLevels, level) }

func (c *conn) answerSetLogLevel(r *server.Request) {
	level := r.Params.Get("level").Text()
	if severity(level) < 0 {
		r.Refuse(jsonrpc.CodeInvalidParams, "there is no such log level")
		return
	}
	c.mu.Lock()
	c.logLevel = strings.Clone(level)
	c.mu.Unlock()
	c.eachRunning(c.applyLogLevel)
	r.Reply(rawjson.EmptyObject)
}

// raiseLogLevel has the members log as much as a stateless request asks for, if they do not yet.
func (c *conn) raiseLogLevel(level string) {
	c.mu.Lock()
	isMore := severity(level) >= 0 && (c.logLevel == "" || severity(level) < severity(c.logLevel))
	if isMore {
		c.logLevel = strings.Clone(level)
	}
	c.mu.Unlock()
	if isMore {
		c.eachMember(func(_ int, m *member) {
			if running := m.running(); running != nil {
				c.applyLogLevel(running)
			}
		})
	}
}

func (c *conn) applyLogLevel(running *client.Client) {
	c.mu.Lock()
	level := c.logLevel
	c.mu.Unlock()
	if level != "" {
		ctx, cancel := context.WithTimeout(c.ctx, retryPause)
		defer cancel()
		_ = running.SetLogLevel(ctx, level) // a member that has no logs sends none
	}
}

// passLog passes on a log message under its member's name. A stateless client gets one only on a request that
// has asked for its level.
func (m *member) passLog(n *jsonrpc.Message) {
	c := m.conn
	if !c.group.isBridge {
		logger := strings.TrimSuffix(m.Name+"/"+n.Params.Get("logger").Text(), "/")
		n = n.With("params", n.Params.With("logger", rawjson.String(logger)))
	}
	if revision, _ := c.client(); !revision.Stateless() {
		c.Notify(n)
		return
	}
	var requests []*server.Request
	m.mu.Lock()
	jobs := slices.Collect(maps.Keys(m.jobs))
	m.mu.Unlock()
	for _, j := range jobs {
		j.mu.Lock()
		if j.waiting != nil {
			requests = append(requests, j.waiting)
		}
		j.mu.Unlock()
	}
	c.mu.Lock()
	requests = slices.AppendSeq(requests, maps.Keys(c.listeners))
	c.mu.Unlock()
	for _, r := range requests {
		wanted := severity(r.Params.Get("_meta", mcp.MetaLogLevel).Text())
		if wanted >= 0 && severity(n.Params.Get("level").Text()) >= wanted {
			r.Notify(n)
			return
		}
	}
}
