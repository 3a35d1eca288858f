#!/bin/sh
# Checks and times dendra on this machine's GPU. It needs Linux and an NVIDIA driver, and for the peers a
# python3 with JAX and PyTorch. Arguments go to the benchmark: "-peers=" leaves the peers out.
set -eu
cd "$(dirname "$0")"
./dendra info

printf '\n== The kernels against the float64 oracle\n'
DENDRA_GPU=1 ./kernels.test -test.timeout 10m
printf '\n== Whole fits against the CPU\n'
DENDRA_GPU=1 ./train.test -test.timeout 10m -test.run Device
printf '\n== Repeatability and throughput\n'
./bench "$@"
