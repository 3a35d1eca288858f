// Package cuda runs swarms, gradient descents and offline relaxations on NVIDIA GPUs.
//
// It needs the build tag cuda, Linux and a driver, but neither cgo nor a toolkit: purego loads
// libcuda.so.1, and the driver compiles the embedded PTX. In other builds [Devices] and [Open] say so.
//
// One small fit cannot fill a card. So each fit is a goroutine that calls a [Client], and a card's
// worker takes all the calls that are waiting through the same launches. A fit's state stays on the
// card, and no result depends on what else runs there.
//
// The device code is under src. This package may import tensor and kernels.
package cuda

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// The oldest driver and cards that can run the PTX.
const (
	leastDriver     = 12000
	leastCapability = 75
)

// Info describes a card.
type Info struct {
	// Index is its number among the cards that CUDA_VISIBLE_DEVICES leaves.
	Index           int    `json:"index"`
	Name            string `json:"name"`
	Capability      string `json:"capability"`
	Multiprocessors int    `json:"multiprocessors"`
	ClockMHz        int    `json:"clock_mhz"`
	MemoryBytes     int64  `json:"memory_bytes"`
	// Usable is false if the card is too old for the kernels.
	Usable bool `json:"usable"`
}

func (i Info) String() string {
	s := fmt.Sprintf("%s, %s, %d multiprocessors, compute capability %s", i.Name, mebibytes(i.MemoryBytes), i.Multiprocessors, i.Capability)
	if !i.Usable {
		s += fmt.Sprintf(" (too old: dendra needs %d.%d)", leastCapability/10, leastCapability%10)
	}
	return s
}

func mebibytes(n int64) string { return fmt.Sprintf("%d MiB", (n+1<<20-1)>>20) }

// Devices lists the cards. If there are none, the error says why.
func Devices() ([]Info, error) {
	cards, err := findCards()
	var infos []Info
	for _, c := range cards {
		infos = append(infos, c.Info)
	}
	return infos, err
}

// card is a GPU. Its context and kernels are made once, and last as long as the process.
type card struct {
	Info
	*driver
	device int32

	loading   sync.Mutex
	context   uintptr
	functions []uintptr // by kernel
	checked   atomic.Bool
}

var findCards = sync.OnceValues(func() ([]*card, error) {
	d, err := loadDriver()
	if err != nil {
		return nil, err
	}
	var count int32
	started := d.Init(0)
	if started == success {
		started = d.DeviceGetCount(&count)
	}
	if started == errNoDevice || started == success && count == 0 {
		return nil, errors.New("the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES")
	} else if started != success {
		return nil, d.failure("starting the NVIDIA driver", started)
	}
	cards := make([]*card, count)
	for i := range cards {
		cards[i] = &card{driver: d, Info: Info{Index: i}}
		if err := d.failure(fmt.Sprintf("describing GPU %d", i), cards[i].describe()); err != nil {
			return nil, err
		}
	}
	return cards, nil
})

func (c *card) describe() result {
	r := c.DeviceGet(&c.device, int32(c.Index))
	attribute := func(which int32) int {
		var value int32
		if r == success {
			r = c.DeviceGetAttribute(&value, which, c.device)
		}
		return int(value)
	}
	major, minor := attribute(attributeMajor), attribute(attributeMinor)
	c.Capability, c.Usable = fmt.Sprintf("%d.%d", major, minor), 10*major+minor >= leastCapability
	c.Multiprocessors, c.ClockMHz = attribute(attributeMultiprocessors), attribute(attributeClock)/1000
	name, memory := make([]byte, 256), uint64(0)
	if r == success {
		r = c.DeviceGetName(&name[0], int32(len(name)), c.device)
	}
	if r == success {
		r = c.DeviceTotalMem(&memory, c.device)
	}
	name, _, _ = bytes.Cut(name, []byte{0})
	c.Name, c.MemoryBytes = string(name), int64(memory)
	return r
}

// attach makes the card's context current on the calling thread, which must be locked, and loads the kernels.
func (c *card) attach() error {
	c.loading.Lock()
	defer c.loading.Unlock()
	if c.context == 0 {
		var context uintptr
		if err := c.failure("opening it", c.DevicePrimaryCtxRetain(&context, c.device)); err != nil {
			return err
		}
		c.context = context
	}
	if err := c.failure("opening it", c.CtxSetCurrent(c.context)); err != nil || c.functions != nil {
		return err
	}
	var module uintptr
	r, functions := c.ModuleLoadData(&module, &append([]byte(ptx), 0)[0]), make([]uintptr, len(kernelNames))
	for i := 0; i < len(functions) && r == success; i++ {
		r = c.ModuleGetFunction(&functions[i], module, kernelNames[i])
	}
	if r == success {
		c.functions = functions
	}
	return c.failure("compiling the kernels", r)
}

// CardError is a failure of one card. Unless it wraps [ErrMemory], later fits would fare no better there.
type CardError struct {
	Card Info
	Err  error
}

func (e *CardError) Error() string {
	return fmt.Sprintf("GPU %d (%s): %v", e.Card.Index, e.Card.Name, e.Err)
}

func (e *CardError) Unwrap() error { return e.Err }

// ErrMemory is wrapped by the error of a fit that is too large for a card even when it runs alone.
var ErrMemory = errors.New("too little memory")

func (c *card) blame(err error) error {
	if err == nil {
		return nil
	}
	return &CardError{c.Info, err}
}
