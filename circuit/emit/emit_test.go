package emit_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/circuit/circuittest"
	"github.com/dendra/dendra/circuit/emit"
	"github.com/dendra/dendra/kernels"
)

// awkward returns a random circuit, calibrated for every other seed, and some rows.
func awkward(seed uint64) (*circuit.Circuit, [][]float32) {
	c := circuittest.Awkward(seed)
	if seed%3 != 0 {
		c.Simplify()
	}
	columns := circuittest.AwkwardRows(seed, c, 100)
	if seed%2 == 0 {
		c.Calibrate(kernels.Auto, columns, make([]int32, 100))
	}
	return c, columns
}

func TestExportsRepeatExactly(t *testing.T) {
	for seed := range uint64(20) {
		var exports [2]*emit.Export
		for i := range exports {
			c, _ := awkward(seed)
			q, err := c.Choose(circuit.Choice{})
			if err == nil {
				exports[i], err = emit.New(q, emit.Options{Targets: emit.Targets(), Pipeline: seed%2 == 0})
			}
			if err != nil {
				t.Fatal(seed, err)
			}
		}
		if !reflect.DeepEqual(exports[0], exports[1]) {
			t.Errorf("seed %d: two exports differ", seed)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	broken := regexp.MustCompile(`NaN|Inf|%!`)
	for seed := range uint64(400) {
		c, columns := awkward(seed)
		var text, drawing bytes.Buffer
		if err := errors.Join(emit.Rules(&text, c, int(seed%3)), emit.Explain(&text, c, circuittest.Row(columns, 0)), emit.SVG(&drawing, c)); err != nil {
			t.Fatal(seed, err)
		}
		if strings.ContainsFunc(text.String(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.Contains(text.String(), "%!") {
			t.Fatalf("seed %d: the rules are not plain text:\n%q", seed, &text)
		}
		if found := broken.Find(drawing.Bytes()); found != nil {
			t.Fatalf("seed %d: the drawing holds %s", seed, found)
		}
		for decoder := xml.NewDecoder(&drawing); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			}
			if start, ok := token.(xml.StartElement); err != nil || ok && !strings.Contains(" svg title rect text tspan path circle ", " "+start.Name.Local+" ") {
				t.Fatal(seed, err, token)
			}
		}
	}
}

func TestPortsAreLegalAndDistinct(t *testing.T) {
	c := new(circuit.Circuit)
	for _, name := range []string{"a b", "a_b_2", "A-B", "_a__b_", "数", "4", "module"} {
		c.Inputs = append(c.Inputs, circuit.Input{})
		c.Inputs[len(c.Inputs)-1].Name = name
	}
	if got := strings.Join(emit.Ports(c), " "); got != "x_a_b x_a_b_2 x_a_b_2_2 x_a_b_3 x_4 x_4_5 x_module" {
		t.Error(got)
	}
}
