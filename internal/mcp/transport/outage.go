package transport

import (
	"errors"
	"net"
	"sync/atomic"

	"mcpry/internal/mcp/wire"
)

// Outage tells a watcher, once each, that its server has gone and that it is back.
type Outage struct {
	Tap    wire.Tap
	Server string
	lasts  atomic.Bool
}

// Note takes a failure to reach the server, and reports whether it means that the server has gone.
func (o *Outage) Note(err error) (isGone bool) {
	isGone = IsRefused(err)
	if isGone && !o.lasts.Swap(true) {
		o.Tap.Warnf("%v; trying again", err)
	}
	return isGone
}

// End notes that the server has answered.
func (o *Outage) End() {
	if o.lasts.Swap(false) {
		o.Tap.Warnf("%s was gone, and is back", o.Server)
	}
}

// IsRefused reports whether a request failed because nothing listens at the server's address.
func IsRefused(err error) bool {
	dial, ok := errors.AsType[*net.OpError](err)
	return ok && dial.Op == "dial" && !dial.Timeout()
}
