package jsonrpc

import (
	"testing"

	"mcpry/internal/rawjson"
)

func TestWhichIDAnswersARequest(t *testing.T) {
	for _, c := range []struct {
		reply, request string
		want           bool
	}{
		{`1`, `1`, true}, {`1.0`, `1`, true}, {`1e2`, `100`, true}, {`"1"`, `1`, true}, {`-1`, `"-1"`, true},
		{`"\u0061"`, `"a"`, true}, {`2`, `1`, false}, {`"01"`, `1`, false}, {`"\"1"`, `"1"`, false},
		{`9007199254740993`, `9007199254740992`, false},
	} {
		reply, request := rawjson.MustParse(c.reply), rawjson.MustParse(c.request)
		var pending Pending[int]
		pending.Add(request, 1)
		if _, found := pending.Take(reply); found != c.want || Answers(reply, request) != c.want {
			t.Errorf("does %s answer %s? Take says %v, Answers %v", c.reply, c.request, found, Answers(reply, request))
		}
	}
}

func TestAnIDFindsItsOwnRequestBeforeItsTwins(t *testing.T) {
	var pending Pending[string]
	pending.Add(rawjson.Int(1), "number")
	pending.Add(rawjson.String("1"), "string")
	for _, want := range []string{"string", "number", ""} {
		if got, _ := pending.Take(rawjson.String("1")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
