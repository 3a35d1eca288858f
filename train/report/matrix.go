package report

import (
	"strconv"

	"github.com/dendra/dendra/train/metrics"
)

// Matrix draws a confusion matrix. A cell's shade is its share of its row.
type Matrix struct {
	Title, Caption string
	Confusion      *metrics.Confusion
}

func (m Matrix) render() (string, any, error) {
	var c canvas
	n := float64(max(len(m.Confusion.Classes), 1))
	var names []string
	for _, name := range m.Confusion.Classes {
		names = append(names, label(name, 16))
	}
	left := widest(names) + 38
	across, down := min(190, (width-left)/n), min(110, max(18, 300/n))
	bottom := n * down
	for t, class := range m.Confusion.PerClass()[:len(names)] {
		y := float64(t) * down
		c.text(left-8, y+down/2, "end", ink, names[t])
		for p, count := range m.Confusion.Counts[t] {
			x, share, text := left+float64(p)*across, float64(count)/float64(max(class.Rows, 1)), strconv.Itoa(count)
			c.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="2" fill="%s" opacity="%.2f"/>`,
				x+1, y+1, across-2, down-2, color(pick(count == 0, 6, pick(p == t, 0, 1))), 0.06+0.94*share)
			if count > 0 && textWidth(text) < across {
				c.text(x+across/2, y+down/2, "middle", pick(share > 0.6, "#fff", ink), text)
			}
		}
	}
	// Names that do not fit under their columns are slanted.
	below := 28.0
	for p, name := range names {
		x := left + (float64(p)+0.5)*across
		if widest(names) < across {
			c.text(x, bottom+14, "middle", ink, name)
			continue
		}
		c.add(`<g transform="rotate(-45 %.1f %.1f)">`, x, bottom+10)
		c.text(x, bottom+10, "end", ink, name)
		c.add(`</g>`)
		below = 20 + 0.8*widest(names)
	}
	c.textUpwards(10, bottom/2, "true class")
	c.text(left+n*across/2, bottom+below+10, "middle", ink, "predicted class")
	return c.figure(m.Title, m.Caption, bottom+below+22)
}
