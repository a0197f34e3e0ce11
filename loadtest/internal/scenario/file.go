package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Read returns the scenarios in a file, one for each YAML document. They are yet to be checked.
func Read(path string) ([]Scenario, error) {
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return nil, fmt.Errorf("reading the scenario: %w", err)
	}
	scenarios, err := parse(data, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	if err != nil {
		return nil, fmt.Errorf("%s: %s; docs/loadtest.md lists the fields", path, explain(err))
	}
	return scenarios, nil
}

func parse(data []byte, name string) (all []Scenario, _ error) {
	// Only a decoder refuses unknown fields, and only a node can be laid over defaults.
	strict, plain := yaml.NewDecoder(bytes.NewReader(data)), yaml.NewDecoder(bytes.NewReader(data))
	strict.KnownFields(true)
	for {
		s := Default()
		s.Name, s.Mix = name, nil
		if err := strict.Decode(&s); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		var root yaml.Node
		var document *struct {
			Trials []yaml.Node `yaml:"trials"`
		}
		if err := errors.Join(plain.Decode(&root), root.Decode(&document), checkWhole(&root)); err != nil {
			return nil, err
		} else if document == nil {
			continue
		}
		if s.Trials = nil; s.Mix == nil {
			s.Mix = Default().Mix
		}
		for _, node := range document.Trials {
			trial := Trial{Settings: s.Settings}
			if err := node.Decode(&trial); err != nil {
				return nil, err
			}
			s.Trials = append(s.Trials, trial)
		}
		if s.Trials == nil {
			s.Trials = []Trial{{Name: s.Name, Settings: s.Settings}}
		}
		all = append(all, s)
	}
	if len(all) == 0 {
		return nil, errors.New("it is empty")
	}
	return all, nil
}

// checkWhole refuses what the decoder would misread as a whole number: 10.000 objects are not ten, nor 010 eight.
func checkWhole(node *yaml.Node) (err error) {
	whole := []string{"objects", "tenants", "replicas", "shards", "workers", "memoryMiB", "burst", "resyncPercent"}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && slices.Contains(whole, node.Content[i-1].Value) && child.Kind == yaml.ScalarNode && !plainDigits.MatchString(child.Value) {
			return fmt.Errorf("line %d: expected a whole number in plain digits, not `%s`", child.Line, child.Value)
		}
		err = errors.Join(err, checkWhole(child))
	}
	return err
}

var (
	plainDigits  = regexp.MustCompile(`^-?(0|[1-9][\d_]*)$`)
	unknownField = regexp.MustCompile(`field (.*) not found in type scenario\.(\w+)`)
	wrongType    = regexp.MustCompile(`cannot unmarshal !!\w+ ?(.*) into (\S+)`)
)

// explain says a decoder's error without Go's names for things.
func explain(err error) string {
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		text = strings.Join(typeErr.Errors, "\n")
	}
	text = unknownField.ReplaceAllStringFunc(text, func(match string) string {
		parts := unknownField.FindStringSubmatch(match)
		return fmt.Sprintf("a %s has no field %q", strings.ToLower(parts[2]), parts[1])
	})
	return wrongType.ReplaceAllStringFunc(text, func(match string) string {
		parts, wanted := wrongType.FindStringSubmatch(match), "fields and their values"
		switch goType := parts[2]; {
		case goType == "int":
			wanted = "a whole number without quotes"
		case goType == "float64":
			wanted = "a number without quotes"
		case goType == "bool":
			wanted = "true or false"
		case strings.HasPrefix(goType, "[]"):
			wanted = "a list"
		case goType != "scenario.Scenario" && goType != "scenario.Trial" && goType != "scenario.Comparison" && goType != "scenario.Mix":
			wanted = "a word"
		}
		return strings.TrimSuffix("expected "+wanted+", not "+parts[1], ", not ")
	})
}
