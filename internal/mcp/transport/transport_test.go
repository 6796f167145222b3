package transport

import (
	"strings"
	"testing"
	"unicode/utf8"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

type collector struct {
	Receiver
	messages []*jsonrpc.Message
	strays   int
}

func (c *collector) Receive(m *jsonrpc.Message, _ rawjson.Value) { c.messages = append(c.messages, m) }
func (c *collector) Stray(string)                                { c.strays++ }

// FuzzReadLines checks that no output, however wrong, costs the reply after it.
func FuzzReadLines(f *testing.F) {
	for _, seed := range []string{
		"banner", `{"level":"info"}`, `[]`, `[{"jsonrpc":"2.0","method":"a"},7]`,
		`x{"id":1,"result":{}}`, `{"jsonrpc":`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		const reply = `{"jsonrpc":"2.0","id":1,"result":{}}`
		c := new(collector)
		if err := (Link{Receiver: c}).ReadLines(strings.NewReader(before + "\n" + reply)); err != nil {
			if len(before) <= rawjson.MaxDepth {
				t.Fatal(err)
			}
			return
		}
		if len(c.messages)+c.strays < 2 || c.messages[len(c.messages)-1].JSON.Raw() != reply {
			t.Fatalf("got %d messages and %d stray lines", len(c.messages), c.strays)
		}
	})
}

func TestBatchCommandLine(t *testing.T) {
	for arg, want := range map[string]string{
		``:            `""`,
		`a&b`:         `"a&b"`,
		`C:\my dir\`:  `"C:\my dir\\"`,
		`{"a":"b&c"}`: `"{""a"":""b&c""}"`,
		`a\"b\c`:      `"a\\""b\c"`,
		`%PATH%`:      `"%%cd:~,%PATH%%cd:~,%"`,
		`a%20b\%`:     `"a%%cd:~,%20b\%%cd:~,%"`,
	} {
		got, err := batchCommandLine([]string{`C:\Program Files\npx.cmd`, arg})
		if want := `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\npx.cmd" ` + want + `"`; got != want {
			t.Errorf("%s gave %s, %v; want %s", arg, got, err, want)
		}
	}
	if _, err := batchCommandLine([]string{"npx.cmd", "a\nb"}); err == nil {
		t.Error("a line break was let through")
	}
}

// cmd.exe acts on & and its like outside quotes, and each quote that it meets opens or closes them.
func FuzzBatchArgumentStaysInQuotes(f *testing.F) {
	f.Add(`\"a"" & b\\" | "`)
	f.Fuzz(func(t *testing.T, arg string) {
		parts := strings.Split(quoteForBatch(arg), `"`)
		for i := 0; i < len(parts); i += 2 {
			if parts[i] != "" || len(parts)%2 == 0 {
				t.Fatalf("%q is quoted as %s", arg, quoteForBatch(arg))
			}
		}
	})
}

func TestSecretStaysMaskedWhereALongLineIsCut(t *testing.T) {
	const token = "tok-9f8e7d6c5b4a"
	secret.Add(token)
	for _, boundary := range []int{maxLogLine, 2 * maxLogLine, 3 * maxLogLine} {
		for start := boundary - len(token) - 2; start <= boundary+2; start++ {
			before, after := strings.Repeat(".", start), strings.Repeat("東", maxLogLine)
			var joined string
			logLines(strings.NewReader(before+token+after+"\n"), func(piece string) {
				if len(piece) > maxLogLine+2 || !utf8.ValidString(piece) {
					t.Fatalf("at %d, a piece of %d bytes is too long or cuts a character", start, len(piece))
				}
				joined += piece
			})
			if joined != before+secret.Masked+after {
				t.Fatalf("at %d, the pieces hold %q", start, strings.Trim(joined, ".東"))
			}
		}
	}
}
