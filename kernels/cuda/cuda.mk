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
