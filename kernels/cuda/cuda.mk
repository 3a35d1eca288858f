# The device code and its bundle. The PTX is committed, and nvcc 12.4 reproduces it byte for byte.
.PHONY: ptx check-ptx cuda-bundle

# The kernels use nothing newer than PTX 8.0, and declaring that lets a CUDA 12.0 driver load them.
define compile-ptx
	mkdir -p build
	nvcc --ptx -std=c++17 -arch=compute_75 --fmad=false -Werror all-warnings -o build/nvcc.ptx kernels/cuda/src/kernels.cu
	sed 's/^\.version .*/.version 8.0/' build/nvcc.ptx > build/kernels.ptx
endef

ptx: ## compile the CUDA kernels (needs nvcc 12.4)
	$(compile-ptx)
	cp build/kernels.ptx kernels/cuda/kernels.ptx

check-ptx: ## fail if the committed PTX is not what the sources give
	$(compile-ptx)
	cmp build/kernels.ptx kernels/cuda/kernels.ptx

cuda-bundle: export CGO_ENABLED = 0
cuda-bundle: export GOOS = linux
cuda-bundle: bundle-flags = -tags cuda -trimpath -ldflags '-s -w'
cuda-bundle: ## pack dist/dendra-cuda.tar.gz, which checks and times a GPU on a machine with no Go
	rm -rf build/dendra-cuda
	mkdir -p build/dendra-cuda dist
	go build $(bundle-flags) -o build/dendra-cuda/dendra ./cmd/dendra
	go build $(bundle-flags) -o build/dendra-cuda/bench ./bench/cuda
	go test -c $(bundle-flags) -o build/dendra-cuda/kernels.test ./kernels/cuda
	go test -c $(bundle-flags) -o build/dendra-cuda/train.test ./train
	cp bench/cuda/check.sh docs/cuda.md build/dendra-cuda/
	tar -czf dist/dendra-cuda.tar.gz -C build dendra-cuda
	test $$(wc -c < dist/dendra-cuda.tar.gz) -lt 60000000
