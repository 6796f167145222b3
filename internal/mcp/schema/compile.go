package schema

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// location is the address that a schema goes by while it is compiled. Nothing is ever loaded from one.
const location = "mcpry://schema/"

// Compile prepares a whole schema for Validate. It fails on one that it cannot use, such as one with a remote
// reference. Equal schemas share a Validator, so calling it again is cheap.
func (s Schema) Compile() (*Validator, error) { return validators.get(source{text: s.node.Raw()}) }

// source is what a Validator is made from.
type source struct {
	text string
	// forArguments leaves to the server two things that clients refuse in a result: a nullable's null that its enum
	// lacks, and a breach of the keywords beside a $ref, which drafts before 2019-09 ignore.
	forArguments bool
}

// cache holds compiled schemas, and starts afresh when it is full.
type cache struct {
	mu       sync.Mutex
	compiled map[source]func() (*Validator, error)
	bytes    int
}

var validators cache

func (c *cache) get(from source) (*Validator, error) {
	const mostBytes = 4 << 20
	c.mu.Lock()
	once := c.compiled[from]
	if once == nil {
		if c.compiled == nil || c.bytes > mostBytes {
			c.compiled = map[source]func() (*Validator, error){}
			c.bytes = 0
		}
		from.text = strings.Clone(from.text) // it would keep its whole message in memory
		once = sync.OnceValues(from.compile)
		c.compiled[from] = once
		c.bytes += len(from.text)
	}
	c.mu.Unlock()
	return once()
}

func (from source) compile() (*Validator, error) {
	root, err := rawjson.Parse(from.text)
	if err != nil {
		return nil, err
	}
	tree := root.Tree()
	if _, err := measure(tree, 0); err != nil {
		return nil, err
	}
	if New(root).expansion() == endless {
		return nil, limitError("its references loop")
	}
	rewriter := translator{dialect: root.Get("$schema").Text(), forArguments: from.forArguments}
	rewriter.translate(tree)

	v := &Validator{}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	if rewriter.sawOldTuple {
		compiler.DefaultDraft(jsonschema.Draft2019)
	}
	compiler.UseLoader(nil)
	compiler.UseRegexpEngine(v.meter.newPattern)
	compiler.AssertFormat()
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{URL: location + "meter", Compile: v.instrument})
	if err := compiler.AddResource(location, tree); err != nil {
		return nil, err
	}
	v.root, err = compiler.Compile(location)
	if err != nil {
		return nil, unusable(err, tree)
	}
	return v, nil
}

// instrument is called with each subschema as it is compiled. The library can be neither stopped nor told to
// skip formats, but it checks a subschema's format before it descends, so that check is made to do both jobs.
func (v *Validator) instrument(ctx *jsonschema.CompilerContext, node map[string]any) (jsonschema.SchemaExt, error) {
	v.subschemas++
	if v.subschemas > maxSubschemas {
		return nil, limitError("it has more than %d subschemas", maxSubschemas)
	}
	s := ctx.Enqueue(nil)
	if s.MultipleOf != nil && s.MultipleOf.Sign() <= 0 { // the library would divide by it
		return nil, errors.New("a multipleOf is not above 0")
	}
	name, _ := node["format"].(string)
	fitsFormat := asClientsRead(s.Format, name)
	cost := costOf(s)
	s.Format = &jsonschema.Format{Name: name, Validate: func(value any) error {
		v.meter.held += 1 + len(s.AnyOf) + len(s.OneOf)
		if err := v.meter.spend(cost + sizeOf(value)); err != nil || v.skipFormats || fitsFormat(value) {
			return err
		}
		v.brokeFormat = true
		return errFormat
	}}
	return takeFirstFault(s, &v.meter), nil
}

// unusable words the library's refusal of a schema.
func unusable(err error, tree any) error {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			if invalid.URL != location+"#" { // the path is from a reference's target
				tree = nil
			}
			return fmt.Errorf("it is not a valid schema: %s", explain(cause, tree).Error())
		}
	}
	if remote, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("it needs %s, and no schema is ever fetched",
			fault.Excerpt(strings.TrimPrefix(remote.URL, location), 200))
	}
	if errors.Is(err, ErrTooCostly) {
		return err
	}
	return errors.New(fault.Excerpt(strings.ReplaceAll(err.Error(), location, ""), 300))
}
