package circuit

import (
	"math/bits"
	"slices"

	"github.com/dendra/dendra/tensor"
)

// search finds out what quantising the inputs does to the training rows.
type search struct {
	exact, trial *front
	program      *program
	needs        []demand
	columns      [][]float32
	rows, terms  int
	// widths holds the trial's width for each numeric input, and 0 for a categorical one.
	widths []int
	// witnesses is a copy of the rows that the widths are fitted to.
	witnesses [][]float32
	held      int
	// before and after are a tile as the exact and the trial front see it.
	before, after *tile
}

func newSearch(f *front, columns [][]float32, rows int) *search {
	s := &search{
		exact: f, trial: f.clone(), program: newProgram(f.Circuit, (*builder).class), needs: f.demands(), columns: columns, rows: rows,
		widths: make([]int, len(f.Inputs)), witnesses: make([][]float32, len(f.Inputs)),
	}
	for _, sum := range f.Sums {
		s.terms += len(sum.Terms)
	}
	s.before, s.after = f.newTile(s.program.planes), f.newTile(s.program.planes)
	return s
}

// setWidth gives a front's input the format that fits it at a width. It reports whether that
// format reaches every threshold and sends a missing value the same way as the circuit does.
func (s *search) setWidth(f *front, input, width int) bool {
	d := s.needs[input]
	format := d.fit(width)
	missing, faithful := f.missing(input, d, format)
	f.quantise(input, format, missing)
	return faithful && d.coveredBy(format)
}

// classes runs the gates on a tile and returns the planes of the class index, appended to out.
func (s *search) classes(out []plane, t *tile) []plane {
	s.program.run(s.exact.set, t)
	for _, output := range s.program.outputs {
		out = append(out, *t.plane(int(output)))
	}
	return out
}

// changed runs the gates on a tile and returns those of its first n rows whose class is not as wanted.
func (s *search) changed(t *tile, want []plane, n int) (rows plane) {
	s.program.run(s.exact.set, t)
	for i, output := range s.program.outputs {
		rows.mark(&want[i], t.plane(int(output)))
	}
	if n < tileRows && rows != (plane{}) {
		for lane, word := range firstRows(n) {
			rows[lane] &= word
		}
	}
	return rows
}

// mark adds the rows on which a and b differ.
func (p *plane) mark(a, b *plane) {
	for lane := range p {
		p[lane] |= a[lane] ^ b[lane]
	}
}

func (s *search) witness(row int) {
	for i, column := range s.columns {
		s.witnesses[i] = append(s.witnesses[i], column[row])
	}
	s.held++
}

// narrowest returns the narrowest formats that it finds to change no row's class.
//
// It fits the widths to a few witness rows and then tries them on all the rows. Those that change
// become witnesses too, and it fits again. Widths only grow, so this ends, and since each fit is to
// the hardest rows so far it ends within a few passes.
func (s *search) narrowest() (formats []Format, changed int) {
	if s.rows <= 2*tileRows {
		s.witnesses, s.held = s.columns, s.rows
	}
	for i := 0; s.held < min(s.rows, tileRows); i++ {
		s.witness(spread(i, tileRows, s.rows))
	}
	for start := 0; ; {
		if grew, clean := s.fitWidths(); clean && s.held == s.rows && s.rows <= 2*tileRows {
			break
		} else if !grew || s.rows <= 2*tileRows {
			changed, _ = s.scan(0, 0)
			break
		}
		var found int
		if found, start = s.scan(start, tileRows/2); found == 0 {
			break
		}
	}
	formats = slices.Clone(s.trial.formats)
	for i, in := range s.exact.Inputs {
		if in.Categorical() {
			formats[i] = in.categoryFormat()
		}
	}
	return formats, changed
}

// scan counts the rows that the trial changes, going once round the table from row start. If keep
// is not 0 they become witnesses, and it stops on finding that many, or some and then few more.
func (s *search) scan(start, keep int) (found, next int) {
	var want []plane
	for done := 0; done < s.rows; {
		end := min(start+tileRows, s.rows)
		s.exact.load(s.before, s.columns, start, end)
		s.trial.load(s.after, s.columns, start, end)
		want = s.classes(want[:0], s.before)
		for lane, word := range s.changed(s.after, want, end-start) {
			for found += bits.OnesCount32(word); word != 0 && keep > 0; word &= word - 1 {
				s.witness(start + bits.TrailingZeros32(word)*tensor.Lanes + lane)
			}
		}
		done, start = done+end-start, end%s.rows
		if keep > 0 && found > 0 && (found >= keep || done >= max(s.rows/8, 64*tileRows)) {
			break
		}
	}
	return found, start
}

// fitWidths starts from exact inputs and narrows one after another as far as the witnesses allow,
// but not below its last width. It reports whether any grew, and whether no witness changes.
func (s *search) fitWidths() (grew, clean bool) {
	type part struct {
		*tile
		start, end int
		want       []plane
	}
	var parts []part
	for start := 0; start < s.held; start += tileRows {
		p := part{s.exact.newTile(s.program.planes), start, min(start+tileRows, s.held), nil}
		s.exact.load(p.tile, s.witnesses, p.start, p.end)
		p.want = s.classes(nil, p.tile)
		parts = append(parts, p)
	}
	// passes brings the tiles up to date with an input, until one has a row that changes.
	passes := func(input int, thorough bool) bool {
		ok := true
		for _, p := range slices.Backward(parts) {
			s.trial.loadInput(p.tile, input, s.witnesses[input][p.start:p.end])
			if len(s.needs[input].codes) > 0 {
				s.trial.loadSums(p.tile)
			}
			if ok = ok && s.changed(p.tile, p.want, p.end-p.start) == (plane{}); !ok && !thorough {
				break
			}
		}
		return ok
	}
	// Each trial costs all the sums. Where that would take quadratic time, the codes keep their widths.
	costly := len(s.exact.Codes)*s.terms > 1<<17
	clean = true
	for i, d := range s.needs {
		if s.exact.Inputs[i].Categorical() {
			continue
		}
		if costly && len(d.thresholds) == 0 && d.exactWidth() < MaxBits {
			s.widths[i] = d.exactWidth()
			s.setWidth(s.trial, i, s.widths[i])
			continue
		}
		fits := func(width int) bool { return s.setWidth(s.trial, i, width) && passes(i, false) }
		width, ok := max(s.widths[i], 1), false
		if len(d.codes) > 0 && s.widths[i] == 0 {
			// The answer is near the codes' own width, so go down from there.
			for width = d.exactWidth(); width > 1 && fits(width-1); {
				width--
			}
		}
		for ; width <= MaxBits && !ok; width++ {
			ok = fits(width)
		}
		if width--; !ok {
			clean = passes(i, true)
		}
		grew, s.widths[i] = grew || width > s.widths[i], width
	}
	return grew, clean
}

// exactWidth returns the least width at which the codes lose nothing.
func (d demand) exactWidth() int {
	width := 1
	for f := d.fit(width); width < MaxBits && (f.Shift < d.finest || !d.coveredBy(f)); f = d.fit(width) {
		width++
	}
	return width
}

// surveyTiles limits the tiles on which every width is tried.
const surveyTiles = 64

// survey counts what each width does, on all the rows of a small table and some tiles of a large one.
func (s *search) survey(cal *Calibration) {
	tiles := (s.rows + tileRows - 1) / tileRows
	cal.Moved = make([][]int, len(s.needs))
	var fronts []*front
	var want []plane
	var numeric []int
	for i, in := range s.exact.Inputs {
		if cal.Moved[i] = []int{}; !in.Categorical() {
			numeric = append(numeric, i)
		}
	}
	for n := range min(tiles, surveyTiles) {
		start := spread(n, min(tiles, surveyTiles), tiles) * tileRows
		end := min(start+tileRows, s.rows)
		cal.Sampled += end - start
		s.exact.load(s.before, s.columns, start, end)
		s.exact.load(s.after, s.columns, start, end)
		want = s.classes(want[:0], s.before)
		// Once a width changes nothing on an input, no greater width does.
		open := slices.Clone(numeric)
		for width := 1; width <= MaxBits && len(open) > 0; width++ {
			if width > len(fronts) {
				fronts = append(fronts, s.exact.clone())
			}
			f := fronts[width-1]
			open = slices.DeleteFunc(open, func(i int) bool {
				if f.formats[i].Bits == 0 {
					s.setWidth(f, i, width)
				}
				f.loadInput(s.after, i, s.columns[i][start:end])
				moved := s.moved(i, end-start)
				cal.Moved[i] = addAt(cal.Moved[i], width-1, moved)
				return moved == 0 && s.needs[i].coveredBy(f.formats[i])
			})
			f.loadSums(s.after)
			rows := s.changed(s.after, want, end-start)
			cal.ByWidth = addAt(cal.ByWidth, width-1, rows.count(&rows))
		}
	}
}

// moved bounds the number of a tile's first n rows on which an input's comparators or codes differ
// between before and after.
func (s *search) moved(input, n int) int {
	for _, i := range s.needs[input].codes {
		if s.exact.wide != nil {
			for row := range n {
				if at := row*len(s.exact.Codes) + i; s.before.wideCodes[at] != s.after.wideCodes[at] {
					return n
				}
			}
		} else if s.exact.polynomials != nil && !slices.Equal(s.before.codes[i*tileRows:][:n], s.after.codes[i*tileRows:][:n]) {
			return n
		}
	}
	var rows plane
	for _, k := range s.needs[input].thresholds {
		rows.mark(s.before.plane(FirstComparator+k), s.after.plane(FirstComparator+k))
	}
	if n == tileRows {
		return rows.count(&rows)
	}
	all := firstRows(n)
	return rows.count(&all)
}

// addAt adds n to list[i], and lengthens the list only if n is not 0.
func addAt(list []int, i, n int) []int {
	if n != 0 {
		list = append(list, make([]int, max(0, i+1-len(list)))...)
		list[i] += n
	}
	return list
}
