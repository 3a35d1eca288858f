.PHONY: bench-shapes

# Every optimizer and verb on tables of very different shapes. It writes 1 GB to the temporary folder.
bench-shapes: build
	go run ./bench/shapes
