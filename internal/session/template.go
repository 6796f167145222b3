package session

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	stduritemplate "github.com/std-uritemplate/std-uritemplate/go/v2"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/lazy"
)

// expression matches one {...} of a URI template: its operator, and its variables. Real servers stray from
// RFC 6570 with names such as file-name, with spaces after commas, and with Starlette's {name:path}.
var expression = lazy.Regexp(`\{([+#./;?&]?)([^{}"]+)\}`)

// templateVariable is one variable of a template.
type templateVariable struct {
	name     string
	modifier string // such as * or :3
	optional bool   // it is part of the query
}

func variablesIn(operator, list string) (variables []templateVariable) {
	for spec := range strings.SplitSeq(list, ",") {
		spec = strings.TrimSpace(spec)
		end := strings.IndexAny(spec+"*", ":*")
		variables = append(variables, templateVariable{spec[:end], spec[end:], operator == "?" || operator == "&"})
	}
	return variables
}

func templateVariables(template string) (variables []templateVariable) {
	for _, found := range expression().FindAllStringSubmatch(template, -1) {
		variables = append(variables, variablesIn(found[1], found[2])...)
	}
	return variables
}

// templateSchema describes a template's variables.
func templateSchema(template string) schema.Schema {
	properties, required := rawjson.EmptyObject, []string{}
	for _, variable := range templateVariables(template) {
		properties = properties.With(variable.name, rawjson.EmptyObject)
		if !variable.optional && !slices.Contains(required, variable.name) {
			required = append(required, variable.name)
		}
	}
	return schema.New(rawjson.Object(
		rawjson.Field("properties", properties),
		rawjson.Field("required", rawjson.From(required))))
}

// fillTemplate expands each expression, and leaves the text between them as the server wrote it.
func fillTemplate(template string, arguments rawjson.Value) (string, error) {
	var failure error
	filled := expression().ReplaceAllStringFunc(template, func(found string) string {
		parts := expression().FindStringSubmatch(found)
		text, err := expand(parts[1], variablesIn(parts[1], parts[2]), arguments)
		failure = cmp.Or(failure, err)
		return text
	})
	if failure != nil {
		return template, fault.Usage.Errorf("cannot fill in %s: %w", template, failure).WithHint("give the whole URI")
	}
	return filled, nil
}

func expand(operator string, variables []templateVariable, arguments rawjson.Value) (string, error) {
	var specs []string
	values := stduritemplate.Substitutions{}
	for _, variable := range variables {
		value := arguments.Get(variable.name)
		// The SDKs match {path*} and {path:path} against the rest of the URI, slashes and all.
		spansFolders := variable.modifier == ":path" || variable.modifier == "*" && !value.IsArray()
		if operator == "" && spansFolders {
			operator = "+"
		}
		if strings.Trim(variable.modifier, ":*0123456789") != "" {
			variable.modifier = ""
		}
		// The library refuses some characters in a name, and takes them percent-encoded.
		name := strings.NewReplacer("-", "%2D", "+", "%20").Replace(url.QueryEscape(variable.name))
		specs = append(specs, name+variable.modifier)
		if value.IsArray() {
			values[name] = value.Texts()
		} else if value.IsSet() {
			values[name] = value.Text()
		}
	}
	expanded, err := stduritemplate.Expand("{"+operator+strings.Join(specs, ",")+"}", values)
	return strings.ReplaceAll(expanded, "%2D", "-"), err
}
