// The forward pass of a logic dendritic neuron. Lanes are rows, and parameters are broadcast.
//
// The special function unit is the limit: it takes 8 cycles for a warp's exponentials, and a synapse
// needs two multiply-adds beside that. Four dendrites on three rows share their loads.
#pragma once

// These mirror the constants of kernels/dendrites.go.
constexpr float slope = 5;
constexpr float gain = 0x1p100f; // dendrites and membranes are held times this, to put off underflow

constexpr float log2e = 1.4426950408889634f;
constexpr float soma_odds = 12.182493960703473f; // e^(kγ)

constexpr int lane_rows = 3, tile_rows = 32 * lane_rows;

struct alignas(8) Synapse {
  float w, q;
};

struct alignas(8) Range {
  float low, high;
};

// Table mirrors tableState in table.go.
struct Table {
  Array<float> x;      // tiles × features × tile_rows
  Array<Range> box;    // tiles × features
  Array<float> target; // 1 or 0, and −1 for a padding row
  int features, tiles, dendrites;
  int dense; // skip no dendrite
};

// A neuron is features × dendrites synapses.
using Neuron = Array<Synapse>;

DEVICE float log_odds(Synapse s, float x) { return fmaf(s.w * (-slope * log2e), x, s.q * (slope * log2e)); }

// odds is e^(−k(wx − q)), so that a synapse gives 1 / (1 + odds). It must not be 0, for a product that has
// overflowed would become NaN. That needs the clamp only where |w| + |q| may pass 16.
template <bool clamp> DEVICE float odds(Synapse s, float x) {
  return fast_exp2(clamp ? fmaxf(log_odds(s, x), -100) : log_odds(s, x));
}

// ceiling is the largest value that a dendrite takes on the box round a tile.
template <bool clamp> DEVICE float ceiling(const Table& t, int tile, Neuron neuron, int dendrite) {
  const Array<Range> box = t.box.from((long long)tile * t.features);
  float inverse = 1 / gain;
  for (int i = 0; i < t.features; i++) {
    const Synapse s = neuron.get(i * t.dendrites + dendrite);
    const Range r = box.get(i);
    inverse = fmaf(inverse, odds<clamp>(s, s.w > 0 ? r.high : r.low), inverse);
  }
  return fast_reciprocal(inverse);
}

// take_dendrites removes n dendrites from live, and calls visit with each and its values on this lane's rows.
template <int n, bool clamp, class Visit>
DEVICE void take_dendrites(const Table& t, int tile, Neuron neuron, int first, unsigned& live, Visit visit) {
  int dendrite[n];
  float inverse[n][lane_rows]; // 1/Z = Π(1 + odds)
  UNROLL for (int d = 0; d < n; d++) {
    const int bit = bit_length(live) - 1;
    live ^= 1u << bit;
    dendrite[d] = first + bit;
    UNROLL for (int r = 0; r < lane_rows; r++) inverse[d][r] = 1 / gain;
  }
  struct Operands {
    float x[lane_rows];
    Synapse s[n];
  };
  const Array<float> columns = t.x.from((long long)tile * t.features * tile_rows + lane());
  const auto fetch = [&](int i) {
    Operands o;
    UNROLL for (int r = 0; r < lane_rows; r++) o.x[r] = columns.from(i * tile_rows).get(32 * r);
    UNROLL for (int d = 0; d < n; d++) o.s[d] = neuron.get(i * t.dendrites + dendrite[d]);
    return o;
  };
  const auto apply = [&](const Operands& o) {
    UNROLL for (int d = 0; d < n; d++) {
      UNROLL for (int r = 0; r < lane_rows; r++) inverse[d][r] = fmaf(inverse[d][r], odds<clamp>(o.s[d], o.x[r]), inverse[d][r]);
    }
  };
  // Two features at a time, so that a warp waits for memory once in 6n exponentials.
  KEEP_LOOP for (int i = 1; i < t.features; i += 2) {
    const Operands even = fetch(i - 1), odd = fetch(i);
    apply(even);
    apply(odd);
  }
  if (t.features % 2) apply(fetch(t.features - 1));
  UNROLL for (int d = 0; d < n; d++) {
    UNROLL for (int r = 0; r < lane_rows; r++) visit(dendrite[d], r, fast_reciprocal(inverse[d][r]));
  }
}

// each_dendrite calls visit(dendrite, r, gain × Z) for the live dendrites of a tile, where the row is
// 32r + lane. They come in groups of 32: pick(first, c) is given each lane's ceiling, and returns a
// bit for each dendrite to keep.
template <bool clamp, class Pick, class Visit>
DEVICE void each_dendrite(const Table& t, int tile, Neuron neuron, Pick pick, Visit visit) {
  KEEP_LOOP for (int first = 0; first < t.dendrites; first += 32) {
    float c = 0;
    if (first + lane() < t.dendrites) c = t.dense ? gain : ceiling<clamp>(t, tile, neuron, first + lane());
    unsigned live = pick(first, c);
    KEEP_LOOP while (bit_count(live) >= 4) take_dendrites<4, clamp>(t, tile, neuron, first, live, visit);
    if (bit_count(live) >= 2) take_dendrites<2, clamp>(t, tile, neuron, first, live, visit);
    if (live) take_dendrites<1, clamp>(t, tile, neuron, first, live, visit);
  }
}

// row_of is the place of a lane's row r in a table.
DEVICE long long row_of(int tile, int r) { return (long long)tile * tile_rows + 32 * r + lane(); }
