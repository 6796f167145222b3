package diff

import (
	"fmt"
	"strings"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

// offering reads an interface from the form that `members --json` prints.
func offering(text string) session.Members {
	members := parse(text)
	offered := session.Members{Server: mcp.Server{
		Info:         members.Get("server"),
		Revision:     mcp.Revision(members.Get("protocolVersion").Text()),
		Capabilities: members.Get("capabilities"),
		Instructions: members.Get("instructions").Text(),
	}}
	for _, list := range mcp.Lists {
		listing := session.Listing{List: list}
		for item := range members.Get(list.Field).Items() {
			listing.Items = append(listing.Items, list.Item(item))
		}
		offered.Listings = append(offered.Listings, listing)
	}
	return offered
}

func TestReport(t *testing.T) {
	before := offering(`{'server':{'name':'s','version':'1'},'protocolVersion':'2025-11-25','instructions':'Hi',
		'capabilities':{'tools':{'listChanged':true},'logging':{},'resources':{'subscribe':false}},
		'tools':[{'name':'gone'},{'name':'twice','title':'a'},{'name':'twice','title':'b'},
			{'name':'find','description':'Old','annotations':{'readOnlyHint':true},'outputSchema':{},
				'inputSchema':{'properties':{'q':{}}}},
			{'name':'job','execution':{'taskSupport':'optional'},'odd':1,
				'outputSchema':{'properties':{'id':{'type':'integer'}}}}],
		'prompts':[{'name':'p','arguments':[{'name':'a'},{'name':'b','title':'B'}]}],
		'resources':[{'uri':'x://1','mimeType':'text/plain','annotations':{'audience':['user','assistant']}}],
		'resourceTemplates':[{'uriTemplate':'x://{n}'}]}`)
	after := offering(`{'server':{'name':'s','version':'2'},'protocolVersion':'2025-06-18','instructions':'Hello',
		'capabilities':{'tools':{},'completions':{},'resources':{'subscribe':true}},
		'tools':[{'name':'twice','title':'b'},{'name':'twice','title':'a'},{'name':'new'},
			{'name':'job','execution':{'taskSupport':'required'},'odd':2,
				'outputSchema':{'properties':{'id':{'type':['integer','null']}}}},
			{'name':'find','description':'New','annotations':{'readOnlyHint':false},
				'inputSchema':{'properties':{'q':{},'n':{}}}}],
		'prompts':[{'name':'p','arguments':[{'name':'b','title':'Bee'},{'name':'a','required':true}]}],
		'resources':[{'uri':'x://1','mimeType':'text/html','annotations':{'audience':['assistant','user']}}]}`)
	const want = `
  server: revision changed from 2025-11-25 to 2025-06-18
  capability logging: removed
  capability tools.listChanged: removed
  tool find: outputSchema removed
  tool gone: removed
  tool job: taskSupport changed from optional to required
  tool job: odd changed from 1 to 2; this cannot be classified, so it counts as breaking
  tool job, output id: type changed from integer to integer|null
  prompt p, argument a: now required
  resource x://1: mimeType changed from "text/plain" to "text/html"
  resource template x://{n}: removed

  server: instructions changed from "Hi" to "Hello"
  capability completions: added
  capability resources.subscribe: added
  tool find: annotations.readOnlyHint changed from true to false
  tool find: description changed from "Old" to "New"
  tool find, argument n: added
  tool new: added
  prompt p, argument b: title changed from "B" to "Bee"
`
	var got strings.Builder
	report := Compare(before, after)
	for i, change := range report.Changes {
		if i == 0 || i == report.Breaking {
			got.WriteString("\n")
		}
		fmt.Fprintf(&got, "  %s: %s\n", change.Subject, change.Message)
	}
	if got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", got.String(), want)
	}
	if got := rawjson.From(Compare(after, after)).Raw(); got != `{"breaking":0,"changes":[]}` {
		t.Errorf("a server against itself gives %s", got)
	}
}

func TestALongTextShowsWhereItChanged(t *testing.T) {
	start := strings.Repeat("é", 200)
	got := describe("description", parse(`'`+start+` old'`), parse(`'`+start+` new'`))
	want := phrase{
		whole: `description changed from "` + start + ` old" to "` + start + ` new"`,
		brief: `description changed from "…old" to "…new"`,
	}
	if got != want {
		t.Errorf("got %#v", got)
	}
}

// Each branch is held against its namesake alone, or the work would be the square of their number.
func TestALargeTaggedUnionIsComparedBranchByBranch(t *testing.T) {
	const branches = 1000
	for _, keyword := range []string{"anyOf", "oneOf"} {
		union := func(valueType string) rawjson.Value {
			list := make([]string, branches)
			for i := range list {
				list[i] = fmt.Sprintf(`{'type':'object','required':['kind'],
					'properties':{'kind':{'const':'k%d'},'v':{'type':'%s'}}}`, i, valueType)
			}
			return parse(`{'` + keyword + `':[` + strings.Join(list, ",") + `]}`)
		}
		before, after := union("string"), union("integer")
		var found []finding
		allocations := testing.AllocsPerRun(1, func() { found = compareSchemas(input, before, after) })
		if got := summary(found); got != ".v: type changed from string to integer" || allocations > 1000*branches {
			t.Errorf("%s: got %q, in %v allocations", keyword, got, allocations)
		}
	}
}

func BenchmarkCompare(b *testing.B) {
	tools := func(n, limit int) session.Members {
		list := make([]string, n)
		for i := range list {
			list[i] = fmt.Sprintf(`{'name':'t%d','description':'Finds up to %[2]d.',
				'inputSchema':{'type':'object','required':['q'],'properties':{
				'q':{'type':'string','description':'What to find'},'top':{'type':'integer','maximum':%[2]d},
				'pet':{'anyOf':[{'$ref':'#/$defs/Cat'},{'type':'null'}]}},
				'$defs':{'Cat':%[3]s}},
				'outputSchema':{'type':'object','properties':{'hits':{'type':'array','maxItems':%[2]d}}}}`,
				i, limit, cat)
		}
		return offering(`{'tools':[` + strings.Join(list, ",") + `]}`)
	}
	for _, n := range []int{5000, 50000} {
		before, after := tools(n, 10), tools(n, 20)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Compare(before, after)
			}
		})
	}
}

func TestACharsetIsNoOtherMediaType(t *testing.T) {
	report := Compare(offering(`{'resources':[{'uri':'x://1','mimeType':'text/plain'}]}`),
		offering(`{'resources':[{'uri':'x://1','mimeType':'text/plain; charset=utf-8'}]}`))
	if report.Breaking != 0 || len(report.Changes) != 1 {
		t.Errorf("got %+v", report)
	}
}
