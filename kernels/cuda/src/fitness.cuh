// The loss that a swarm minimises. It follows Dendrites.Loss in package kernels.
#pragma once

constexpr float negligible = 2e-6f, negligible_sum = 5e-6f;
constexpr float resting_output = 1 / (1 + soma_odds);

// row_excess is gain × ((T − O)² − (T − O₀)²) / 2, where O₀ is the output at V = 0. With E = e^(−kV) that
// is (O − O₀)(O + O₀ − 2T) / 2, and O − O₀ = O(1 − O₀)(1 − E). Nothing in this form cancels, so it ranks
// neurons whose V is far too small to change O.
DEVICE float row_excess(float membrane, float target) {
  const float kv = membrane * (slope / gain), decay = fast_exp2(kv * -log2e);
  const float series = fmaf(fmaf(fmaf(kv, -slope / 24, slope / 6), kv, -slope / 2), kv, slope) * membrane;
  const float rise = kv > 0.1f ? (1 - decay) * gain : series;
  const float output = fast_reciprocal(fmaf(decay, soma_odds, 1));
  return target < 0 ? 0 : rise * output * (output + fmaf(target, -2, resting_output)) * ((1 - resting_output) / 2);
}

// Estimate is a loss that lies within slack of the one at tolerance 0.
struct alignas(16) Estimate {
  double loss, slack;
};

// excess_error adds row_excess up, without the gain, over a range of tiles. |w| + |q| must not pass 16.
//
// At tolerance 0 the dendrites that it skips on a tile are each negligible, also beside the largest so
// far, and so is their sum. Above that it skips all that stay below the tolerance. A row's error rises or
// falls steadily with V, so it lies between its values without them and with all at their ceilings.
DEVICE Estimate excess_error(const Table& t, int first, int end, Neuron neuron, float tolerance) {
  const float groups = (t.dendrites + 31) / 32;
  double sum = 0;
  float doubt = 0;
  KEEP_LOOP for (int tile = first; tile < end; tile++) {
    float membrane[lane_rows] = {}, largest = 0, skipped = 0, excess = 0;
    const auto pick = [&](int, float c) {
      float floor = tolerance * gain;
      if (tolerance > 0) {
        skipped += warp_sum(c > floor ? 0 : c);
      } else {
        largest = fmaxf(largest, warp_max(c));
        floor = negligible * fminf(largest, gain);
        while (warp_sum(c > floor ? 0 : c) * groups > negligible_sum * gain) floor *= 0.25f;
      }
      return votes(c > floor);
    };
    each_dendrite<false>(t, tile, neuron, pick, [&](int, int r, float z) { membrane[r] += z; });
    UNROLL for (int r = 0; r < lane_rows; r++) {
      const float target = t.target.get(row_of(tile, r)), without = row_excess(membrane[r], target);
      const float half = tolerance > 0 ? (row_excess(membrane[r] + skipped, target) - without) / 2 : 0;
      excess += without + half;
      doubt += fabsf(half);
    }
    sum += excess;
  }
  return {warp_sum(sum) * (1.0 / gain), warp_sum(doubt) * (1.0 / gain)};
}
