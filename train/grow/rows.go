package grow

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

// A glimpse is about searchRows of a dendrite's rows, but at least one in mostThinning.
const searchRows, mostThinning = 1500, 16

// shardRows is the number of rows that one worker takes at a time. Sums are added up shard by shard,
// so they do not depend on the number of workers.
const shardRows = 4096

// dealRun is the number of neighbouring rows that are dealt together, which spares cache misses.
const dealRun = 32

// A deal splits the training rows into parts of bounded size. A class that is too rare to fill its
// share of every part is in several.
type deal struct {
	parts int
	// members lists each class's rows of the table, and share how many of them a part takes.
	members [][]int32
	share   []int
}

// deal splits the training rows into parts of about the given size, or less.
func (j *job) deal(size int) deal {
	d := deal{parts: (j.data.Len() + size - 1) / size, members: j.members}
	for _, members := range j.members {
		d.share = append(d.share, max((len(members)+d.parts-1)/d.parts, min(len(members), size/4/len(j.members))))
	}
	return d
}

// part returns the rows of one part in the table's order, and for each class the number of training
// rows that one of them stands for.
func (d deal) part(part int) (rows []int32, worth []float64) {
	for class, members := range d.members {
		n, share := int64(len(members)), int64(d.share[class])
		// The part takes a run of rows from each of the class's stretches, and the next part the next run.
		for i := int64(0); i < share; i += dealRun {
			run := min(dealRun, share-i)
			stretch := members[i*n/share : (i+run)*n/share]
			first := int64(kernels.Key(0, int(i))>>33) + int64(part)*run
			for k := range run {
				rows = append(rows, stretch[(first+k)%int64(len(stretch))])
			}
		}
		worth = append(worth, float64(n)/float64(share))
	}
	slices.Sort(rows)
	return rows, worth
}

// rows holds binned rows: a sample of the table, or rows made up from one.
type rows struct {
	*job
	count  int
	shards []*shard
	// source is the row of the table that each row is, or was made from.
	source []int32
	// class and weight describe each row's source. The weights average 1.
	class  []int32
	weight []float32
}

// A shard is a run of rows, and its workspace.
type shard struct {
	start, count int
	// bins and planes hold each feature as bytes and as bit planes.
	bins   [][]uint8
	planes [][]uint32
	all    []uint32
	// If fresh is set, mask and selection hold one in every so many rows that meet the literals in held.
	mask           []uint32
	selection      kernels.Selection
	held           []literal
	glimpse, every int
	fresh          bool
	// sums is this shard's part of a sum over the rows.
	sums []float32
}

func (j *job) newRows(count int) *rows {
	r := &rows{job: j, count: count, class: make([]int32, count), weight: make([]float32, count)}
	for start := 0; start < count; start += shardRows {
		s := &shard{start: start, count: min(shardRows, count-start), sums: make([]float32, tensor.Pad(2*j.classes+1))}
		padded, depth := tensor.RoundUp(s.count, kernels.MaskRows), 0
		for i := range j.features {
			depth += j.features[i].bits()
		}
		words := padded / 32
		bytes, planes := make([]uint8, padded*len(j.features)), tensor.Aligned[uint32](words*depth)
		for i := range j.features {
			size := words * j.features[i].bits()
			s.bins, s.planes = append(s.bins, bytes[:padded]), append(s.planes, planes[:size])
			bytes, planes = bytes[padded:], planes[size:]
		}
		s.all, s.mask = make([]uint32, words), tensor.Aligned[uint32](words)
		for row := range s.count {
			s.all[row/32] |= 1 << (row % 32)
		}
		r.shards = append(r.shards, s)
	}
	return r
}

// read fills the rows with a part of the table. Within a shard they are put in order of class: a
// dendrite tends to fire on one class, and kernels skip the vectors that it misses.
func (r *rows) read(source []int32, worth []float64) {
	r.source = source
	labels, total := r.data.Table.Label.Index, 0.0
	for _, row := range source {
		total += worth[r.classOf[labels[row]]] * r.classWeights[r.classOf[labels[row]]]
	}
	r.Team.Do(len(r.shards), func(_, i int) {
		s := r.shards[i]
		keys := make([]int64, s.count)
		for i := range keys {
			keys[i] = int64(r.classOf[labels[source[s.start+i]]])<<32 | int64(source[s.start+i])
		}
		slices.Sort(keys)
		for i, key := range keys {
			class, row := key>>32, s.start+i
			source[row], r.class[row] = int32(key), int32(class)
			r.weight[row] = float32(worth[class] * r.classWeights[class] * float64(r.count) / total)
		}
	})
	r.fill(func(feature int, s *shard) {
		f := &r.features[feature]
		f.bin(s.bins[feature], r.data.Table.Columns[f.column].Values, source[s.start:][:s.count])
	})
}

// fill has write set the bytes of each feature in each shard, and derives the planes.
func (r *rows) fill(write func(feature int, s *shard)) {
	r.Team.Do(len(r.features)*len(r.shards), func(_, task int) {
		feature, s := task/len(r.shards), r.shards[task%len(r.shards)]
		write(feature, s)
		bins, planes, depth := s.bins[feature], s.planes[feature], r.features[feature].bits()
		for word := range len(bins) / 32 {
			b := bins[32*word:][:32]
			x0, x1 := binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:])
			x2, x3 := binary.LittleEndian.Uint64(b[16:]), binary.LittleEndian.Uint64(b[24:])
			at := word/tensor.Lanes*depth*tensor.Lanes + word%tensor.Lanes
			for bit := range depth {
				planes[at+bit*tensor.Lanes] = lowBits(x0) | lowBits(x1)<<8 | lowBits(x2)<<16 | lowBits(x3)<<24
				x0, x1, x2, x3 = x0>>1, x1>>1, x2>>1, x3>>1
			}
		}
	})
	for _, s := range r.shards {
		s.fresh = false
	}
}

// lowBits gathers the lowest bit of each of eight bytes.
func lowBits(x uint64) uint32 { return uint32(x & 0x0101010101010101 * 0x0102040810204080 >> 56) }

// bin returns a row's bin of a feature.
func (r *rows) bin(feature, row int) uint8 {
	return r.shards[row/shardRows].bins[feature][row%shardRows]
}

// narrow sets a shard's mask to the rows that meet the literals.
func (r *rows) narrow(s *shard, literals []literal) {
	copy(s.mask, s.all)
	for _, l := range literals {
		r.Kernels.Narrow(s.mask, s.planes[l.feature], l.bin, r.features[l.feature].categorical(), l.not)
	}
	s.fresh = false
}

// choose returns the selection of a shard's rows that meet the literals. Unless glimpse is 0, it
// thins out a large selection, and different glimpses keep different rows.
func (r *rows) choose(s *shard, literals []literal, glimpse int) *kernels.Selection {
	if s.fresh && slices.Equal(s.held, literals) && (glimpse == s.glimpse || glimpse == 0 && s.every == 1) {
		return &s.selection
	}
	r.narrow(s, literals)
	s.held, s.glimpse, s.every, s.fresh = append(s.held[:0], literals...), glimpse, 1, true
	if glimpse != 0 {
		s.every = min(1+s.covered()*r.count/s.count/searchRows, mostThinning)
	}
	if s.every > 1 {
		next := (glimpse + s.start/shardRows) % s.every
		for word := range s.mask {
			if word == next {
				next += s.every
			} else {
				s.mask[word] = 0
			}
		}
	}
	s.selection.Set(s.mask)
	return &s.selection
}

// covered counts the rows in the shard's mask.
func (s *shard) covered() (n int) {
	for _, word := range s.mask {
		n += bits.OnesCount32(word)
	}
	return n
}

// list appends the numbers, within the shard, of the rows in its mask.
func (s *shard) list(out []uint16) []uint16 {
	for i := 0; i+1 < len(s.mask); i += 2 {
		for word := uint64(s.mask[i]) | uint64(s.mask[i+1])<<32; word != 0; word &= word - 1 {
			out = append(out, uint16(32*i+bits.TrailingZeros64(word)))
		}
	}
	return out
}
