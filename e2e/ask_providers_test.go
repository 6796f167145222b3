package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

func chatRefusal(message string) fakemodel.Reply {
	return fakemodel.Reply{Raw: fakemodel.Fail(http.StatusBadRequest, message)}
}

func TestAskSwitchesToTheResponsesAPI(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if r.API == "chat" {
			return chatRefusal("Function tools with reasoning_effort are not supported. Please use /v1/responses instead.")
		}
		reply := fakemodel.Calling(chatCall("echo", `{"message":"hi"}`))(r)
		reply.Think = true
		return reply
	})
	u.Run("ask", "demo", "q", "--base-url", model.URL).Prints("Results: hi\n").Err("(Responses API)")
	chatEqual(t, "requests", len(model.Requests()), 3)
	u.Run(chatArgs(model, "chat", "ask", "demo", "q")...).Exit(1).Err("--api responses")
}

func TestAskDropsOnlyReasoningFromBeforeAChange(t *testing.T) {
	u := newUser(t)
	var bodies []string
	toolsAtSigning := map[string]int{}
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		for signature, tools := range toolsAtSigning {
			if strings.Contains(r.Body.Raw(), signature) && tools != len(r.Tools) {
				return chatRefusal("Invalid `signature` in `thinking` block. The block is bound to a different conversation.")
			}
		}
		bodies = append(bodies, r.Body.Raw())
		if len(bodies) == 4 {
			return fakemodel.Reply{Text: "done"}
		}
		signature := fmt.Sprint("sealed-", len(bodies))
		toolsAtSigning[signature] = len(r.Tools)
		return fakemodel.Reply{Raw: fakemodel.Events(`{"type":"message","stop_reason":"tool_use","content":[` +
			`{"type":"redacted_thinking","data":"` + signature + `"},` +
			fmt.Sprintf(`{"type":"tool_use","id":"c%d","name":"learn","input":%s}]}`, len(bodies), chatTool("fresh")))}
	})
	u.Run(chatArgs(model, "anthropic", "ask", chatServer(u, "s", chatTool("learn")), "q", "--yes")...).Prints("done\n")
	chatHas(t, bodies[3], "sealed-2", "sealed-3")
	chatEqual(t, "requests", len(model.Requests()), 5)
}

func TestAskSendsAnthropicsBearerToken(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	u.Env = append(u.Env, "ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_AUTH_TOKEN=token")
	u.Run("ask", "demo", "q").Exit(0).Err("Messages API")
	header := chatLastRequest(model).Header
	chatEqual(t, "credentials", header.Get("Authorization")+header.Get("X-Api-Key"), "Bearer token")
}

func TestAskTrustsAPrivateAuthority(t *testing.T) {
	u := newUser(t)
	server := httptest.NewTLSServer(&fakemodel.Model{Script: chatCounting})
	defer server.Close()
	u.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	u.Run("ask", "demo", "q", "--base-url", server.URL).Exit(1).Err("--cacert")
	u.Run("ask", "demo", "q", "--base-url", server.URL, "--cacert", "ca.pem").Prints("1 messages\n")
}

func pngOfHeight(t *testing.T, height int) string {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 1, height))); err != nil {
		t.Fatal(err)
	}
	return base64.StdEncoding.EncodeToString(encoded.Bytes())
}

func TestAskLeavesOutOnlyTheMediaThatIsRefused(t *testing.T) {
	good, later := pngOfHeight(t, 1), pngOfHeight(t, 2)
	returning := func(name string, data ...string) string {
		blocks := `{"type":"image","data":"` + strings.Join(data, `"},{"type":"image","data":"`) + `"}`
		return chatTool(name, `"result":{"content":[`+blocks+`]}`)
	}
	for complaint, bad := range map[string][]string{
		"image dimensions exceed max allowed size: 8000 pixels": {pngOfHeight(t, 8001), pngOfHeight(t, 9000)},
		"invalid message format":                                {"JVBERi0xLjQK", "JVBERi0xLjUK"},
		"Could not process image":                               {"R0lGODlhAQAB"},
	} {
		t.Run(complaint, func(t *testing.T) {
			chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
				model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
					body := r.Body.Raw()
					switch {
					case strings.Contains(body, bad[0]) || strings.Contains(body, bad[len(bad)-1]):
						return chatRefusal(complaint)
					case strings.Contains(body, later):
						return fakemodel.Reply{Text: "done"}
					case len(r.Messages) == 1:
						return chatCalls(chatCall("first", ""))
					}
					return chatCalls(chatCall("second", ""))
				})
				server := chatServer(u, "s", returning("first", append(bad, good)...), returning("second", later))
				u.Run(chatArgs(model, api, "ask", server, "q", "--yes")...).Prints("done\n").Err(complaint)
				chatHas(t, chatLastRequest(model).Body.Raw(), good, later, "cannot be shown here")
			})
		})
	}
}

func TestAskPassesTextInAnyForm(t *testing.T) {
	u := newUser(t)
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	resource := func(mediaType, text string) string {
		return fmt.Sprintf(`{"type":"resource","resource":{"uri":"a:b","mimeType":%q,"blob":%q}}`, mediaType,
			encode(text))
	}
	blocks := strings.Join([]string{
		resource("", "untyped words"),
		resource("text/csv", "\xff\xfea\x00,\x00b\x00"),
		resource("text/plain; charset=ISO-8859-1", "caf\xe9"),
		resource("application/zip", "PK\x03\x04"),
		`{"type":"image","mimeType":"image/svg+xml","data":"` + encode("<svg/>") + `"}`,
	}, ",")
	server := chatServer(u, "s",
		chatTool("blobs", `"result":{"content":[`+blocks+`]}`), chatTool("old", `"result":{"toolResult":"elsewhere"}`))
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("blobs", ""), chatCall("old", "")))
	u.Run(chatArgs(model, "chat", "ask", server, "q", "--yes")...).Exit(0).
		Out("untyped words", "a,b", "café", "application/zip, 4 B", "<svg/>", "elsewhere")
}

func TestAskSetsReasoningInTagsApart(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		model := fakemodel.Start(t, fakemodel.InOrder(
			fakemodel.Reply{Text: "<think>first</think>", Calls: []fakemodel.Call{chatCall("get_time", "")}},
			fakemodel.Reply{Text: "<think>second</think>\n\nParis"}))
		u.Run(chatArgs(model, api, "ask", "demo", "q")...).Prints("Paris\n").Lacks("first", "second")
		chatHas(t, chatLastRequest(model).Body.Raw(), "first")
	})
}

func TestSamplingOnAModelThatThinks(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if r.Body.Get("max_tokens").Int() <= 200 {
			return fakemodel.Reply{Think: true, CutOff: true}
		}
		return fakemodel.Reply{Think: true, Text: strings.Repeat("word", 300)}
	})
	call := chatArgs(model, "chat", "call", "demo", "summarize", "text=long", "--yes")
	u.Run(call...).Exit(1).Err("ran out of tokens", "--max-tokens")
	u.Run(append(call, "--max-tokens", "8000")...).Prints(strings.Repeat("word", 200) + "\n")
}

func TestAskTellsWhyAnAnswerWasStopped(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{Raw: fakemodel.Events(`{"type":"message_delta",` +
		`"delta":{"stop_reason":"refusal","stop_details":{"explanation":"Against policy."}}}`)}))
	u.Run(chatArgs(model, "anthropic", "ask", "demo", "q")...).Exit(1).Err("Against policy.")
}

func TestAskAsksAGatewayToCacheForClaude(t *testing.T) {
	for _, api := range []string{"chat", "anthropic"} {
		u := testkit.NewUser(t)
		model := fakemodel.Start(t, fakemodel.InOrder(chatRefusal("cache_control: Extra inputs are not permitted")))
		u.Run(chatArgs(model, api, "ask", "demo", "q", "--model", "anthropic/claude-x")...).Exit(0)
		chatEqual(t, "at first", model.Requests()[0].Body.Get("cache_control").Raw(), `{"type":"ephemeral"}`)
		chatEqual(t, "once refused", chatLastRequest(model).Body.Get("cache_control").Exists(), false)
	}
}
