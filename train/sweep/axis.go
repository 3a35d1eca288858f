package sweep

import (
	"encoding/csv"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/train"
)

// MaxValues is the most values that one axis may list.
const MaxValues = 10_000

// Axis is a setting that differs between trials: a list of values, or else a range.
type Axis struct {
	Name string `json:"name"`
	// Values are spelt as on the command line.
	Values []string `json:"values,omitempty"`
	// Low and High are the ends of a range. Both can be drawn.
	Low  float64 `json:"low,omitempty"`
	High float64 `json:"high,omitempty"`
	// Log makes every ratio equally likely, and not every difference.
	Log   bool `json:"log,omitempty"`
	Whole bool `json:"whole,omitempty"`
}

func mistakef(format string, args ...any) error {
	return &train.SettingError{Message: fmt.Sprintf(format, args...)}
}

// ParseAxis reads the values of a setting: a list A,B,C, in which a value with a comma is in double
// quotes, or a range LO..HI. A range may be followed by :log, and by :step=S or :points=N, which
// make it a list.
func ParseAxis(name, text string) (Axis, error) {
	s, err := train.Lookup(name)
	if err != nil {
		return Axis{}, err
	}
	a := Axis{Name: name}
	switch {
	case strings.TrimSpace(text) == "":
		err = fmt.Errorf("it has no values; write %s=A,B or %[1]s=LO..HI", name)
	case strings.Contains(text, "..") && numeric(s):
		err = a.parseRange(s, text)
	case strings.Contains(text, "..") && (s.Choices != nil || s.Kind == reflect.Bool):
		err = fmt.Errorf("%s has no range; list some of %s with commas", name, s.Allowed())
	default:
		err = a.parseList(s, text)
	}
	if err != nil {
		return Axis{}, mistakef("%s=%s: %v", name, text, err)
	}
	return a, nil
}

func numeric(s train.Setting) bool { return s.Kind == reflect.Int || s.Kind == reflect.Float64 }

// canonical checks a value, and spells it in the one way that recipes do.
func canonical(s train.Setting, text string) (string, error) {
	if err := s.Check(text); err != nil {
		return "", err
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil && numeric(s) {
		return spell(x, s.Kind == reflect.Int), nil
	}
	if b, err := strconv.ParseBool(text); err == nil && s.Kind == reflect.Bool {
		return strconv.FormatBool(b), nil
	}
	return text, nil
}

func spell(x float64, whole bool) string {
	if whole {
		return strconv.FormatInt(int64(x), 10)
	}
	return fmt.Sprint(x)
}

func (a *Axis) parseList(s train.Setting, text string) error {
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace = true
	lines, err := reader.ReadAll()
	if err != nil {
		return err
	}
	items := slices.Concat(lines...)
	if len(items) > MaxValues {
		return fmt.Errorf("a list may have %d values", MaxValues)
	}
	for _, item := range items {
		value, err := canonical(s, strings.TrimSpace(item))
		if nearest := train.Nearest(item, slices.Concat(s.Choices, s.Words)); err != nil && nearest != "" {
			return fmt.Errorf("%w; did you mean %s?", err, nearest)
		} else if err != nil && numeric(s) && strings.ContainsAny(strings.TrimPrefix(item, "-"), "-:") {
			return fmt.Errorf("%w; a range is written LO..HI", err)
		} else if err != nil {
			return err
		}
		if slices.Contains(a.Values, value) {
			return fmt.Errorf("%s is there twice", value)
		}
		a.Values = append(a.Values, value)
	}
	return nil
}

func (a *Axis) parseRange(s train.Setting, text string) error {
	parts := strings.Split(strings.ReplaceAll(text, " ", ""), ":")
	low, high, ok := strings.Cut(parts[0], "..")
	var lowErr, highErr error
	a.Low, lowErr = strconv.ParseFloat(low, 64)
	a.High, highErr = strconv.ParseFloat(high, 64)
	if a.Whole = s.Kind == reflect.Int; !ok || lowErr != nil || highErr != nil || strings.Contains(text, "...") {
		return fmt.Errorf("a range is two numbers, as in %s=LO..HI or %[1]s=LO..HI:log", a.Name)
	}
	for _, end := range []string{low, high} {
		if err := s.Check(end); err != nil {
			return err
		}
	}
	if a.Low > a.High {
		return fmt.Errorf("the range is empty; did you mean %s..%s?", high, low)
	}
	var step, points float64
	for _, option := range parts[1:] {
		key, value, _ := strings.Cut(option, "=")
		x, _ := strconv.ParseFloat(value, 64)
		switch {
		case option == "log":
			a.Log = true
		case key == "step" && x > 0 && !math.IsInf(x, 0) && points == 0 && (!a.Whole || x == math.Trunc(x)):
			step = x
		case key == "points" && x >= 2 && x == math.Trunc(x) && step == 0:
			points = x
		default:
			return fmt.Errorf("%q cannot follow this range; write :log, and one of :step=S and :points=N", ":"+option)
		}
	}
	switch {
	case a.Log && a.Low <= 0:
		return fmt.Errorf("a log range must start above 0; try %s..%s:log", spell(max(a.High/1000, a.unit()), a.Whole), high)
	case a.Log && step != 0:
		return fmt.Errorf("a log range has no even step; write %s:log:points=N", parts[0])
	case a.Low == a.High:
		return a.list(1, func(int) float64 { return a.Low })
	case step != 0:
		return a.listSteps(step)
	case points != 0:
		return a.list(points, func(i int) float64 { return a.between(float64(i)/(points-1), a.High) })
	}
	return nil
}

// unit is the distance between neighbouring values of a range.
func (a Axis) unit() float64 {
	if a.Whole {
		return 1
	}
	return 0
}

func (a *Axis) listSteps(step float64) error {
	return a.list(math.Floor((a.High-a.Low)/step+1e-9)+1, func(i int) float64 { return a.Low + float64(float64(i)*step) })
}

// list turns a range into a list.
func (a *Axis) list(count float64, at func(i int) float64) error {
	if count > MaxValues {
		return fmt.Errorf("that is %.0f values, and a list may have %d; add :points=N", count, MaxValues)
	}
	values := make([]string, int(count))
	for i := range values {
		values[i] = a.round(at(i))
	}
	*a = Axis{Name: a.Name, Values: slices.Compact(values)}
	return nil
}

// between returns the number that is a share of the way from Low to end.
func (a Axis) between(share, end float64) float64 {
	if a.Log {
		return a.Low * math.Pow(end/a.Low, share)
	}
	return a.Low + float64(share*(end-a.Low)) // the conversion keeps it from being fused
}

// round spells a number of the range with six digits, or more if the range is narrow. That is short
// enough to type, and hides the last bits, in which the logarithms of different processors differ.
func (a Axis) round(x float64) string {
	if a.Whole {
		return spell(math.Round(x), true)
	}
	digits := 6
	for width := 10 * (a.High - a.Low); width < a.High && digits < 17; width *= 10 {
		digits++
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return spell(min(max(x, a.Low), a.High), false)
}

// at returns the value that is a share of the way along the axis, from 0 to just under 1.
func (a Axis) at(share float64) string {
	if a.Values != nil {
		return a.Values[min(int(share*float64(len(a.Values))), len(a.Values)-1)]
	}
	x := a.between(share, a.High+a.unit())
	if a.Whole {
		x = min(math.Floor(x), a.High)
	}
	return a.round(x)
}

// Bins cuts a range into at most n parts that are about equally likely, and returns where each starts.
func (a Axis) Bins(n int) (starts []float64) {
	for i := range n {
		x := a.between(float64(i)/float64(n), a.High+a.unit())
		start, _ := strconv.ParseFloat(a.round(min(x, a.High)), 64)
		starts = append(starts, start)
	}
	return slices.Compact(starts)
}

// String spells the axis as --vary takes it.
func (a Axis) String() string {
	if a.Values != nil {
		return a.Name + "=" + List(a.Values)
	}
	text := a.Name + "=" + spell(a.Low, a.Whole) + ".." + spell(a.High, a.Whole)
	if a.Log {
		text += ":log"
	}
	return text
}

// List spells values as [ParseAxis] reads them.
func List(values []string) string {
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll([][]string{values})
	return strings.TrimSuffix(text.String(), "\n")
}
