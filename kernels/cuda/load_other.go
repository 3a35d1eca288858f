//go:build !(cuda && linux && (amd64 || arm64))

package cuda

import (
	"errors"
	"runtime"
)

const ptx = ""

func loadDriver() (*driver, error) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return nil, errors.New("dendra supports CUDA only on Linux, for amd64 and arm64")
	}
	return nil, errors.New("this build has no CUDA support; build dendra with -tags cuda")
}
