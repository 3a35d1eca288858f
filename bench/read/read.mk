.PHONY: bench-read

# Reading beside pandas, and the memory of predict and train. It writes 1 GB to the temporary folder.
bench-read: build
	go run ./bench/read -dendra ./dendra
