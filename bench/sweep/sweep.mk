.PHONY: bench-sweep

# Needs Linux, gcc, and a python3 with NumPy, pandas, scikit-learn and Optuna.
bench-sweep: build
	PYTHONPATH=bench/peers python3 bench/sweep/measure.py
