package importer

import (
	"bytes"
	"encoding/json"

	yamlv2 "go.yaml.in/yaml/v2"
)

// YAML returns the file's documents, with their fields in the order of the API's types. It quotes
// by the rules of YAML 1.1, by which kubectl reads: a repository may be called "no" or "1e3".
func (f *File) YAML() ([]byte, error) {
	var text bytes.Buffer
	for _, obj := range f.Objects {
		data, err := json.Marshal(obj)
		if err != nil {
			return nil, err
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		var document yamlv2.MapSlice
		for _, field := range ordered(decoder).(yamlv2.MapSlice) {
			switch inner, isMap := field.Value.(yamlv2.MapSlice); {
			case field.Key == "apiVersion":
				document = append(yamlv2.MapSlice{field}, document...)
			case !isMap || len(inner) > 0:
				document = append(document, field)
			}
		}
		if data, err = yamlv2.Marshal(document); err != nil {
			return nil, err
		}
		text.WriteString("---\n")
		text.Write(data)
	}
	return text.Bytes(), nil
}

// ordered returns the next value of what json.Marshal wrote, and so meets no error.
func ordered(decoder *json.Decoder) any {
	token, _ := decoder.Token()
	switch token {
	case json.Delim('{'):
		fields := yamlv2.MapSlice{}
		for decoder.More() {
			key, _ := decoder.Token()
			fields = append(fields, yamlv2.MapItem{Key: key, Value: ordered(decoder)})
		}
		_, _ = decoder.Token()
		return fields
	case json.Delim('['):
		items := []any{}
		for decoder.More() {
			items = append(items, ordered(decoder))
		}
		_, _ = decoder.Token()
		return items
	default:
		return token
	}
}
