package read

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"
)

// parquetSource reads the flat columns of a Parquet file.
type parquetSource struct {
	columns []parquetColumn
	groups  []parquet.RowGroup
	// left counts the rows of the open row group that are yet to be read.
	left    int64
	threads int
}

type parquetColumn struct {
	// leaf is the column's position among those that hold values.
	leaf int
	// number is nil unless the values are numbers. text spells a value as a CSV file would.
	number func(parquet.Value) float64
	text   func([]byte, parquet.Value) []byte
	reader parquet.ColumnChunkValueReader
}

func (f *file) openParquet(c *content) (err error) {
	defer guard("Parquet", &err)
	whole, err := c.random()
	if err != nil {
		return err
	}
	if err := checkFooter(whole); err != nil {
		return err
	}
	p, err := parquet.OpenFile(whole, whole.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return errDamaged("Parquet", err)
	}
	columns := p.Root().Columns()
	if len(columns) > MaxColumns {
		return errColumns
	} else if len(columns) == 0 {
		return errEmpty
	}
	var rows, size float64
	for _, group := range p.Metadata().RowGroups {
		rows += float64(max(group.NumRows, 0))
		for _, chunk := range group.Columns {
			size += float64(max(chunk.MetaData.TotalUncompressedSize, 0))
		}
	}
	if max(size, rows*float64(len(columns))) > float64(unpackedLimit(max(f.taken.n, f.input.known.Size()))) {
		return errUnpacked
	}
	s := &parquetSource{groups: p.RowGroups(), threads: f.options.threads()}
	leaves := slices.DeleteFunc(slices.Clone(p.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	for _, node := range columns {
		column, kind := parquetColumn{leaf: node.Index()}, declaredNested
		if node.Leaf() && !node.Repeated() {
			kind = column.convert(node.Type(), leaves[column.leaf].LogicalType.Value)
		}
		s.columns = append(s.columns, column)
		f.addColumn(string(trim([]byte(node.Name())))).declared = kind
	}
	f.source, f.release, f.place, f.rowsHint, f.report.Format = s, s.closeGroup, "row", int(min(rows, MaxRows)), "Parquet"
	return nil
}

// checkFooter makes sure that the file ends in a footer that fits it, before room is made for that.
func checkFooter(whole *io.SectionReader) error {
	var end [8]byte
	if _, err := whole.ReadAt(end[:], whole.Size()-8); err != nil || string(end[4:]) != "PAR1" ||
		int64(binary.LittleEndian.Uint32(end[:])) > whole.Size()-12 {
		return errDamaged("Parquet", "it has no footer")
	}
	return nil
}

// convert chooses how to read the values of a type. The library gives the older annotations as
// logical types, but drops Float16, so the one that is stored is needed too.
func (c *parquetColumn) convert(t parquet.Type, logical format.LogicalTypeValue) declared {
	if logical == nil && t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	whole := parquet.Value.Int64
	if t.Kind() == parquet.Int32 {
		whole = func(v parquet.Value) int64 { return int64(v.Int32()) }
	}
	date := func(at func(parquet.Value) time.Time) declared {
		c.text = func(out []byte, v parquet.Value) []byte { return append(out, timeText(at(v).UTC())...) }
		return declaredDate
	}
	since := func(unit time.Duration) func(parquet.Value) time.Time {
		each := int64(time.Second / unit)
		return func(v parquet.Value) time.Time { return time.Unix(whole(v)/each, whole(v)%each*int64(unit)) }
	}
	const day = 24 * 60 * 60
	switch logical := logical.(type) {
	case *format.DateType:
		return date(func(v parquet.Value) time.Time { return time.Unix(whole(v)*day, 0) })
	case *format.TimestampType:
		return date(since(logical.Unit.Value.Duration()))
	case *format.TimeType:
		at := since(logical.Unit.Value.Duration())
		c.text = func(out []byte, v parquet.Value) []byte { return at(v).UTC().AppendFormat(out, "15:04:05.999999999") }
		return declaredDate
	case *format.DecimalType:
		c.text = decimalText(int(min(max(logical.Scale, 0), 100)), whole)
		return declaredNumber
	case *format.Float16Type:
		return c.float(func(v parquet.Value) float64 { return half(binary.LittleEndian.Uint16(v.ByteArray())) }, 32)
	case *format.IntType:
		if !logical.IsSigned {
			mask := uint64(math.MaxUint64) >> (32 * bit(t.Kind() == parquet.Int32))
			c.number = func(v parquet.Value) float64 { return float64(uint64(whole(v)) & mask) }
			c.text = func(out []byte, v parquet.Value) []byte { return strconv.AppendUint(out, uint64(whole(v))&mask, 10) }
			return declaredNumber
		}
	}
	switch t.Kind() {
	case parquet.Int32, parquet.Int64:
		c.number = func(v parquet.Value) float64 { return float64(whole(v)) }
		c.text = func(out []byte, v parquet.Value) []byte { return strconv.AppendInt(out, whole(v), 10) }
		return declaredNumber
	case parquet.Float:
		return c.float(func(v parquet.Value) float64 { return float64(v.Float()) }, 32)
	case parquet.Double:
		return c.float(parquet.Value.Double, 64)
	case parquet.Int96: // the nanoseconds of a Julian day
		return date(func(v parquet.Value) time.Time {
			const unixEpoch = 2_440_588
			return time.Unix((int64(v.Int96()[2])-unixEpoch)*day, v.Int96().Int64())
		})
	case parquet.Boolean:
		c.text = func(out []byte, v parquet.Value) []byte { return strconv.AppendBool(out, v.Boolean()) }
	default:
		c.text = func(out []byte, v parquet.Value) []byte {
			if !utf8.Valid(v.ByteArray()) {
				return hex.AppendEncode(out, v.ByteArray())
			}
			return append(out, trim(v.ByteArray())...)
		}
	}
	return declaredText
}

func (c *parquetColumn) float(number func(parquet.Value) float64, bits int) declared {
	c.number = number
	c.text = func(out []byte, v parquet.Value) []byte {
		if x := number(v); x != x {
			return out
		} else if math.Abs(x) < 1e21 {
			return strconv.AppendFloat(out, x, 'f', -1, bits)
		}
		return strconv.AppendFloat(out, number(v), 'g', -1, bits)
	}
	return declaredNumber
}

// half decodes an IEEE 754 binary16.
func half(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// decimalText spells an integer, or a big-endian two's complement number, with some places.
func decimalText(places int, whole func(parquet.Value) int64) func([]byte, parquet.Value) []byte {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)
	return func(out []byte, v parquet.Value) []byte {
		n := new(big.Int)
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			n.SetInt64(whole(v))
		} else if b := v.ByteArray(); len(b) > 0 && n.SetBytes(b) != nil && b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
		return append(out, new(big.Rat).SetFrac(n, unit).FloatString(places)...)
	}
}

func (s *parquetSource) closeGroup() (err error) {
	for j := range s.columns {
		if c := &s.columns[j]; c.reader != nil {
			err, c.reader = errors.Join(err, c.reader.Close()), nil
		}
	}
	return err
}

// fetch does all the work, a column at a time, since a column's pages can only be read in order.
func (s *parquetSource) fetch(b *block) (err error) {
	defer guard("Parquet", &err)
	for s.left <= 0 {
		if err := s.closeGroup(); err != nil {
			return err
		} else if len(s.groups) == 0 {
			return io.EOF
		}
		chunks := s.groups[0].ColumnChunks()
		for j := range s.columns {
			if p := &b.parts[j]; p.mode != skip || p.carry {
				s.columns[j].reader = parquet.NewColumnChunkValueReader(chunks[s.columns[j].leaf])
			}
		}
		s.left, s.groups = s.groups[0].NumRows(), s.groups[1:]
	}
	const cells = 1 << 18
	for ; s.left > 0 && b.lines < max(cells/len(s.columns), 16); s.left-- {
		b.addRow()
		b.lines++
	}
	var workers errgroup.Group
	workers.SetLimit(s.threads)
	for j := range s.columns {
		if p := &b.parts[j]; p.mode != skip || p.carry {
			workers.Go(func() error { return s.columns[j].read(p, b.rows()) })
		}
	}
	if err = workers.Wait(); err != nil {
		b.lines = 0
	}
	return err
}

func (*parquetSource) parse(*block) error { return nil }

func (c *parquetColumn) read(p *part, rows int) (err error) {
	defer guard("Parquet", &err)
	var text []byte
	values, direct := make([]parquet.Value, min(rows, 256)), c.number != nil && p.mode == asNumbers && !p.carry
	for row := 0; row < rows; {
		n, err := c.reader.ReadValues(values[:min(len(values), rows-row)])
		if n == 0 {
			return errDamaged("Parquet", err)
		}
		for _, v := range values[:n] {
			if direct && !v.IsNull() {
				if x := c.number(v); math.Abs(x) <= math.MaxFloat32 {
					p.values[row] = float32(x)
					row++
					continue
				}
			}
			if text = text[:0]; !v.IsNull() {
				text = c.text(text, v)
			}
			if len(text) > MaxCellSize {
				return errCell
			}
			p.put(row, text)
			row++
		}
	}
	return nil
}
