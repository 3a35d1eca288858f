.PHONY: fuzz

FUZZ = -run '^$$' -fuzztime 30s -fuzzminimizetime 100x

# Searches for input that breaks the data readers or the model reader.
fuzz:
	go test $(FUZZ) -fuzz FuzzFile ./tensor/table/read
	go test $(FUZZ) -fuzz FuzzNumber ./tensor/table/read
	go test $(FUZZ) -fuzz FuzzRead ./models
