package main

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/dendra/dendra/tensor/table"
)

// shape describes a made-up table.
type shape struct {
	rows, columns, classes int
	categorical            bool
}

func (s shape) String() string {
	name := fmt.Sprintf("%d × %d", s.rows, s.columns)
	if s.categorical {
		name += ", categorical"
	}
	if s.classes > 2 {
		name += fmt.Sprintf(", %d classes", s.classes)
	}
	return name
}

// table scatters each class round a centre of its own in the first few columns. The rest are noise.
func (s shape) table() (*table.Table, error) {
	const informative, levels = 8, 8
	r := rand.New(rand.NewPCG(1, 2))
	classes := make([]string, s.rows)
	for i := range classes {
		classes[i] = "c" + strconv.Itoa(r.IntN(s.classes))
	}
	label := table.NewLabels("class", classes)
	columns := make([]table.Column, s.columns)
	for j := range columns {
		c, centres := &columns[j], make([]float64, s.classes)
		for k := 0; k < s.classes && j < informative; k++ {
			centres[k] = r.NormFloat64()
		}
		c.Name, c.Values = "x"+strconv.Itoa(j+1), make([]float32, s.rows)
		for i, class := range label.Index {
			x := centres[class] + r.NormFloat64()
			if s.categorical {
				x = min(max(math.Floor(x+levels/2), 0), levels-1)
			}
			c.Values[i] = float32(math.Round(x*1000) / 1000)
		}
		for k := 0; k < levels && s.categorical; k++ {
			c.Categories = append(c.Categories, string(rune('a'+k)))
		}
	}
	return table.New(label, columns...)
}

func writeCSV(path string, t *table.Table) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	w := bufio.NewWriter(f)
	for _, c := range t.Columns {
		fmt.Fprint(w, c.Name, ",")
	}
	fmt.Fprintln(w, t.Label.Name)
	for i, class := range t.Label.Index {
		line := w.AvailableBuffer()
		for _, c := range t.Columns {
			if c.Categories != nil {
				line = append(line, c.Categories[int(c.Values[i])]...)
			} else {
				line = strconv.AppendFloat(line, float64(c.Values[i]), 'f', -1, 32)
			}
			line = append(line, ',')
		}
		_, _ = w.Write(append(append(line, t.Label.Names[class]...), '\n')) // Flush reports a failure
	}
	return w.Flush()
}
