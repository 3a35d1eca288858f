# make reproduce DATA=FOLDER reruns both papers' experiments; see docs/papers.md.
# REPEATS=20 shortens the multithreshold paper's 500 splits, PAPER=ldnm or PAPER=mtn runs only one,
# and JOBS limits the cores.
.PHONY: reproduce
reproduce: build
	python3 bench/reproduce/reproduce.py --dendra ./dendra --out build/reproduce \
		$(if $(DATA),--data "$(DATA)") $(if $(REPEATS),--repeats $(REPEATS)) $(if $(PAPER),--paper $(PAPER)) $(if $(JOBS),--jobs $(JOBS))
