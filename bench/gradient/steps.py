#!/usr/bin/env python3
"""Time one dense gradient step of the logic dendritic neuron in dendra, Gorgonia and JAX.

A step is the error, its gradient and the update, in float32, over all rows. Compilation is outside
the clock. JAX runs its steps inside one jitted loop, in the fastest of three forms of the model.
Use `taskset` to limit the cores.
"""

import argparse
import json
import pathlib
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp

SHAPES = ["284x16", "569x30", "5404x5", "20000x16"]
Membrane = Callable[[jax.Array, jax.Array], jax.Array]


def product(point: jax.Array, x: jax.Array) -> jax.Array:
    return jax.nn.sigmoid(5 * (point[0, :, :, None] * x[:, None] - point[1, :, :, None])).prod(0).sum(0)


def unrolled(point: jax.Array, x: jax.Array) -> jax.Array:
    z = jnp.ones(())
    for i in range(len(x)):
        z = z * jax.nn.sigmoid(5 * (point[0, i, :, None] * x[i] - point[1, i, :, None]))
    return z.sum(0)


@jax.custom_vjp
def by_hand(point: jax.Array, x: jax.Array) -> jax.Array:
    return unrolled(point, x)


def by_hand_forward(point: jax.Array, x: jax.Array) -> tuple[jax.Array, tuple[jax.Array, ...]]:
    inverse = jnp.ones(())
    for i in range(len(x)):
        inverse = inverse * (1 + jnp.exp(5 * (point[1, i, :, None] - point[0, i, :, None] * x[i])))
    return (1 / inverse).sum(0), (point, x, 1 / inverse)


def by_hand_backward(kept: tuple[jax.Array, ...], slopes: jax.Array) -> tuple[jax.Array, None]:
    """The derivative that dendra uses: k * Z * (1 - Y)."""
    point, x, z = kept
    g = 5 * slopes * z / (1 + jnp.exp(5 * (point[0, :, :, None] * x[:, None] - point[1, :, :, None])))
    return jnp.stack([(g * x[:, None]).sum(2), -g.sum(2)]), None


by_hand.defvjp(by_hand_forward, by_hand_backward)


def descend(membrane: Membrane, steps: int, point: jax.Array, x: jax.Array, target: jax.Array) -> jax.Array:
    def fitness(p: jax.Array) -> jax.Array:
        return jnp.mean((target - jax.nn.sigmoid(5 * (membrane(p, x) - 0.5))) ** 2) / 2

    return jax.lax.fori_loop(0, steps, lambda _, p: p - 0.1 * jax.grad(fitness)(p), point)


def jax_seconds(membrane: Membrane, rows: int, features: int) -> float:
    steps = max(2, 30_000_000 // (rows * 2 * features**2))
    point = jax.random.uniform(jax.random.key(1), (2, features, 2 * features), minval=-1.5, maxval=1.5)
    data = point, jax.random.uniform(jax.random.key(2), (features, rows)), jnp.arange(rows) % 2.0
    compiled, times = jax.jit(partial(descend, membrane, steps)).lower(*data).compile(), []
    for _ in range(4):
        start = time.perf_counter()
        compiled(*data).block_until_ready()
        times.append((time.perf_counter() - start) / steps)
    return statistics.median(times[1:])


def go_seconds(program: pathlib.Path, rows: int, features: int, *flags: str) -> float:
    command = [str(program), "-rows", str(rows), "-features", str(features), *flags]
    return float(
        json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["seconds_per_evaluation"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=pathlib.Path, help="the folder of the built gradient and gorgonia commands")
    parser.add_argument("shapes", nargs="*", default=SHAPES, help="ROWSxFEATURES, with twice as many dendrites")
    args = parser.parse_args()
    folder = args.programs.resolve()
    print(f"{'rows x features':16}{'dendra':>10}" + "".join(f"{p:>22}" for p in ["op in Gorgonia", "Gorgonia", "JAX"]))
    for shape in args.shapes:
        rows, features = map(int, shape.split("x"))
        ours = go_seconds(folder / "gradient", rows, features)
        peers = [
            go_seconds(folder / "gorgonia", rows, features, "-step", "-op"),
            go_seconds(folder / "gorgonia", rows, features, "-step"),
            min(jax_seconds(form, rows, features) for form in (product, unrolled, by_hand)),
        ]
        cells = "".join(f"{1e3 * seconds:11.3f} ms {seconds / ours:6.1f}x" for seconds in peers)
        print(f"{shape:16}{1e3 * ours:7.3f} ms{cells}", flush=True)


if __name__ == "__main__":
    main()
