// Package kernels holds the vector kernels and their contracts.
//
// Each kernel's arithmetic is written once, in the generator under _gen, as a program for
// [tensor.Lanes] independent lanes. The generator prints it for AVX-512, AVX2, NEON and portable Go.
// Every operation rounds alike on the three vector sets, so they give the same bits.
//
// Go cannot pre-empt assembly: keep a call to a tile of work. This package may import only tensor.
package kernels

//go:generate go run -C _gen .

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/klauspost/cpuid/v2"
)

// Set is an instruction set. The zero value stands for the fastest one that this CPU has.
type Set uint8

// The instruction sets.
const (
	Auto Set = iota
	AVX512
	AVX2
	NEON
	Go
)

var names = [...]string{"auto", "avx512", "avx2", "neon", "go"}

var available = func() (sets []Set) {
	switch runtime.GOARCH {
	case "amd64":
		if cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512BW, cpuid.AVX512VL) {
			sets = append(sets, AVX512)
		}
		if cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3) {
			sets = append(sets, AVX2)
		}
	case "arm64":
		sets = append(sets, NEON)
	}
	return append(sets, Go)
}()

// Available lists the sets that this CPU can run, fastest first.
func Available() []Set { return slices.Clone(available) }

// Resolve turns Auto into the set that it stands for.
func (s Set) Resolve() Set {
	if s == Auto {
		return available[0]
	}
	return s
}

// Check returns an error if this CPU cannot run the set.
func (s Set) Check() error {
	if !slices.Contains(available, s.Resolve()) {
		return fmt.Errorf("this CPU cannot run the %s kernels; it has %v", s, available)
	}
	return nil
}

// String returns the name that Parse takes.
func (s Set) String() string {
	if int(s) >= len(names) {
		return fmt.Sprintf("Set(%d)", s)
	}
	return names[s]
}

// Parse returns the set with the given name, if this CPU can run it.
func Parse(name string) (Set, error) {
	at := slices.Index(names[:], name)
	if at < 0 {
		return Auto, fmt.Errorf("unknown kernel set %q; choose from %v", name, names)
	}
	return Set(at), Set(at).Check()
}

// hasVBMI says whether AVX-512 can look up bytes. Without it such kernels run as AVX2.
var hasVBMI = cpuid.CPU.Supports(cpuid.AVX512VBMI)
