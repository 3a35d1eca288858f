PREDICT_DATA ?= $(DENDRA_DATA)/more/magic.csv.gz

.PHONY: bench-predict
bench-predict: ## Time prediction beside LightGBM and the exported C (needs DENDRA_DATA)
	dir=$$(mktemp -d) && trap 'rm -r $$dir' EXIT && for size in 10 200; do \
		go run ./cmd/dendra train $(PREDICT_DATA) --max-comparators $$size -o $$dir/$$size.json > $$dir/log && \
		go run ./bench/predict -lightgbm $$dir/$$size.json $(PREDICT_DATA) || exit 1; \
	done
