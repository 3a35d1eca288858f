.PHONY: bench-predict

# Prediction beside LightGBM and the exported C. Needs cc, and a python3 with LightGBM and pandas.
bench-predict: build
	mkdir -p build
	data="$${DENDRA_DATA:?must name the data folder}/more/magic.csv.gz"; for size in 10 200; do \
		./dendra train "$$data" --max-comparators $$size -o build/predict.json > build/predict.log && \
		go run ./bench/predict -lightgbm build/predict.json "$$data" || exit 1; \
	done
