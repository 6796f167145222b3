package transport

import (
	"bytes"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// GarbledError is a reply that is not JSON, such as one with Python's NaN in it.
type GarbledError struct {
	ID    rawjson.Value // of the request that it is meant for
	Fault string        // what is wrong, and the text around it
}

func (e *GarbledError) Error() string { return "the reply is " + e.Fault }

// failGarbled takes data that failed to decode. If that is the whole reply to a
// request, it fails the request, which would otherwise wait for its timeout.
// during, if set, is the id of the only request that it may answer.
func (l Link) failGarbled(data []byte, err error, during rawjson.Value) bool {
	syntax, ok := errors.AsType[*rawjson.SyntaxError](err)
	// A log may quote the start of a reply that is still to come.
	isWhole := bytes.HasPrefix(data, []byte("{")) && bytes.HasSuffix(bytes.TrimSpace(data), []byte("}"))
	if !ok || syntax.Incomplete || !isWhole {
		return false
	}
	envelope := gjson.GetManyBytes(data, "jsonrpc", "id", "result", "error") // it reads past faults
	id, _ := rawjson.Parse(envelope[1].Raw)
	isReply := envelope[0].Exists() && (envelope[2].Exists() || envelope[3].Exists())
	if !isReply || !id.IsSet() || !jsonrpc.Answers(id, during.Or(id)) {
		return false
	}
	failure := fault.Failed.Errorf("%w", &GarbledError{id, syntax.Error() + surroundings(data, syntax.Offset)}).
		WithHint("the fault is the server's: it must escape what it puts in a string, and JSON has no NaN or Infinity")
	l.Tap.Garbled(logLine(data), failure)
	l.Receiver.Fail(id, failure)
	return true
}

// surroundings quotes the text around an offset, unless that lies inside a credential.
func surroundings(data []byte, offset int) string {
	const shown = 40
	// A credential is masked only whole, so the text is cut short after the masking.
	before := string(data[max(0, offset-maxLogLine):offset])
	after := string(data[offset:min(len(data), offset+maxLogLine)])
	whole := secret.Mask(before + after)
	before, after = secret.Mask(before), secret.Mask(after)
	if before+after != whole {
		return ""
	}
	return ", in: " + strings.ToValidUTF8(before[max(0, len(before)-shown):], "") + fault.Excerpt(after, shown)
}
