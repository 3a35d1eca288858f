package report

import (
	"encoding/xml"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/train/metrics"
)

func everyBlock(text string, values []float64) Page {
	axis := Axis{Title: text}
	return Page{Title: text, Subtitle: text, Facts: []Fact{{text, text, text}}, Notes: []string{text}, Sections: []Section{{text, text, []Block{
		Chart{text, text, axis, Axis{Log: true}, []Series{{Name: text, X: values, Y: values, Low: values, High: values}, {X: values, Y: values, Style: Steps}}},
		Chart{text, text, Axis{Categories: []string{text}}, Axis{Percent: true}, []Series{{Name: text, X: make([]float64, len(values)), Y: values, Style: Points}}},
		Boxes{text, text, axis, []Box{{Name: text, Values: values}}, []Mark{{text, 0.5}}},
		Intervals{text, text, axis, []Interval{{Name: text, Value: 1, High: 2}}, nil},
		Matrix{text, text, metrics.New([]string{text, "b"}, []int32{0, 1}, []int32{1, 1})},
		Table{Title: text, Caption: text, Header: []string{text}, Rows: [][]string{{text}}},
		Code{text, text},
	}}}}
}

// checkPage returns the page, having checked that its drawings are XML and that it loads nothing.
func checkPage(t rapid.TB, p Page) string {
	var out strings.Builder
	if err := p.Write(&out); err != nil {
		t.Fatal(err)
	}
	page := out.String()
	for _, svg := range regexp.MustCompile(`(?s)<svg.*?</svg>`).FindAllString(page, -1) {
		if bad := regexp.MustCompile(`NaN|Inf\b|%!`).FindString(svg); bad != "" {
			t.Fatalf("%s in %s", bad, svg)
		}
		for d := xml.NewDecoder(strings.NewReader(svg)); ; {
			if _, err := d.Token(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%v in %s", err, svg)
			}
		}
	}
	if bad := regexp.MustCompile(`<script|<img|<link|url\(|href="[^d]`).FindString(page); bad != "" {
		t.Fatalf("the page holds %s", bad)
	}
	return page
}

func TestTextStaysText(t *testing.T) {
	page := checkPage(t, everyBlock("=\"><script>&\x01\xff</svg>", []float64{1, 2}))
	if !strings.Contains(page, "<td>&#39;=&#34;&gt;&lt;script&gt;") {
		t.Error("a formula in a cell is not made text")
	}
}

func TestAnyValuesCanBeDrawn(t *testing.T) {
	value := rapid.OneOf(rapid.Float64Range(-1e12, 1e12), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(1)}))
	rapid.Check(t, func(t *rapid.T) { checkPage(t, everyBlock("x", rapid.SliceOfN(value, 0, 5).Draw(t, "values"))) })
}

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		axis      Axis
		low, high float64
		want      string
	}{
		{Axis{Percent: true}, 0.83, 1, "85% 90% 95% 100%"},
		{Axis{}, 200, 20000, "0 5k 10k 15k 20k"},
		{Axis{}, 2, 4, "2 3 4"},
		{Axis{}, -0.3, 0.1, "−0.3 −0.2 −0.1 0 0.1"},
		{Axis{Log: true}, 0.02, 0.3, "0.02 0.05 0.1 0.2"},
	} {
		if got := newScale(c.axis, []float64{c.low, c.high}).labels; !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%v to %v: got %q", c.low, c.high, got)
		}
	}
}

func TestQuartilesAreNumPys(t *testing.T) {
	values := []float64{1, 2, 4, 8}
	if got := []float64{quantile(values, 0.25), quantile(values, 0.5), quantile(values, 0.75)}; !slices.Equal(got, []float64{1.75, 3, 5}) {
		t.Errorf("got %v", got)
	}
}
