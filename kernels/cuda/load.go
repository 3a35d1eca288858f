//go:build cuda && linux && (amd64 || arm64)

package cuda

import (
	_ "embed"
	"fmt"
	"reflect"

	"github.com/ebitengine/purego"
)

//go:embed kernels.ptx
var ptx string

func loadDriver() (*driver, error) {
	library, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW)
	if err != nil {
		return nil, fmt.Errorf("no NVIDIA driver is installed: %w", err)
	}
	d := new(driver)
	for field, function := range reflect.ValueOf(d).Elem().Fields() {
		symbol, err := purego.Dlsym(library, field.Tag.Get("symbol"))
		if err != nil {
			return nil, fmt.Errorf("the NVIDIA driver is too old or incomplete: %w", err)
		}
		purego.RegisterFunc(function.Addr().Interface(), symbol)
	}
	return d, d.checkVersion()
}

func versionText(version int32) string { return fmt.Sprintf("%d.%d", version/1000, version%1000/10) }

// checkVersion refuses a driver that cannot read the PTX.
func (d *driver) checkVersion() error {
	var version int32
	if r := d.DriverGetVersion(&version); r != success {
		return fmt.Errorf("libcuda.so.1 is not a working NVIDIA driver (CUDA error %d); it may be the toolkit's stub, so check LD_LIBRARY_PATH", r)
	}
	if version < leastDriver {
		return fmt.Errorf("the NVIDIA driver is too old: it supports CUDA %s, and dendra needs %s (driver 525 or later)", versionText(version), versionText(leastDriver))
	}
	return nil
}
