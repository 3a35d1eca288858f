package models

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strings"
)

// marshal returns compact JSON in which names such as <=50K can be read.
func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(out.Bytes()), err
}

func unmarshalStrict(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}

// checksum hashes what a model file says, apart from its checksum. Spacing, the order of keys and
// the spelling of numbers do not count, so a JSON tool may rewrite the file.
func checksum(data []byte) (string, error) {
	var object map[string]any
	if err := json.Unmarshal(data, &object); err != nil {
		return "", err
	}
	delete(object, "checksum")
	hash := fnv.New64a()
	hash.Write(canonical(nil, object))
	return fmt.Sprintf("%016x", hash.Sum64()), nil
}

// canonical appends a tag, a 64-bit size or value, and any content. It is part of the file format.
func canonical(out []byte, value any) []byte {
	head := func(tag byte, n uint64) []byte { return binary.LittleEndian.AppendUint64(append(out, tag), n) }
	switch v := value.(type) {
	case bool:
		if v {
			return head('t', 0)
		}
		return head('f', 0)
	case float64:
		return head('n', math.Float64bits(v+0)) // −0 counts as 0
	case string:
		return append(head('s', uint64(len(v))), v...)
	case []any:
		out = head('a', uint64(len(v)))
		for _, element := range v {
			out = canonical(out, element)
		}
		return out
	case map[string]any:
		out = head('o', uint64(len(v)))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			out = canonical(canonical(out, key), v[key])
		}
		return out
	}
	return head('z', 0)
}

// layOut appends compact JSON in lines. A short value stays on one line, and the numbers or strings
// of a long list fill theirs.
func layOut(out, value []byte, depth int) []byte {
	const width = 110
	if len(value) <= width && depth > 0 || value[0] != '{' && value[0] != '[' {
		return append(out, value...)
	}
	indent := "\n" + strings.Repeat("  ", depth)
	out = append(out, value[0])
	line := width
	for rest := value[1 : len(value)-1]; len(rest) > 0; {
		item := rest[:valueLength(rest)]
		if value[0] == '[' && item[0] != '{' && item[0] != '[' && line+len(item) < width {
			out = append(out, ' ')
		} else {
			out, line = append(append(out, indent...), "  "...), 0
		}
		if rest = rest[len(item):]; value[0] == '{' {
			out = append(append(out, item...), ": "...)
			item = rest[1 : 1+valueLength(rest[1:])]
			rest = rest[1+len(item):]
		}
		out, line = layOut(out, item, depth+1), line+len(item)+2
		if len(rest) > 0 {
			out, rest = append(out, ','), rest[1:]
		}
	}
	return append(append(out, indent...), value[len(value)-1])
}

// valueLength measures the value that compact JSON starts with.
func valueLength(data []byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case depth == 0 && (c == ',' || c == ':'):
			return i
		}
	}
	return len(data)
}
