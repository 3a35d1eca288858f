#!/usr/bin/env python3
"""Train on each whole table, synthesise the Verilog with yosys, and print its size as a JSON line.

    luts.py './dendra --max-comparators 16' DATA/papers/* DATA/more/*
"""

import json
import pathlib
import shlex
import subprocess
import sys
import tempfile


def main() -> None:
    program, *flags = shlex.split(sys.argv[1])

    def call(*words: str) -> str:
        return subprocess.run([program, *words], check=True, stdout=subprocess.PIPE, text=True).stdout

    for path in map(pathlib.Path, sys.argv[2:]):
        with tempfile.TemporaryDirectory() as folder:
            out = f"{folder}/out"
            ignore = ["--ignore", "subject"] if path.name.startswith("rafpd") else []
            fit = json.loads(call("train", str(path), "--label", "class", "--holdout", "0", "--json",
                                  "-o", f"{folder}/m.json", *ignore, *flags))
            # verify fails unless it runs some code, and C is the quickest.
            call("export", f"{folder}/m.json", "--to", "verilog,c", "--out", out)
            checked = json.loads(call("verify", out, "--skip", "verilog,proof", "--full", "--json"))
        luts = next(result["luts"] for result in checked["results"] if "luts" in result)
        print(json.dumps({"table": path.name.split(".")[0], "comparators": fit["comparators"],
                          "literals": fit["literals"], "luts": luts}), flush=True)


if __name__ == "__main__":
    main()
