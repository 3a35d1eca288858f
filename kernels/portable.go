package kernels

import "github.com/dendra/dendra/tensor"

// laneNumbers gives a kernel each lane's own number.
var laneNumbers = [tensor.Lanes]uint32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// choose, lookUp, addBytes and subHalves are the lane operations that Go has no expression for.
func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func lookUp(table []uint32, index uint32) (entries uint32) {
	for shift := 0; shift < 32; shift += 8 {
		at := index >> shift & 63
		entries |= table[at/4] >> (at % 4 * 8) & 0xff << shift
	}
	return entries
}

func addBytes(a, b uint32) (sums uint32) {
	for shift := 0; shift < 32; shift += 8 {
		sums |= min(a>>shift&0xff+b>>shift&0xff, 0xff) << shift
	}
	return sums
}

func subHalves(a, b uint32) uint32 {
	return (a>>16-min(a>>16, b>>16))<<16 | (a&0xffff - min(a&0xffff, b&0xffff))
}

// require guards a kernel's contract. Breaking one is a bug in the caller, and would corrupt memory.
func require(holds bool, contract string) {
	if !holds {
		panic("kernels: " + contract)
	}
}
