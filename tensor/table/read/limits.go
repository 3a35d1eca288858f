package read

import (
	"fmt"
	"math"
)

// The limits on what is read. Input past one is refused as soon as that shows.
const (
	MaxRows    = math.MaxInt32
	MaxColumns = 100_000
	// MaxCategories bounds the different values of a text column. One that has more is left out as an
	// identifier, unless it was asked for.
	MaxCategories = 10_000
	MaxClasses    = 1_000
	MaxGroups     = 4_000_000
	// MaxCellSize and MaxRowSize are in bytes.
	MaxCellSize = 1 << 20
	MaxRowSize  = 16 << 20
	// A compressed or sparse file may unpack to MaxUnpackedBase bytes, and MaxUnpackedRatio more for
	// each of its own. Where cells are not stored as text, each counts as a byte.
	MaxUnpackedBase  = 64 << 20
	MaxUnpackedRatio = 250
)

var (
	errColumns = fmt.Errorf("a table has at most %d columns", MaxColumns)
	errCell    = fmt.Errorf("a cell is longer than the limit of %d MiB", MaxCellSize>>20)
	errRow     = fmt.Errorf("a row is longer than the limit of %d MiB, or a quote is never closed", MaxRowSize>>20)

	errUnpacked = fmt.Errorf("it unpacks to more than the limit of %d MiB plus %d times its size; store it as plain CSV",
		MaxUnpackedBase>>20, MaxUnpackedRatio)
)

func unpackedLimit(packed int64) int64 { return MaxUnpackedBase + MaxUnpackedRatio*packed }
