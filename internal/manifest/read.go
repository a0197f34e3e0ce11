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

	"github.com/forgefleet/forgefleet/internal/bounded"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// A reader gathers the objects of several files, which share its limits.
type reader struct {
	documents []Document
	mistakes  []error
	// stopped means that a limit on the whole input has been passed.
	stopped bool
	// size, objects and aliased count what has been read. credit is how much more aliases may add for it.
	size, objects, aliased, credit int
}

// Read returns the objects in the files, and in the folders' files that end in .yaml, .yml or .json.
// The error has a line for every mistake.
func Read(paths []string, recursive bool, stdin io.Reader) ([]Document, error) {
	var r reader
	for _, path := range paths {
		files, err := filesAt(path, recursive)
		r.note(err)
		for _, file := range files {
			if !r.stopped {
				r.readFile(file, stdin)
			}
		}
	}
	return r.documents, errors.Join(r.mistakes...)
}

// Parse returns the objects in one file's text.
func Parse(file string, text []byte) ([]Document, error) {
	var r reader
	r.parse(file, text)
	return r.documents, errors.Join(r.mistakes...)
}

func (r *reader) note(err error) {
	switch {
	case err == nil || r.stopped:
	case len(r.mistakes) == maxMistakes:
		r.stop(fmt.Errorf("there are more than these %d mistakes, so the rest was not read", maxMistakes))
	default:
		r.mistakes = append(r.mistakes, err)
	}
}

func (r *reader) stop(err error) {
	if !r.stopped {
		r.mistakes, r.stopped = append(r.mistakes, err), true
	}
}

// An emptyFolderError is the path of a folder without manifests.
type emptyFolderError string

func (e emptyFolderError) Error() string {
	return string(e) + " has no file that ends in .yaml, .yml or .json; add -R if they are in its folders"
}

// IsEmpty reports whether the path is a folder that has no manifests, not even in its folders.
func IsEmpty(path string) bool {
	_, err := filesAt(path, true)
	_, empty := errors.AsType[emptyFolderError](err)
	return empty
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
			// A pipe or a device that nobody has named could be waited on for ever.
			if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
				return fmt.Errorf("%s is no regular file; take it out of the folder", file)
			}
			files = append(files, file)
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = emptyFolderError(path)
	}
	return files, err
}

func (r *reader) readFile(file string, stdin io.Reader) {
	var data []byte
	var err error
	if file == Stdin {
		file = "standard input"
		data, err = bounded.Read(stdin, maxInput-r.size)
	} else {
		data, err = bounded.ReadFile(file, maxInput-r.size)
	}
	if _, tooLarge := errors.AsType[bounded.TooLargeError](err); tooLarge {
		r.stop(fmt.Errorf("%s: %w", file, errInputTooLarge))
		return
	}
	if err == nil {
		data, err = asUTF8(data)
	}
	if err != nil {
		r.note(fmt.Errorf("reading %s: %w", file, err))
		return
	}
	r.size += len(data)
	r.parse(file, data)
}

func asUTF8(data []byte) (text []byte, err error) {
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

func (r *reader) parse(file string, text []byte) {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		// It may also be YAML in flow style.
		values, err := splitJSON(file, text)
		if err == nil {
			for _, value := range values {
				r.addJSON(value)
			}
			return
		}
		if len(values) > 0 && !bytes.Contains(text, []byte("\n---")) || filepath.Ext(file) == ".json" {
			r.note(err)
			return
		}
	}
	if before, _, found := bytes.Cut(text, []byte("\r---")); found {
		r.note(fmt.Errorf("%s:%d: a line ends in CR alone, so kubectl would miss the document after it; save the file with LF or CRLF", file, 1+lines(before)))
		return
	}
	r.splitYAML(file, text)
}

func lines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// A source is the text of one document.
type source struct {
	file string
	top  int // its first line
	text []byte
}

func (s source) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", s.file, s.top, fmt.Sprintf(format, args...))
}

func (r *reader) splitYAML(file string, text []byte) {
	start, end, top, number := 0, 0, 1, 0
	for line := range bytes.Lines(text) {
		number++
		if rest, separates := bytes.CutPrefix(line, []byte("---")); separates {
			if r.addYAML(source{file, top, text[start:end]}); r.stopped {
				return
			}
			if rest = bytes.TrimSpace(rest); len(rest) > 0 && rest[0] != '#' {
				r.note(fmt.Errorf("%s:%d: only a comment may follow ---; start the document on the next line", file, number))
			}
			// The parser names no line for a mistake in its first, so a document begins with the end of this one.
			start, top = end+len(bytes.TrimSuffix(line, []byte("\n"))), number
		}
		end += len(line)
	}
	r.addYAML(source{file, top, text[start:]})
}

func (r *reader) addYAML(s source) {
	if !r.count(s) {
		return
	}
	if s.checkSize(valuesInYAML(s.text)) != nil {
		r.addItems(s, itemsInYAML, r.addYAMLItem)
		return
	}
	node, err := r.checkYAML(s)
	if r.note(err); err != nil {
		return
	}
	data, err := r.convert(s)
	if r.note(err); err == nil && string(data) != "null" {
		r.flatten(piece{placeOf(s, node), data}, node, 0)
	}
}

// convert returns YAML that has been checked as JSON.
func (r *reader) convert(s source) ([]byte, error) {
	data, err := yaml.YAMLToJSON(s.text)
	if err != nil {
		return nil, s.invalidYAML(err)
	}
	if r.size += max(len(data)-len(s.text), 0); r.size > maxInput {
		r.stop(s.errorf("%v", errInputTooLarge))
	}
	return data, nil
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func (s source) invalidYAML(err error) error {
	parts := yamlError.FindStringSubmatch(fmt.Sprintf("%.1000s", err))
	within, _ := strconv.Atoi(parts[1])
	if i := strings.IndexAny(parts[2], ":'`\""); within == 0 && i >= 0 {
		// These quote the text, which may be a Secret's.
		parts[2] = strings.TrimSpace(parts[2][:i]) + " in the document that starts here; put quotes around a text that starts with * or {"
	}
	s.top += max(within, 1) - 1
	return s.errorf("this is not valid YAML: %.200s", parts[2])
}

// splitJSON stops after one value more than can be read.
func splitJSON(file string, text []byte) (values []source, _ error) {
	if json.Valid(text) {
		// A decoder would copy it several times, and a List can be large.
		value := bytes.TrimLeft(text, " \t\r\n")
		return []source{{file, 1 + lines(text[:len(text)-len(value)]), bytes.TrimSpace(value)}}, nil
	}
	decoder, line, counted := json.NewDecoder(bytes.NewReader(text)), 1, 0
	for len(values) <= maxObjects {
		var data json.RawMessage
		start := int(decoder.InputOffset())
		err := decoder.Decode(&data)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			// A decoder's own offsets leave out the white space between values.
			offset := len(text)
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text[start:], &data)); ok {
				offset = start + max(int(syntax.Offset)-1, 0)
			}
			return values, fmt.Errorf("%s:%d: this is not valid JSON: %w", file, 1+lines(text[:offset]), err)
		}
		end := int(decoder.InputOffset())
		start = end - len(data)
		line, counted = line+lines(text[counted:start]), start
		values = append(values, source{file, line, text[start:end]})
	}
	return values, nil
}

func (r *reader) addJSON(s source) {
	if !r.count(s) {
		return
	}
	if s.checkSize(valuesInJSON(s.text)) != nil {
		r.addItems(s, itemsInJSON, r.addJSONItem)
		return
	}
	node, _ := nodeOf(s.text) // Without it, only the first line is known.
	r.flatten(piece{placeOf(s, node), s.text}, node, 0)
}

// nodeOf is for finding lines and for measuring, and expands no alias. Values are read as kubectl reads them, as YAML 1.1.
func nodeOf(text []byte) (*yamlv3.Node, error) {
	var document yamlv3.Node
	if err := yamlv3.Unmarshal(text, &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	return document.Content[0], nil
}
