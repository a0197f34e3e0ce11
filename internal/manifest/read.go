// Package manifest reads the files that kubectl reads, and holds resources against their schemas.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Read returns the objects in the files, and in the folders' files that end in .yaml, .yml or .json.
// The error has a line for every mistake.
func Read(paths []string, recursive bool, stdin io.Reader) (all []Document, _ error) {
	var errs []error
	for _, path := range paths {
		files, err := filesAt(path, recursive)
		errs = append(errs, err)
		for _, file := range files {
			documents, err := readFile(file, stdin)
			all, errs = append(all, documents...), append(errs, err)
		}
	}
	return all, errors.Join(errs...)
}

func filesAt(path string, recursive bool) (files []string, _ error) {
	info, err := os.Stat(path)
	switch {
	case path == Stdin, err == nil && !info.IsDir():
		return []string{path}, nil
	case err != nil:
		return nil, fmt.Errorf("%w; name a file or a folder with -f", err)
	}
	// With the separator, a link to a folder is followed.
	root := filepath.Clean(path) + string(filepath.Separator)
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && file != root && !recursive {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(file)) {
			files = append(files, file)
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no file that ends in .yaml, .yml or .json; add -R if they are in its folders", path)
	}
	return files, err
}

func readFile(file string, stdin io.Reader) (_ []Document, err error) {
	var data []byte
	if file == Stdin {
		file = "standard input"
		data, err = io.ReadAll(stdin)
	} else {
		data, err = os.ReadFile(file) //nolint:gosec // The user has named it.
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", file, err)
	}
	return Parse(file, data)
}

// Parse returns the objects in one file's text.
func Parse(file string, text []byte) (all []Document, _ error) {
	pieces, err := split(file, text)
	errs := []error{err}
	for _, piece := range pieces {
		documents, err := piece.flatten()
		all, errs = append(all, documents...), append(errs, err)
	}
	return all, errors.Join(errs...)
}

var (
	separator = regexp.MustCompile(`(?m)^---(.*)$`)
	yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
)

// split returns a file's documents as JSON.
func split(file string, text []byte) (pieces []piece, _ error) {
	lineAt := func(offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	var errJSON error
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		// It may also be YAML in flow style.
		if pieces, errJSON = splitJSON(file, text, lineAt); errJSON == nil {
			return pieces, nil
		}
		if len(pieces) > 0 && !separator.Match(text) || filepath.Ext(file) == ".json" {
			return nil, errJSON
		}
		pieces = nil
	}

	if at := bytes.Index(text, []byte("\r---")); at >= 0 {
		return nil, fmt.Errorf("%s:%d: a line ends in CR alone, so kubectl would miss the document after it; save the file with LF or CRLF", file, lineAt(at))
	}

	var errs []error
	start, line := 0, 1
	for _, at := range append(separator.FindAllSubmatchIndex(text, -1), []int{len(text), len(text), len(text), len(text)}) {
		source := text[start:at[0]]
		if data, err := yaml.YAMLToJSON(source); err != nil {
			parts := yamlError.FindStringSubmatch(err.Error())
			within, _ := strconv.Atoi(parts[1])
			if i := strings.IndexAny(parts[2], ":'`\""); within == 0 && i >= 0 {
				// These quote the text, which may be a Secret's.
				parts[2] = strings.TrimSpace(parts[2][:i]) + " in the document that starts here; put quotes around a text that starts with * or {"
			}
			errs = append(errs, fmt.Errorf("%s:%d: this is not valid YAML: %.200s", file, line+max(within, 1)-1, parts[2]))
		} else if string(data) != "null" {
			pieces = append(pieces, piece{place{file, line, nodeOf(source)}, data})
		}
		line += bytes.Count(source, []byte("\n"))
		if rest := bytes.TrimSpace(text[at[2]:at[3]]); len(rest) > 0 && rest[0] != '#' {
			errs = append(errs, fmt.Errorf("%s:%d: only a comment may follow ---; start the document on the next line", file, line))
		}
		start = at[1]
	}
	return pieces, errors.Join(errs...)
}

func splitJSON(file string, text []byte, lineAt func(int) int) (pieces []piece, _ error) {
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var data json.RawMessage
		start := int(decoder.InputOffset())
		err := decoder.Decode(&data)
		if errors.Is(err, io.EOF) {
			return pieces, nil
		} else if err != nil {
			// A decoder's own offsets leave out the white space between values.
			offset := len(text)
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text[start:], &data)); ok {
				offset = start + max(int(syntax.Offset)-1, 0)
			}
			return pieces, fmt.Errorf("%s:%d: this is not valid JSON: %w", file, lineAt(offset), err)
		}
		pieces = append(pieces, piece{place{file, lineAt(int(decoder.InputOffset()) - len(data)), nodeOf(data)}, data})
	}
}

// nodeOf is only for finding lines, and may return nil. Values are read as kubectl reads them, as YAML 1.1.
func nodeOf(source []byte) *yamlv3.Node {
	var document yamlv3.Node
	if yamlv3.Unmarshal(source, &document) != nil || len(document.Content) == 0 {
		return nil
	}
	return document.Content[0]
}
