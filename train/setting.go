package train

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Setting describes one field of [Recipe], from its tags.
type Setting struct {
	// Name is the flag, without dashes.
	Name string
	// Kind is reflect.Int, Float64, Bool or String.
	Kind reflect.Kind
	Help string
	// Default is its value as text, and Paper its value in the paper preset, if that differs.
	Default, Paper string
	// Choices, if not nil, lists all that a string may be.
	Choices []string
	// Low and High bound a number, which may also be one of Words: "auto" or "all".
	Low, High float64
	Words     []string

	index []int
}

var wordValues = map[string]float64{"auto": Auto, "all": All}

var settings = sync.OnceValue(func() (all []Setting) {
	list := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) }
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Recipe]()) {
		tag := field.Tag.Get
		if tag("setting") == "" {
			continue
		}
		s := Setting{Name: tag("setting"), Kind: field.Type.Kind(), Help: tag("help"), Default: tag("default"), Paper: tag("paper"), Words: list(tag("words")), index: field.Index}
		if tag("choices") != "" {
			s.Choices = list(tag("choices"))
		}
		if low, high, ok := strings.Cut(tag("range"), ".."); ok {
			s.Low, _ = strconv.ParseFloat(low, 64)
			s.High, _ = strconv.ParseFloat(high, 64)
		}
		if s.Name == "optimizer" {
			s.Choices = []string{"auto"}
			for _, m := range rankedMethods() {
				s.Choices = append(s.Choices, m.optimizer)
			}
		}
		all = append(all, s)
	}
	return all
})

// Settings lists every setting.
func Settings() []Setting { return slices.Clone(settings()) }

// SettingError is a mistake in a recipe, as opposed to one in the data.
type SettingError struct{ Message string }

func (e *SettingError) Error() string { return e.Message }

func settingErrorf(format string, args ...any) error {
	return &SettingError{fmt.Sprintf(format, args...)}
}

// Lookup returns the setting of that name. Its error suggests the nearest one.
func Lookup(name string) (Setting, error) {
	var names []string
	for _, s := range settings() {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	if nearest := Nearest(name, names); nearest != "" {
		return Setting{}, settingErrorf("there is no setting %q; did you mean %s?", name, nearest)
	}
	return Setting{}, settingErrorf("there is no setting %q; choose from %s", name, strings.Join(names, ", "))
}

// Nearest returns the name that a typed one is most likely a slip for, or "" if none is close.
func Nearest(typed string, names []string) (nearest string) {
	typed = strings.ToLower(typed[:min(len(typed), 100)])
	least := 2 + len(typed)/4
	for _, name := range names {
		distance := editDistance(typed, name)
		if len(typed) > 2 && (strings.Contains(name, typed) || strings.HasPrefix(typed, name)) {
			distance = min(distance, 1)
		}
		if distance < least {
			nearest, least = name, distance
		}
	}
	return nearest
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Allowed says in words what the setting may be.
func (s Setting) Allowed() string {
	var options []string
	switch s.Kind {
	case reflect.Int:
		options = []string{fmt.Sprintf("a whole number from %.0f to %.0f", s.Low, s.High)}
	case reflect.Float64:
		options = []string{fmt.Sprintf("a number from %v to %v", s.Low, s.High)}
	case reflect.Bool:
		options = []string{"true", "false"}
	default:
		if options = s.Choices; options == nil {
			return "text"
		}
	}
	return orList(slices.Concat(options, s.Words))
}

func orList(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " or " + items[last]
	}
	return strings.Join(items, "")
}

// Check returns an error unless text is a value of the setting.
func (s Setting) Check(text string) error { return s.set(new(Recipe), text) }

func (s Setting) set(r *Recipe, text string) error {
	field, ok := reflect.ValueOf(r).Elem().FieldByIndex(s.index), true
	switch s.Kind {
	case reflect.String:
		ok = s.Choices == nil || slices.Contains(s.Choices, text)
		field.SetString(text)
	case reflect.Bool:
		b, err := strconv.ParseBool(text)
		ok = err == nil
		field.SetBool(b)
	default:
		x := wordValues[text]
		if !slices.Contains(s.Words, text) {
			var err error
			x, err = strconv.ParseFloat(text, 64)
			ok = err == nil && x >= s.Low && x <= s.High && (s.Kind == reflect.Float64 || x == math.Trunc(x))
		}
		field.Set(reflect.ValueOf(x).Convert(field.Type()))
	}
	if !ok {
		return settingErrorf("--%s is %q, but must be %s", s.Name, text, s.Allowed())
	}
	return nil
}

// Text returns the setting's value in a recipe, spelt as on the command line.
func (s Setting) Text(r Recipe) string { return fmt.Sprint(s.value(r)) }

func (s Setting) value(r Recipe) any {
	field := reflect.ValueOf(r).FieldByIndex(s.index)
	for _, word := range s.Words {
		if field.Convert(reflect.TypeFor[float64]()).Float() == wordValues[word] {
			return word
		}
	}
	return field.Interface()
}
