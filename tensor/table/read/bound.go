package read

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dendra/dendra/tensor/table"
)

// binding ties a file's column to a field of a model.
type binding struct {
	*column
	field      table.Field
	categories matcher
	// unseen counts the rows with a category that the field lacks, and example is the first of those.
	unseen  int
	example string
}

// bind finds the model's columns, and has them read with the model's types.
func (f *file) bind() (bound []*binding, err error) {
	fields := slices.Concat(f.schema.Fields, f.schema.Optional)
	var missing []string
	uses := map[string]int{}
	for _, c := range f.columns {
		uses[c.name]++
	}
	for i, j := range f.finder().FindAll(table.Names(fields)) {
		if j < 0 {
			if i < len(f.schema.Fields) {
				missing = append(missing, fields[i].Name)
			}
			continue
		}
		b := &binding{column: f.columns[j], field: fields[i]}
		switch {
		case uses[b.name] > 1:
			return nil, fmt.Errorf("the model needs the column %s, and %d have that name", b.column, uses[b.name])
		case b.declared == declaredNested:
			return nil, fmt.Errorf("the model needs the column %s, which holds lists or records", b.column)
		case b.mode != skip:
			continue
		case len(b.field.Categories) > 0:
			b.mode, b.categories = asWords, newMatcher(b.field.Categories)
		default:
			b.mode = asNumbers
		}
		bound = append(bound, b)
	}
	if missing != nil {
		return nil, &table.MissingError{Names: missing}
	}
	return bound, nil
}

// resolve replaces the words in a block by what they mean to the model.
func (f *file) resolve(b *block, bound []*binding) (err error) {
	wrong := b.rows()
	for _, c := range bound {
		p := &b.parts[c.position-1]
		to, unseen := make([]float32, len(p.words)), make([]bool, len(p.words))
		for k, text := range p.words {
			to[k] = table.Missing()
			if at, ok := c.categories.find(text); ok {
				to[k] = float32(at)
			} else if unseen[k] = f.options.absenceOf(text) == present; unseen[k] && c.mode == asWords {
				c.example = cmp.Or(c.example, text)
			} else if unseen[k] && p.first[k] < wrong {
				wrong = p.first[k]
				err = f.errNotNumber(c.column, text, b.line(wrong), "; correct it, or give "+missingFlag(text))
			}
		}
		values := p.values[:b.rows()]
		if slices.Contains(unseen, true) {
			for _, x := range values {
				if k := wordIndex(x); k >= 0 && unseen[k] {
					c.unseen++
				}
			}
		}
		translate(values, to)
	}
	return err
}

func (f *file) noteBound(bound []*binding) {
	for _, c := range bound {
		if c.mode == asNumbers {
			f.noteBorrowed(c.column)
		} else if c.unseen > 0 {
			f.notef("warning: column %s has an unseen category in %s, such as %s; it counts as missing, and matches no category",
				c.column, count(c.unseen, "row"), table.Quote(c.example))
		}
	}
}

// tableOf gathers the model's columns.
func tableOf(rows int, bound []*binding, values func(*column) []float32) *table.Table {
	t := &table.Table{Rows: rows, Columns: make([]table.Column, len(bound))}
	for i, c := range bound {
		t.Columns[i] = table.Column{Name: c.field.Name, Categories: c.field.Categories, Values: values(c.column)}
	}
	return t
}

func (f *file) stream(use func(Batch) error) error {
	bound, err := f.bind()
	if err != nil {
		return err
	}
	carried, err := f.choose("carry", f.options.Carry...)
	if err != nil {
		return err
	}
	batch := Batch{Carried: make([]Text, len(carried))}
	for i, c := range carried {
		if c.declared == declaredNested {
			return fmt.Errorf("--carry: column %s holds lists or records", c)
		}
		c.carry, batch.Carried[i].Name = true, c.name
	}
	bare := 0
	err = f.each(func(b *block) error {
		if err := f.resolve(b, bound); err != nil {
			return err
		} else if bare += b.bare; b.rows() == 0 {
			return nil
		}
		batch.Table = tableOf(b.rows(), bound, func(c *column) []float32 { return b.parts[c.position-1].values[:b.rows()] })
		for i, c := range carried {
			p := &b.parts[c.position-1]
			text, start, cells := string(p.carried), 0, batch.Carried[i].Cells[:0]
			for _, end := range p.ends {
				cells, start = append(cells, text[start:end]), end
			}
			batch.Carried[i].Cells = cells
		}
		return use(batch)
	})
	if err == nil && batch.Table == nil {
		batch.Table = tableOf(0, bound, (*column).values)
		err = use(batch)
	}
	f.noteBound(bound)
	if d, ok := f.source.(*delimited); ok && bare > 0 && d.keepBare {
		f.notef("%s with only empty cells got an answer, as rows of missing values", count(bare, "row"))
	} else if bare > 0 {
		f.notef("skipped %s with only empty cells", count(bare, "row"))
	}
	return err
}

func (f *file) readForModel() (*table.Table, error) {
	bound, err := f.bind()
	if err != nil {
		return nil, err
	}
	if err := f.bindLabel(); err != nil {
		return nil, err
	}
	err = f.gather(func(b *block) error {
		if c := f.label; c != nil {
			if c.learn(b, &b.parts[c.position-1]); len(c.words) > MaxClasses+labelSlack {
				return fmt.Errorf("the label column %s has more than the limit of %d classes", c, MaxClasses)
			}
		}
		return f.resolve(b, bound)
	})
	if err != nil {
		return nil, err
	} else if f.report.Rows == 0 {
		return nil, errNoRows
	}
	f.noteBound(bound)
	label := f.knownLabels()
	t := tableOf(f.report.Rows, bound, (*column).values)
	t.Label, t.Source = label, f.names()
	return t, nil
}

// bindLabel finds the label: the one asked for, the model's, or the one that the format names.
func (f *file) bindLabel() error {
	chosen, err := f.choose("label", optional(f.options.Label)...)
	if err != nil {
		return err
	} else if len(chosen) > 0 {
		f.label = chosen[0]
	} else if j := f.finder().Find(f.schema.Label); j >= 0 {
		f.label = f.columns[j]
	}
	switch c := f.label; {
	case c == nil:
	case c.mode == skip && c.declared != declaredNested:
		c.mode = asWords
	case len(chosen) > 0:
		return fmt.Errorf("--label: column %s is an input of the model, or holds no classes", c)
	default:
		f.label = nil
	}
	return nil
}

// knownLabels spells the labels as the model does. It is nil if no row has one.
func (f *file) knownLabels() *table.Labels {
	c := f.label
	if c == nil {
		return nil
	}
	classes, missing := newMatcher(f.schema.Classes), make([]bool, len(c.words))
	for k, text := range c.words {
		if at, ok := classes.find(text); ok {
			c.words[k] = f.schema.Classes[at]
		} else {
			missing[k] = f.options.absenceOf(text) != present
		}
	}
	if !f.dropUnlabelled(missing) {
		return nil
	}
	label := c.labels()
	unknown := slices.DeleteFunc(slices.Clone(label.Names), func(name string) bool { return slices.Contains(f.schema.Classes, name) })
	if len(unknown) > 0 {
		f.notef("warning: the model has no class %s, so it cannot be right on those rows; it has %s", table.List(unknown, 5), table.List(f.schema.Classes, 5))
	}
	return label
}
