package cuda

import (
	"fmt"
	"unsafe"
)

// driver holds the functions of libcuda that are used. Each tag is the symbol that cuda.h turns the
// function's name into. Handles are uintptr and device addresses uint64.
type driver struct {
	DriverGetVersion       func(version *int32) result                                 `symbol:"cuDriverGetVersion"`
	GetErrorName           func(r result, name **byte) result                          `symbol:"cuGetErrorName"`
	GetErrorString         func(r result, text **byte) result                          `symbol:"cuGetErrorString"`
	Init                   func(flags uint32) result                                   `symbol:"cuInit"`
	DeviceGetCount         func(count *int32) result                                   `symbol:"cuDeviceGetCount"`
	DeviceGet              func(device *int32, ordinal int32) result                   `symbol:"cuDeviceGet"`
	DeviceGetName          func(name *byte, size, device int32) result                 `symbol:"cuDeviceGetName"`
	DeviceGetAttribute     func(value *int32, attribute, device int32) result          `symbol:"cuDeviceGetAttribute"`
	DeviceTotalMem         func(bytes *uint64, device int32) result                    `symbol:"cuDeviceTotalMem_v2"`
	DevicePrimaryCtxRetain func(context *uintptr, device int32) result                 `symbol:"cuDevicePrimaryCtxRetain"`
	CtxSetCurrent          func(context uintptr) result                                `symbol:"cuCtxSetCurrent"`
	CtxSynchronize         func() result                                               `symbol:"cuCtxSynchronize"`
	ModuleLoadData         func(module *uintptr, image *byte) result                   `symbol:"cuModuleLoadData"`
	ModuleGetFunction      func(function *uintptr, module uintptr, name string) result `symbol:"cuModuleGetFunction"`
	MemGetInfo             func(free, total *uint64) result                            `symbol:"cuMemGetInfo_v2"`
	MemAlloc               func(address *uint64, bytes uint64) result                  `symbol:"cuMemAlloc_v2"`
	MemFree                func(address uint64) result                                 `symbol:"cuMemFree_v2"`
	MemcpyHtoD             func(to uint64, from *byte, bytes uint64) result            `symbol:"cuMemcpyHtoD_v2"`
	MemcpyDtoH             func(to *byte, from, bytes uint64) result                   `symbol:"cuMemcpyDtoH_v2"`

	LaunchKernel func(function uintptr, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes uint32, stream uintptr, parameters, extra *unsafe.Pointer) result `symbol:"cuLaunchKernel"`
}

// result is a CUresult.
type result int32

const (
	success        result = 0
	errOutOfMemory result = 2
	errNoDevice    result = 100
)

// Values of CUdevice_attribute.
const (
	attributeClock           = 13 // in kHz
	attributeMultiprocessors = 16
	attributeMajor           = 75
	attributeMinor           = 76
)

// failure turns a result into nil, or into an error in the driver's own words.
func (d *driver) failure(doing string, r result) error {
	if r == success {
		return nil
	}
	var name, text *byte
	if d.GetErrorName(r, &name) != success || d.GetErrorString(r, &text) != success {
		return fmt.Errorf("%s: CUDA error %d", doing, r)
	}
	return fmt.Errorf("%s: %s (%s)", doing, goString(text), goString(name))
}

func goString(s *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(s), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(s, n))
}
