"""Time a batch of competitive swarms in jitted JAX or under torch.compile.

bench/cuda runs this with the peer's name, sends the job as JSON and reads the timing back.
Compilation is outside the clock. Both peers unroll the product over the features, so that their
compilers can fuse it into one kernel, and both score only the losers.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

BOUND = 1.5
Run = Callable[[], float]


def fitness(xp: Any, points: Any, columns: Any, targets: Any) -> Any:
    """Score points of shape (..., 2, features, dendrites), with jax.numpy or torch as xp."""
    inverse: Any = 1.0
    for i in range(columns.shape[0]):
        inverse = inverse * (1 + xp.exp(5 * (points[..., 1, i, :, None] - points[..., 0, i, :, None] * columns[i])))
    output = 1 / (1 + xp.exp(5 * (0.5 - (1 / inverse).sum(-2))))
    return ((targets - output) ** 2).mean(-1) / 2


def jax_peer(job: SimpleNamespace) -> tuple[Run, bool]:
    import jax
    import jax.numpy as jnp

    columns, targets = jnp.asarray(job.columns, "float32"), jnp.asarray(job.targets, "float32")
    shape = (2, len(job.columns), job.dendrites)

    def generation(swarm: Any, key: Any) -> tuple[Any, None]:
        positions, velocities, losses = swarm
        pairing, noise = jax.random.split(key)
        a, b = jax.random.permutation(pairing, job.particles)[: 2 * job.duels].reshape(2, job.duels)
        loser = jnp.where(losses[b] < losses[a], a, b)
        r, x = jax.random.uniform(noise, (3, job.duels, *shape)), positions[loser]
        v = r[0] * velocities[loser] + r[1] * (positions[a + b - loser] - x) + job.phi * r[2] * (positions.mean(0) - x)
        x = jnp.clip(x + v, -BOUND, BOUND)
        news = x, v, fitness(jnp, x, columns, targets)
        return tuple(old.at[loser].set(new, unique_indices=True) for old, new in zip(swarm, news, strict=True)), None

    def search(key: Any) -> Any:
        keys = jax.random.split(key, job.generations + 1)
        x = jax.random.uniform(keys[0], (job.particles, *shape), minval=-BOUND, maxval=BOUND)
        return jax.lax.scan(generation, (x, jnp.zeros_like(x), fitness(jnp, x, columns, targets)), keys[1:])[0][2].min()

    batch, keys = jax.jit(jax.vmap(search)), jax.random.split(jax.random.key(1), job.swarms)
    return lambda: float(batch(keys).mean()), jax.default_backend() == "gpu"


def torch_peer(job: SimpleNamespace) -> tuple[Run, bool]:
    import torch

    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    columns, targets = torch.tensor(job.columns, dtype=torch.float32), torch.tensor(job.targets, dtype=torch.float32)
    swarms, particles, duels, phi = job.swarms, job.particles, job.duels, job.phi
    swarm = torch.arange(swarms)[:, None]

    @torch.compile(fullgraph=True)
    def score(points: Any) -> Any:
        return fitness(torch, points, columns, targets)

    @torch.compile(fullgraph=True)
    def generation(positions: Any, velocities: Any, losses: Any) -> None:
        order = torch.rand(swarms, particles).argsort(1)
        a, b = order[:, :duels], order[:, duels : 2 * duels]
        loser = torch.where(losses[swarm, b] < losses[swarm, a], a, b)
        x = positions[swarm, loser]
        v = torch.rand_like(x) * velocities[swarm, loser] + torch.rand_like(x) * (positions[swarm, a + b - loser] - x)
        v = v + phi * torch.rand_like(x) * (positions.mean(1, keepdim=True) - x)
        x = (x + v).clamp(-BOUND, BOUND)
        positions[swarm, loser], velocities[swarm, loser] = x, v
        losses[swarm, loser] = fitness(torch, x, columns, targets)

    def run() -> float:
        torch.manual_seed(1)
        positions = BOUND * (2 * torch.rand(swarms, particles, 2, len(job.columns), job.dendrites) - 1)
        velocities, losses = torch.zeros_like(positions), score(positions)
        for _ in range(job.generations):
            generation(positions, velocities, losses)
        return float(losses.amin(1).mean())

    return run, torch.cuda.is_available()


def main() -> None:
    job = SimpleNamespace(**json.load(sys.stdin))
    job.duels = job.particles // 2
    job.generations = (job.evals - job.particles) // job.duels
    run, on_gpu = {"jax": jax_peer, "torch": torch_peer}[sys.argv[1]](job)
    if not (on_gpu or job.allow_cpu):
        sys.exit(f"this {sys.argv[1]} sees no GPU")
    mse, seconds = run(), []
    for _ in range(job.repeats):
        start = time.perf_counter()
        run()  # it returns a Python number, and so has waited for the card
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"seconds": statistics.median(seconds), "mse": mse}))


if __name__ == "__main__":
    main()
