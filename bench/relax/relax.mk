.PHONY: bench-relax accuracy-mtn

# The multithreshold paper's 500 fits beside plain C. Needs gcc with OpenMP, and python3.
bench-relax: build
	python3 bench/relax/measure.py speed "$${DENDRA_DATA:?must name the data folder}"

# The accuracy table of docs/multithreshold.md.
accuracy-mtn: build
	python3 bench/relax/measure.py accuracy "$${DENDRA_DATA:?must name the data folder}"
