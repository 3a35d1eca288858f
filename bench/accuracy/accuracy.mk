.PHONY: bench-accuracy bench-calibration bench-luts

# The figures of docs/accuracy.md. They need a python3 with NumPy, pandas, scikit-learn and LightGBM,
# and bench-luts needs yosys. FLAGS goes to dendra train.
TABLES = "$${DENDRA_DATA:?must name the data folder}"/papers/* "$$DENDRA_DATA"/more/*

bench-accuracy: build
	python3 bench/accuracy/accuracy.py $(TABLES) --dendra './dendra --holdout 0 $(FLAGS)'

bench-calibration: build
	python3 bench/accuracy/calibration.py ./dendra $(TABLES)

bench-luts: build
	python3 bench/accuracy/luts.py './dendra $(FLAGS)' $(TABLES)
