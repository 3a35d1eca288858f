// The competitive swarm optimizer. A step is a generation, and step 0 scatters the swarm.
#pragma once

using Quad = Four<float>;

// rounding bounds what float32 adds to the gap between a rough loss and the exact one.
constexpr float rounding = 2e-6f;

// Swarm mirrors swarmState in swarm.go. A particle is a neuron, padded to whole quads.
struct Swarm {
  Table table;
  Array<Quad> positions, velocities; // particles × quads
  Array<Quad> mean, best;
  Array<double> best_loss;
  Array<double> history; // best_loss after each turn
  Array<Estimate> losses; // by particle
  Array<float> tolerance; // of the next rough losses
  Array<double> parts;  // particles × spans, if there are several spans
  Array<int> losers;    // by duel, likewise
  unsigned long long seed;
  int particles, quads;
  int spans, span_tiles; // the rows are split into spans, a warp to each
  float phi, bound, roughness;
  double row_share; // 1 / rows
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

// duellist is the particle in a place of a generation's order. Places 2d and 2d + 1 meet in duel d.
DEVICE int duellist(const Swarm& s, int generation, int place) { return shuffled(key(s.seed, generation) >> 32, place, s.particles); }

// compete moves the loser of a duel, and returns that.
DEVICE int compete(const Swarm& s, int generation, int a, int b) {
  const int loser = s.losses.get(b).loss < s.losses.get(a).loss ? a : b, winner = a + b - loser;
  const unsigned stream = key(key(s.seed, generation), loser);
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

// swarm_duel has a warp for each duel of a swarm whose rows are one span. The warp scores its loser at
// once, so that the memory traffic of some warps hides behind the exponentials of others.
//
// A duel needs only to know which loss is less. So a loser gets a rough loss, which is made exact if it
// may be the best so far, or once a duel is too close to call. The swarm moves just as on exact losses.
KERNEL(swarm_duel) {
  with_share<Swarm>(launch, [](const Share<Swarm>& my) {
    const Swarm& s = my.job;
    const bool sits_out = 2 * my.warp + 1 == s.particles; // as one does in an odd swarm
    if (sits_out && my.step > 0) return;
    int a = 2 * my.warp, b = a + 1, p = -1;
    if (my.step > 0) a = duellist(s, my.step, a), b = duellist(s, my.step, b);
    // Each pass picks a particle and scores it, so that the long code for that is there only once.
    KEEP_LOOP for (bool moved = false, last = false; !last;) {
      float tolerance = 0;
      if (my.step == 0) {
        p = p < 0 ? a : b;
        last = sits_out || p == b;
        scatter(s, p);
      } else if (moved) {
        const Estimate e = s.losses.get(p);
        if (e.slack == 0 || e.loss - e.slack > s.best_loss.get(0)) return;
        last = true;
      } else {
        const Estimate first = s.losses.get(a), second = s.losses.get(b);
        const double slack = first.slack + second.slack;
        moved = slack == 0 || fabs(first.loss - second.loss) > slack;
        p = moved ? compete(s, my.step, a, b) : first.slack > second.slack ? a : b;
        if (moved) tolerance = s.tolerance.get(0);
      }
      warp_sync();
      const Estimate sum = excess_error(s.table, 0, s.table.tiles, particle(s, s.positions, p).as<Synapse>(), tolerance);
      if (lane() == 0) s.losses.set(p, {sum.loss * s.row_share, tolerance > 0 ? sum.slack * s.row_share + rounding : 0});
      warp_sync();
    }
  });
}

// With several spans, every loss is exact and a generation takes three kernels. swarm_move has a warp for each duel.
KERNEL(swarm_move) {
  with_share<Swarm>(launch, [](const Share<Swarm>& my) {
    const Swarm& s = my.job;
    const int place = 2 * my.warp;
    if (my.step == 0) {
      for (int p = place; p < place + 2 && p < s.particles; p++) scatter(s, p);
    } else if (place + 1 < s.particles) {
      const int loser = compete(s, my.step, duellist(s, my.step, place), duellist(s, my.step, place + 1));
      if (lane() == 0) s.losers.set(my.warp, loser);
    }
  });
}

// swarm_score has a warp for each span and duel. Neighbours share their rows.
KERNEL(swarm_score) {
  with_share<Swarm>(launch, [](const Share<Swarm>& my) {
    const Swarm& s = my.job;
    const int duels = (s.particles + 1) / 2, span = my.warp / duels, duel = my.warp % duels;
    const int first_tile = span * s.span_tiles, end_tile = first_tile + s.span_tiles < s.table.tiles ? first_tile + s.span_tiles : s.table.tiles;
    int p = 2 * duel, count = p + 1 < s.particles ? 2 : 1;
    if (my.step > 0 && --count > 0) p = s.losers.get(duel);
    KEEP_LOOP for (; count > 0; count--, p++) {
      const double part = excess_error(s.table, first_tile, end_tile, particle(s, s.positions, p).as<Synapse>(), 0).loss;
      if (lane() == 0) s.parts.set(p * s.spans + span, part);
    }
  });
}

// swarm_total has a warp for each particle.
KERNEL(swarm_total) {
  with_share<Swarm>(launch, [](const Share<Swarm>& my) {
    const Swarm& s = my.job;
    const double sum = total(s.parts.from(my.warp * s.spans), s.spans);
    if (lane() == 0) s.losses.set(my.warp, {sum * s.row_share, 0});
  });
}

// next_tolerance is a share of about the geometric mean of the gaps between losses, or 0 if that is too
// fine to save work.
DEVICE float next_tolerance(const Swarm& s) {
  const int pairs = s.particles / 2;
  long long bits = 0;
  KEEP_LOOP for (int i = lane(); i < pairs; i += 32) bits += to_bits(fabs(s.losses.get(2 * i).loss - s.losses.get(2 * i + 1).loss));
  const float tolerance = s.roughness * from_bits(warp_sum(bits) / pairs);
  return tolerance > 5 * rounding ? tolerance : 0;
}

// keep_best copies the best particle aside if it is the best so far, and returns the least loss so far.
// No rough loss is below that.
DEVICE double keep_best(const Swarm& s) {
  double least = s.best_loss.get(0);
  int best = -1;
  KEEP_LOOP for (int p = lane(); p < s.particles; p += 32) {
    const double loss = s.losses.get(p).loss;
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
      const float tolerance = next_tolerance(s);
      if (lane() == 0) s.history.set(my.turn, least), s.tolerance.set(0, tolerance);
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
