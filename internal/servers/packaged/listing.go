package packaged

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mcpry/internal/rawjson"
	"mcpry/internal/sys/lazy"
)

// listing is a server.json, as of the registry's schema 2025-12-11.
type listing struct {
	Version  string
	Packages []listedPackage
	Remotes  []listedTransport
}

type listedPackage struct {
	RegistryType, RegistryBaseURL, Identifier, Version       string
	RuntimeHint, FileSHA256                                  string
	Transport                                                listedTransport
	RuntimeArguments, PackageArguments, EnvironmentVariables []input
}

type listedTransport struct {
	Type, URL string
	Headers   []input
	Variables map[string]input
}

// input is an argument, a variable or a header, or a part of the value of one.
type input struct {
	Type, Name, ValueHint, Description, Format string
	Value, Default                             rawjson.Value
	IsRequired, IsSecret, IsRepeated           bool
	Choices                                    []string
	Variables                                  map[string]input
}

// runner is how the packages of one kind are started.
type runner struct {
	command  []string
	registry string // where that command looks
}

func runnerOf(registryType string) runner {
	return map[string]runner{
		"npm":   {[]string{"npx", "-y"}, "https://registry.npmjs.org"},
		"pypi":  {[]string{"uvx"}, "https://pypi.org"},
		"nuget": {[]string{"dnx", "--yes"}, "https://api.nuget.org"},
		"oci":   {[]string{"docker", "run", "-i", "--rm"}, "https://docker.io"},
	}[registryType]
}

var listingVariable = lazy.Regexp(`\{[^{}$]*\}`)

// readListing takes the first package that can be run, or else the first remote.
func readListing(root rawjson.Value, settings *Settings) (*Package, error) {
	var l listing
	if err := root.Decode(&l, anyCase); err != nil {
		return nil, err
	}
	f := &listingFiller{Package: &Package{Version: l.Version, MoreTools: true}, settings: settings, named: variables{}}
	var obstacle error
	for _, listed := range l.Packages {
		if listed.RegistryType == "mcpb" {
			return downloadBundle(listed.Identifier, listed.FileSHA256, settings)
		}
		err := listed.whyNotRunnable()
		if err == nil {
			f.run(listed)
			return f.Package, nil
		}
		obstacle = cmp.Or(obstacle, fmt.Errorf("its package %q %w", listed.Identifier, err))
	}
	if len(l.Remotes) == 0 {
		return nil, cmp.Or(obstacle, errors.New("it lists no package and no remote"))
	}
	f.reach(l.Remotes[0])
	return f.Package, nil
}

func (p listedPackage) whyNotRunnable() error {
	r := runnerOf(p.RegistryType)
	lacksName := func(argument input) bool { return argument.Type == "named" && argument.Name == "" }
	switch {
	case r.command == nil:
		return fmt.Errorf("has the registryType %q; mcpry runs npm, pypi, nuget, oci and mcpb", p.RegistryType)
	case p.Identifier == "" || p.Identifier[0] == '-':
		return errors.New("has no valid identifier")
	case slices.ContainsFunc(slices.Concat(p.RuntimeArguments, p.PackageArguments), lacksName):
		return errors.New("has a named argument without a name")
	case p.RegistryBaseURL != "" && !strings.HasPrefix(p.RegistryBaseURL+"/", r.registry+"/"):
		return fmt.Errorf("is not at %s, where that name may be someone else's", r.registry)
	case p.FileSHA256 != "":
		return fmt.Errorf("has a fileSha256, which %s cannot verify", r.command[0])
	case len(p.RuntimeArguments) > 0 && cmp.Or(p.RuntimeHint, r.command[0]) != r.command[0]:
		return fmt.Errorf("has arguments for %q, and mcpry would run it with %s", p.RuntimeHint, r.command[0])
	}
	return nil
}

// listingFiller builds the Package of a listing.
type listingFiller struct {
	*Package
	settings *Settings
	named    variables // the values so far, for the transport's URL
}

func (f *listingFiller) run(p listedPackage) {
	f.Command = runnerOf(p.RegistryType).command
	for _, argument := range p.RuntimeArguments {
		words := f.words(argument)
		if words == nil && argument.Type == "named" && !argument.Value.IsSet() && argument.Format == "" {
			words = []string{argument.Name} // a switch, such as --init
		}
		if len(words) != 1 || !slices.Contains(f.Command, words[0]) { // some files repeat "run" or "-y"
			f.Command = append(f.Command, words...)
		}
	}
	for _, variable := range p.EnvironmentVariables {
		for _, value := range f.values(variable.Name, variable) {
			f.Env = append(f.Env, variable.Name+"="+value)
			if p.RegistryType == "oci" { // by name, which keeps the value out of the list of processes
				f.Command = append(f.Command, "-e", variable.Name)
			}
		}
	}
	f.Command = append(f.Command, p.versioned())
	if p.RegistryType == "nuget" {
		f.Command = append(f.Command, "--")
	}
	for _, argument := range p.PackageArguments {
		f.Command = append(f.Command, f.words(argument)...)
	}
	f.Version = cmp.Or(p.Version, f.Version)
	f.reach(p.Transport)
}

func (p listedPackage) versioned() string {
	switch isImage := p.RegistryType == "oci"; {
	case p.Version == "", isImage && strings.Contains(path.Base(p.Identifier), ":"):
		return p.Identifier
	case isImage:
		return p.Identifier + ":" + p.Version
	}
	return p.Identifier + "@" + p.Version
}

func (f *listingFiller) reach(t listedTransport) {
	for name, variable := range t.Variables {
		f.values(name, variable)
	}
	f.URL, f.SSE = f.named.fill(t.URL, listingVariable()), t.Type == "sse"
	for _, header := range t.Headers {
		for _, value := range f.values(header.Name, header) {
			f.Headers = append(f.Headers, header.Name+": "+value)
		}
	}
}

func (f *listingFiller) words(argument input) (words []string) {
	values := f.values(cmp.Or(strings.TrimLeft(argument.Name, "-"), argument.ValueHint), argument)
	f.named[argument.Name], f.named[argument.ValueHint] = values, values
	for _, value := range values {
		if argument.Type == "named" {
			words = append(words, argument.Name)
		}
		words = append(words, value)
	}
	return words
}

// values returns the values of an input: the file's own with its parts filled in, or else those of a setting.
// It has none if one of those parts is not set.
func (f *listingFiller) values(name string, in input) (values []string) {
	parts := variables{}
	for partName, part := range in.Variables {
		part.IsSecret, part.IsRequired = part.IsSecret || in.IsSecret, part.IsRequired || in.IsRequired
		part.Description = cmp.Or(part.Description, in.Description)
		parts[partName] = f.values(partName, part)
	}
	if !in.Value.IsSet() {
		values = f.settings.values(setting{name: name, description: in.Description, format: in.Format,
			defaults: textsOf(in.Default), choices: in.Choices,
			required: in.IsRequired, secret: in.IsSecret, multiple: in.IsRepeated})
	}
	for _, text := range textsOf(in.Value) {
		if !parts.lacks(text, listingVariable()) {
			values = append(values, parts.fill(text, listingVariable()))
		}
	}
	f.named[name] = values
	return values
}
