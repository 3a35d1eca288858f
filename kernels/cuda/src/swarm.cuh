// The competitive swarm optimizer. A step is a generation, and step 0 scatters the swarm.
#pragma once

using Quad = Four<float>;

// Swarm mirrors swarmState in swarm.go. A particle is a neuron, padded to whole quads.
struct Swarm {
  Table table;
  Array<Quad> positions, velocities; // particles × quads
  Array<Quad> mean, best;
  Array<double> best_loss;
  Array<double> history; // best_loss after each turn
  Array<double> losses; // by particle
  Array<double> parts;  // particles × spans, if there are several spans
  Array<int> losers;    // by duel, likewise
  unsigned long long seed;
  int particles, quads;
  int spans, span_tiles; // the rows are split into spans, a warp to each
  float phi, bound;
  long long rows;
};

DEVICE unsigned long long split_mix(unsigned long long z) {
  z += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

// key is kernels.Key.
DEVICE unsigned long long key(unsigned long long seed, int place) { return split_mix(split_mix(seed) ^ place); }

// random_bits is the CPU's counter-based generator. Only its high bits are good.
DEVICE unsigned random_bits(unsigned key, unsigned counter) {
  unsigned h = counter * 0x9e3779b9 + key;
  h = (h ^ h >> 16) * 0x7feb352d;
  return (h ^ h >> 15) * 0x846ca68b;
}

// unit is in [0, 1). A conversion from integer would compete with the exponentials.
DEVICE float unit(unsigned h) { return from_bits(h >> 9 | 0x3f800000) - 1; }

// shuffled is element i of a random permutation of n numbers. It is a Feistel network, applied until
// the result is in range, so each duel finds its own pair and nothing is sorted.
DEVICE int shuffled(unsigned key, int i, int n) {
  const int half = (bit_length((n - 1) | 32) + 1) / 2;
  do {
    unsigned left = i >> half, right = i & ((1 << half) - 1);
    UNROLL for (int round = 0; round < 8; round++) {
      const unsigned mixed = left ^ random_bits(key, right << 3 | round) >> (32 - half);
      left = right;
      right = mixed;
    }
    i = left << half | right;
  } while (i >= n);
  return i;
}

DEVICE Array<Quad> particle(const Swarm& s, Array<Quad> matrix, int p) { return matrix.from((long long)p * s.quads); }

DEVICE void scatter(const Swarm& s, int p) {
  const unsigned stream = key(key(s.seed, 0), p);
  KEEP_LOOP for (int i = lane(); i < s.quads; i += 32) {
    Quad x;
    UNROLL for (int c = 0; c < 4; c++) x.at[c] = fmaf(unit(random_bits(stream, 4 * i + c)), 2 * s.bound, -s.bound);
    particle(s, s.positions, p).set(i, x);
    particle(s, s.velocities, p).set(i, Quad{});
  }
}

// compete holds one duel, moves its loser and returns that.
DEVICE int compete(const Swarm& s, int generation, int duel) {
  const unsigned long long keys = key(s.seed, generation);
  const int a = shuffled(keys >> 32, 2 * duel, s.particles), b = shuffled(keys >> 32, 2 * duel + 1, s.particles);
  const int loser = s.losses.get(b) < s.losses.get(a) ? a : b, winner = a + b - loser;
  const unsigned stream = key(keys, loser);
  KEEP_LOOP for (int i = lane(); i < s.quads; i += 32) {
    Quad x = particle(s, s.positions, loser).get(i), v = particle(s, s.velocities, loser).get(i);
    const Quad leader = particle(s, s.positions, winner).get(i), mean = s.mean.get(i);
    UNROLL for (int c = 0; c < 4; c++) {
      const unsigned h1 = random_bits(stream, 4 * i + c), h2 = h1 * 0x915f77f5, h3 = h2 * 0x915f77f5;
      v.at[c] = fmaf(unit(h3) * s.phi, mean.at[c] - x.at[c], fmaf(unit(h2), leader.at[c] - x.at[c], unit(h1) * v.at[c]));
      x.at[c] = fminf(fmaxf(x.at[c] + v.at[c], -s.bound), s.bound);
    }
    particle(s, s.positions, loser).set(i, x);
    particle(s, s.velocities, loser).set(i, v);
  }
  return loser;
}

// score returns a span's part of a particle's loss.
DEVICE double score(const Swarm& s, int p, int span) {
  const int first = span * s.span_tiles, end = first + s.span_tiles;
  return excess_error(s.table, first, end < s.table.tiles ? end : s.table.tiles, particle(s, s.positions, p).as<Synapse>()) / s.rows;
}

// Particles is the range that a duel's warps deal with in a step: its loser, or at first two particles.
struct Particles {
  int first, end;
};

template <class Loser> DEVICE Particles moved(const Swarm& s, int step, int duel, Loser loser) {
  if (step == 0) return {2 * duel, 2 * duel + 1 < s.particles ? 2 * duel + 2 : s.particles};
  if (2 * duel + 1 == s.particles) return {0, 0}; // in an odd swarm one sits out
  const int p = loser();
  return {p, p + 1};
}

// swarm_move has a warp for each duel. Where the rows are one span, the warp scores its loser at once,
// so that the memory traffic of some warps hides behind the exponentials of others.
KERNEL(swarm_move) {
  with_share<Swarm>(launch, [](const Share<Swarm>& my) {
    const Swarm& s = my.job;
    const Particles mine = moved(s, my.step, my.warp, [&] { return compete(s, my.step, my.warp); });
    KEEP_LOOP for (int p = mine.first; p < mine.end; p++) {
      if (my.step == 0) scatter(s, p);
      warp_sync();
      if (s.spans == 1) {
        const double loss = score(s, p, 0);
        if (lane() == 0) s.losses.set(p, loss);
      } else if (lane() == 0) {
        s.losers.set(my.warp, p);
      }
    }
  });
}

// swarm_score has a warp for each span and duel. Neighbours share their rows.
KERNEL(swarm_score) {
  with_share<Swarm>(launch, [](const Share<Swarm>& my) {
    const Swarm& s = my.job;
    const int duels = (s.particles + 1) / 2, span = my.warp / duels, duel = my.warp % duels;
    const Particles mine = moved(s, my.step, duel, [&] { return s.losers.get(duel); });
    KEEP_LOOP for (int p = mine.first; p < mine.end; p++) {
      const double part = score(s, p, span);
      if (lane() == 0) s.parts.set(p * s.spans + span, part);
    }
  });
}

// swarm_total has a warp for each particle.
KERNEL(swarm_total) {
  with_share<Swarm>(launch, [](const Share<Swarm>& my) {
    const double loss = total(my.job.parts.from(my.warp * my.job.spans), my.job.spans);
    if (lane() == 0) my.job.losses.set(my.warp, loss);
  });
}

// keep_best copies the best particle aside if it is the best so far, and returns the least loss so far.
DEVICE double keep_best(const Swarm& s) {
  double least = s.best_loss.get(0);
  int best = -1;
  KEEP_LOOP for (int p = lane(); p < s.particles; p += 32) {
    const double loss = s.losses.get(p);
    if (loss < least) least = loss, best = p;
  }
  UNROLL for (int mask = 16; mask > 0; mask /= 2) {
    const double loss = exchange(least, mask);
    const int p = exchange(best, mask);
    if (loss < least || (loss == least && p < best)) least = loss, best = p;
  }
  warp_sync();
  if (best >= 0) {
    for (int i = lane(); i < s.quads; i += 32) s.best.set(i, particle(s, s.positions, best).get(i));
    if (lane() == 0) s.best_loss.set(0, least);
  }
  return least;
}

// swarm_survey ends a generation. Warp 0 keeps the best point, and the others have a thread for each
// quad of the mean.
KERNEL(swarm_survey) {
  with_share<Swarm>(launch, [](const Share<Swarm>& my) {
    const Swarm& s = my.job;
    if (my.warp == 0) {
      const double least = keep_best(s);
      if (lane() == 0) s.history.set(my.turn, least);
      return;
    }
    const int i = (my.warp - 1) * 32 + lane();
    if (i >= s.quads) return;
    Quad sum{};
    for (int p = 0; p < s.particles; p++) {
      const Quad x = particle(s, s.positions, p).get(i);
      UNROLL for (int c = 0; c < 4; c++) sum.at[c] += x.at[c];
    }
    UNROLL for (int c = 0; c < 4; c++) sum.at[c] /= s.particles;
    s.mean.set(i, sum);
  });
}
