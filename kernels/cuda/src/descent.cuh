// Steps along the gradient of a neuron's mean error. They follow Backprop, Descend and Adam in package kernels.
#pragma once

constexpr float farthest = 1e6f; // bounds every weight and threshold

// Step mirrors stepState in descent.go.
struct Step {
  int first_tile, tiles, rows; // the batch
  float rate, epsilon, beta1, beta2, growth;
};

// Descent mirrors descentState there. Tiles are counted from the start of the batch, except in the table.
struct Descent {
  Table table;
  Array<Step> steps;     // by turn
  Array<double> history; // the batch's error before each turn's move
  Neuron point, mean, square;
  Array<unsigned> live; // tiles × groups of dendrites
  Array<float> values;  // gain × Z of the live dendrites: tiles × dendrites × tile_rows
  Array<float> slopes;  // ∂error/∂V of each row
  Array<double> errors; // by tile
  Array<Synapse> sums;  // spans × synapses: each span's part of the gradient
  int span_tiles, adam;
  float floor; // a dendrite that stays below this on a tile is left out there
};

DEVICE int groups(const Table& t) { return (t.dendrites + 31) / 32; }
DEVICE long long value_of(const Table& t, int tile, int dendrite, int r) { return row_of(0, r) + ((long long)tile * t.dendrites + dendrite) * tile_rows; }

// descent_forward has a warp for each tile.
KERNEL(descent_forward) {
  with_share<Descent>(launch, [](const Share<Descent>& my) {
    const Descent& d = my.job;
    const Table& t = d.table;
    const Step step = d.steps.get(my.turn);
    const int tile = my.warp;
    if (tile >= step.tiles) return;
    float membrane[lane_rows] = {}, error = 0;
    const auto pick = [&](int first, float c) {
      const unsigned live = votes(c > d.floor * gain);
      if (lane() == 0) d.live.set((long long)tile * groups(t) + first / 32, live);
      return live;
    };
    each_dendrite<true>(t, step.first_tile + tile, d.point, pick, [&](int dendrite, int r, float z) {
      d.values.set(value_of(t, tile, dendrite, r), z);
      membrane[r] += z;
    });
    UNROLL for (int r = 0; r < lane_rows; r++) {
      const float target = t.target.get(row_of(step.first_tile + tile, r));
      const float against = soma_odds * fast_exp2(membrane[r] * (-slope * log2e / gain));
      const float output = fast_reciprocal(1 + against), rest = against * output; // 1 − O, without cancellation
      const float miss = target < 0 ? 0 : target > 0 ? -rest : output;
      d.slopes.set(row_of(tile, r), miss * output * rest * slope);
      error = fmaf(miss, miss, error);
    }
    error = warp_sum(error);
    if (lane() == 0) d.errors.set(tile, error / 2);
  });
}

// descent_backward has a warp for each span and dendrite. With g = ∂error/∂V · Z · (1 − Y), it finds
// Σ g·x and Σ g for each synapse, four features at a time.
KERNEL(descent_backward) {
  with_share<Descent>(launch, [](const Share<Descent>& my) {
    const Descent& d = my.job;
    const Table& t = d.table;
    const Step step = d.steps.get(my.turn);
    const int span = my.warp / t.dendrites, dendrite = my.warp % t.dendrites;
    const int first = span * d.span_tiles, end = first + d.span_tiles < step.tiles ? first + d.span_tiles : step.tiles;
    if (first >= end) return;
    constexpr int n = 4;
    KEEP_LOOP for (int i = 0; i < t.features; i += n) {
      int feature[n];
      Synapse s[n], sum[n] = {};
      UNROLL for (int f = 0; f < n; f++) {
        feature[f] = i + f < t.features ? i + f : i;
        s[f] = d.point.get(feature[f] * t.dendrites + dendrite);
      }
      bool touched = false;
      KEEP_LOOP for (int tile = first; tile < end; tile++) {
        if (!(d.live.get((long long)tile * groups(t) + dendrite / 32) >> dendrite % 32 & 1)) continue;
        touched = true;
        const Array<float> columns = t.x.from((long long)(step.first_tile + tile) * t.features * tile_rows + lane());
        UNROLL for (int r = 0; r < lane_rows; r++) {
          const float pull = d.values.get(value_of(t, tile, dendrite, r)) * d.slopes.get(row_of(tile, r));
          UNROLL for (int f = 0; f < n; f++) {
            const float x = columns.from(feature[f] * tile_rows).get(32 * r);
            const float g = pull * fast_reciprocal(1 + fast_exp2(-log_odds(s[f], x)));
            sum[f] = {fmaf(g, x, sum[f].w), sum[f].q + g};
          }
        }
      }
      UNROLL for (int f = 0; f < n; f++) {
        if (touched) sum[f] = {warp_sum(sum[f].w), warp_sum(sum[f].q)};
        if (lane() == 0 && i + f < t.features) d.sums.set(((long long)span * t.features + i + f) * t.dendrites + dendrite, sum[f]);
      }
    }
  });
}

DEVICE float adam_move(const Step& c, float x, float g, float& mean, float& square) {
  mean = fmaf(g, 1 - c.beta1, mean * c.beta1);
  square = fmaf(g * (1 - c.beta2), g, square * c.beta2);
  return fmaf(mean / (sqrtf(square) + c.epsilon), -c.rate, x * c.growth);
}

// In descent_move, warp 0 adds up the error and the others have a thread for each synapse.
KERNEL(descent_move) {
  with_share<Descent>(launch, [](const Share<Descent>& my) {
    const Descent& d = my.job;
    const Step step = d.steps.get(my.turn);
    if (my.warp == 0) {
      const double error = total(d.errors, step.tiles) / step.rows;
      if (lane() == 0) d.history.set(my.turn, error);
      return;
    }
    const int i = (my.warp - 1) * 32 + lane(), synapses = d.table.features * d.table.dendrites;
    if (i >= synapses) return;
    double by_w = 0, by_q = 0;
    for (int span = 0; span * d.span_tiles < step.tiles; span++) {
      const Synapse part = d.sums.get((long long)span * synapses + i);
      by_w += part.w;
      by_q -= part.q;
    }
    const double scale = double(slope) / gain / step.rows;
    const Synapse g = {float(by_w * scale), float(by_q * scale)};
    Synapse x = d.point.get(i);
    if (d.adam) {
      Synapse mean = d.mean.get(i), square = d.square.get(i);
      x = {adam_move(step, x.w, g.w, mean.w, square.w), adam_move(step, x.q, g.q, mean.q, square.q)};
      d.mean.set(i, mean);
      d.square.set(i, square);
    } else {
      x = {fmaf(g.w, -step.rate, x.w), fmaf(g.q, -step.rate, x.q)};
    }
    d.point.set(i, {fminf(fmaxf(x.w, -farthest), farthest), fminf(fmaxf(x.q, -farthest), farthest)});
  });
}
