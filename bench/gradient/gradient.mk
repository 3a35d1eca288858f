.PHONY: bench-gradient

# One gradient step beside Gorgonia and JAX. Needs python3 with jax.
bench-gradient:
	go build -o build/ ./bench/gradient ./bench/gorgonia
	python3 bench/gradient/steps.py build
