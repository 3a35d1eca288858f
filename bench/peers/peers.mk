.PHONY: bench-swarm

# Needs gcc, and a python3 with NumPy, pandas and scikit-learn.
bench-swarm: build
	go build -o build/gorgonia ./bench/gorgonia
	python3 bench/peers/ratios.py "$${DENDRA_DATA:?must name the data folder}" --gorgonia build/gorgonia
