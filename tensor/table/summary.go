package table

// Summary describes the values of a column.
type Summary struct {
	// Missing counts the rows without a value.
	Missing int
	// Min, Median and Max describe a numeric column's other rows.
	Min, Median, Max float32
	// Counts holds the number of rows in each category.
	Counts []int
}

// Summary describes a valid column.
func (c *Column) Summary() Summary {
	s := Summary{Median: c.Field(nil).Fill, Counts: make([]int, len(c.Categories))}
	s.Min, s.Max = s.Median, s.Median
	for _, x := range c.Values {
		switch {
		case x != x:
			s.Missing++
		case c.Categories != nil:
			s.Counts[int(x)]++
		case x < s.Min:
			s.Min = x
		case x > s.Max:
			s.Max = x
		}
	}
	return s
}

// Counts returns the number of rows that have each name.
func (l *Labels) Counts() []int {
	counts := make([]int, len(l.Names))
	for _, k := range l.Index {
		counts[k]++
	}
	return counts
}
