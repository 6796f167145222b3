package check

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"mcpry/internal/rawjson"
	"mcpry/internal/sys/lazy"
)

// shape returns how a value departs from what the protocol's schema asks for.
// A value that fits costs no allocation.
type shape func(rawjson.Value) []flaw

type flaw struct{ path, problem string }

// mostFlaws keeps a long array of one mistake from becoming a flood.
const mostFlaws = 5

func under(step string, flaws []flaw) []flaw {
	for i := range flaws {
		flaws[i].path = step + flaws[i].path
	}
	return flaws
}

// plain is a shape without parts. expected completes "it must be".
func plain(expected string, fits func(rawjson.Value) bool) shape {
	return func(v rawjson.Value) []flaw {
		if fits(v) {
			return nil
		}
		return []flaw{{"", fmt.Sprintf("is %s; it must be %s", show(v), expected)}}
	}
}

func isNumber(v rawjson.Value) bool  { return v.Kind() == rawjson.KindNumber }
func isBool(v rawjson.Value) bool    { return v.Kind() == rawjson.KindBool }
func isInteger(v rawjson.Value) bool { return isNumber(v) && v.Float() == math.Trunc(v.Float()) }
func isCount(v rawjson.Value) bool   { return isInteger(v) && v.Float() >= 0 }

func anyValue() shape  { return plain("present", rawjson.Value.Exists) }
func anyText() shape   { return plain("a string", rawjson.Value.IsString) }
func anyBool() shape   { return plain("true or false", isBool) }
func anyNumber() shape { return plain("a number", isNumber) }
func anyCount() shape  { return plain("a whole number, 0 or more", isCount) }
func anyObject() shape { return plain("an object", rawjson.Value.IsObject) }
func anyArray() shape  { return plain("an array", rawjson.Value.IsArray) }

func anyID() shape {
	return plain("a string or an integer", func(v rawjson.Value) bool { return v.IsString() || isInteger(v) })
}

func oneOf(texts ...string) shape {
	return plain(`"`+strings.Join(texts, `" or "`)+`"`, func(v rawjson.Value) bool {
		return v.IsString() && slices.Contains(texts, v.Text())
	})
}

var uriScheme = lazy.Regexp(`^[A-Za-z][A-Za-z0-9+.-]*:`)

func anyURI() shape {
	return plain("a URI with a scheme", func(v rawjson.Value) bool {
		return v.IsString() && uriScheme().MatchString(v.Text())
	})
}

func anyTemplate() shape {
	return plain("a URI template (RFC 6570)", func(v rawjson.Value) bool {
		// The library refuses these in a literal and in a name, though every SDK takes them.
		_, err := uritemplate.New(strings.NewReplacer("'", "_", "-", "_").Replace(v.Text()))
		return v.IsString() && err == nil
	})
}

func anyBase64() shape {
	return plain("base64", func(v rawjson.Value) bool {
		_, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(v.Text(), "=\r\n"))
		return v.IsString() && err == nil
	})
}

// fields is the members of an object by name. A name that ends in "?" is optional.
type fields []field

type field struct {
	name  string
	shape shape
}

// object is the shape with these fields. It allows any others.
func object(groups ...fields) shape {
	all := slices.Concat(groups...)
	whole := anyObject()
	return func(v rawjson.Value) (flaws []flaw) {
		if !v.IsObject() {
			return whole(v)
		}
		v = v.Indexed()
		for _, f := range all {
			name, optional := strings.CutSuffix(f.name, "?")
			if member := v.Get(name); member.Exists() || !optional {
				if found := f.shape(member); found != nil {
					flaws = append(flaws, under("."+name, found)...)
				}
			}
		}
		return flaws
	}
}

func arrayOf(item shape) shape {
	whole := anyArray()
	return func(v rawjson.Value) []flaw {
		flaws := whole(v)
		i := 0
		for each := range v.Items() {
			if found := item(each); found != nil && len(flaws) < mostFlaws {
				flaws = append(flaws, under(fmt.Sprintf("[%d]", i), found)...)
			}
			i++
		}
		return flaws
	}
}

func mapOf(value shape) shape {
	whole := anyObject()
	return func(v rawjson.Value) []flaw {
		flaws := whole(v)
		for _, m := range v.Members() {
			if found := value(m.Value); found != nil && len(flaws) < mostFlaws {
				flaws = append(flaws, under("."+brief(m.Name), found)...)
			}
		}
		return flaws
	}
}

// tagged is one of several shapes, told apart by a member.
func tagged(tag string, variants fields) shape {
	var names []string
	for _, variant := range variants {
		names = append(names, variant.name)
	}
	unknown := object(fields{{tag, oneOf(names...)}})
	return func(v rawjson.Value) []flaw {
		v = v.Indexed()
		if i := slices.Index(names, v.Get(tag).Text()); i >= 0 {
			return variants[i].shape(v)
		}
		return unknown(v)
	}
}
