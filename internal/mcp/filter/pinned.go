package filter

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/pin"
	"mcpry/internal/rawjson"
)

// isPinned looks at no file, so a call pays nothing for it. Lists and the poll keep it up to date.
func (c *conn) isPinned() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pin != nil
}

// refreshPin returns the pin as it is on disk, or nil. It forgets the verdicts that an earlier one gave.
func (c *conn) refreshPin() *pin.Pin {
	c.mu.Lock()
	defer c.mu.Unlock()
	if current := c.filter.Pins.Current(); current != c.pin {
		c.pin = current
		for list := range c.kept {
			c.kept[list] = nil
		}
	}
	return c.pin
}

func (j *judgement) isApproved(item mcp.Item) bool {
	verdict := j.pin.Judge(j.list, item, j.revision)
	switch {
	case verdict == pin.Approved:
		return true
	case j.list == pin.Instructions:
		j.withheld = append(j.withheld, fmt.Sprintf("its %s instructions", verdict))
	default:
		j.withheld = append(j.withheld, fmt.Sprintf("the %s %s %q", verdict, j.list.Noun, fault.Excerpt(item.ID, 80)))
	}
	return false
}

// warn tells the user what a pin has withheld.
func (c *conn) warn(j judgement) {
	const mostNamed = 10
	if more := len(j.withheld) - mostNamed; more > 0 {
		j.withheld = append(j.withheld[:mostNamed], fmt.Sprintf("and %d more", more))
	}
	f := c.filter
	warning := fmt.Sprintf("the pin of %s withholds %s", f.Label, strings.Join(j.withheld, ", "))
	if j.pin.Err != nil {
		warning = fmt.Sprintf("all that %s offers is withheld, since %v", f.Label, j.pin.Err)
	}
	if _, wasTold := f.told.LoadOrStore(j.pin.Version+warning, true); !wasTold || f.IsShared {
		c.link.Tap.Warnf("%s; %s", warning, f.Reason)
	}
}

// announcePin tells the client that the lists which it has read may have changed. A stateless client hears it on
// its subscriptions, if it has any.
func (c *conn) announcePin() {
	c.refreshPin()
	c.mu.Lock()
	lists := slices.Collect(maps.Keys(c.kept))
	c.mu.Unlock()
	listeners := slices.DeleteFunc(c.open.Values(), func(r request) bool { return r.Method != mcp.MethodListen })
	for _, list := range lists {
		if len(listeners) == 0 {
			c.Receiver.Receive(jsonrpc.NewNotification(list.Changed, rawjson.Value{}), rawjson.Value{})
		}
		for _, r := range listeners {
			if r.Params.Get("notifications", list.Capability+"ListChanged").Bool() {
				params := mcp.WithMeta(rawjson.EmptyObject, mcp.MetaSubscriptionID, r.ID)
				c.Receiver.Receive(jsonrpc.NewNotification(list.Changed, params), r.ID)
			}
		}
	}
}
