//go:build linux || darwin

package testkit

import (
	"os"
	"syscall"
	"unsafe"

	"github.com/dendra/dendra/tensor"
)

// Guarded returns a copy of data that ends at an unreadable page, so that a kernel which runs past
// its end crashes. t is a *testing.T or a *rapid.T.
func Guarded[T tensor.Element](t interface{ Cleanup(func()) }, data []T) []T {
	page, size := os.Getpagesize(), 4*len(data)
	usable := tensor.RoundUp(size, page)
	memory, err := syscall.Mmap(-1, 0, usable+page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		t.Cleanup(func() { _ = syscall.Munmap(memory) })
		err = syscall.Mprotect(memory[usable:], syscall.PROT_NONE)
	}
	if err != nil {
		panic(err)
	}
	guarded := unsafe.Slice((*T)(unsafe.Pointer(&memory[usable-size])), len(data))
	copy(guarded, data)
	return guarded
}
