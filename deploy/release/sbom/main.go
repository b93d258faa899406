// Command sbom prints a CycloneDX bill of materials for Go binaries, from the build information in them.
//
// The document has no timestamp and no serial number, so the same binaries give the same bytes.
// cyclonedx-gomod cannot take its place: it describes one binary to a document, and records
// the hashes of its own executable, which differ with the machine that builds the release.
package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type document struct {
	Format      string `json:"bomFormat"`
	SpecVersion string `json:"specVersion"`
	Version     int    `json:"version"`
	Metadata    struct {
		Component component `json:"component"`
	} `json:"metadata"`
	Components   []component  `json:"components"`
	Dependencies []dependency `json:"dependencies"`
}

type component struct {
	Ref     string `json:"bom-ref"`
	Type    string `json:"type"`
	Name    string `json:"name"`
	Version string `json:"version"`
	PURL    string `json:"purl,omitempty"`
	Hashes  []hash `json:"hashes,omitempty"`
}

type hash struct {
	Algorithm string `json:"alg"`
	Content   string `json:"content"`
}

type dependency struct {
	Ref       string   `json:"ref"`
	DependsOn []string `json:"dependsOn"`
}

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: sbom VERSION BINARY...")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "sbom:", err)
		os.Exit(1)
	}
}

func run(version string, binaries []string) error {
	doc := document{Format: "CycloneDX", SpecVersion: "1.5", Version: 1}
	components := map[string]component{}
	var files []string
	for _, path := range binaries {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		info, err := buildinfo.Read(bytes.NewReader(content))
		if err != nil {
			return fmt.Errorf("read the build information of %s: %w", path, err)
		}
		doc.Metadata.Component = module("application", info.Main.Path, version)

		name := filepath.Base(path)
		files = append(files, name)
		components[name] = component{
			Ref: name, Type: "application", Name: name, Version: version,
			Hashes: []hash{{"SHA-256", fmt.Sprintf("%x", sha256.Sum256(content))}},
		}
		uses := dependency{Ref: name}
		for _, library := range libraries(info) {
			components[library.Ref] = library
			uses.DependsOn = append(uses.DependsOn, library.Ref)
		}
		doc.Dependencies = append(doc.Dependencies, uses)
	}
	doc.Dependencies = append(doc.Dependencies, dependency{doc.Metadata.Component.Ref, files})
	for _, ref := range slices.Sorted(maps.Keys(components)) {
		doc.Components = append(doc.Components, components[ref])
	}

	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(doc)
}

func libraries(info *buildinfo.BuildInfo) []component {
	// Vulnerability databases know the standard library as "stdlib". Experiments follow the version after a space.
	goVersion, _, _ := strings.Cut(strings.TrimPrefix(info.GoVersion, "go"), " ")
	all := []component{module("library", "stdlib", goVersion)}
	for _, dep := range info.Deps {
		if dep.Replace != nil {
			dep = dep.Replace
		}
		all = append(all, module("library", dep.Path, dep.Version))
	}
	return all
}

func module(kind, path, version string) component {
	purl := "pkg:golang/" + path + "@" + strings.ReplaceAll(version, "+", "%2B")
	return component{Ref: purl, Type: kind, Name: path, Version: version, PURL: purl}
}
