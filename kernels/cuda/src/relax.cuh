// The sums of an epoch of offline relaxation, for 16 learners. They follow RelaxOffline in package
// kernels, and add in its order.
#pragma once

constexpr int learners = 16, block_rows = 240, relax_tile = 8;

// Sides numbers the vectors of V that hold a class's bounds.
struct alignas(8) Sides {
  int low, high;
};

// Relaxation mirrors relaxationState in relaxation.go.
struct Relaxation {
  Array<float> x;          // blocks × features × block_rows
  Array<unsigned> members; // by row: a bit for each training set that holds it
  Array<int> classes;      // by row
  Array<Sides> sides;      // by class
  Array<float> v;          // vectors × learners: the weights, and then the bounds
  Array<float> margin;     // by learner
  Array<float> reach;      // by learner: the largest violation that it heeds
  Array<unsigned> member;  // by learner: its bit of members
  // By row, a bit for each learner that has it too low, and above those one for each that has it too high.
  Array<unsigned> verdicts;
  Array<float> parts, sum; // spans × the shape of v, and their sum
  int features, vectors, blocks, span_blocks;
};

DEVICE Array<float> column(const Relaxation& r, int block, int feature) { return r.x.from(((long long)block * r.features + feature) * block_rows); }

// relax_judge has a thread for each row.
KERNEL(relax_judge) {
  with_share<Relaxation>(launch, [](const Share<Relaxation>& my) {
    const Relaxation& r = my.job;
    const long long row = my.warp * 32ll + lane();
    if (row >= (long long)r.blocks * block_rows) return;
    const int block = row / block_rows, place = row % block_rows;
    float s[learners] = {};
    KEEP_LOOP for (int i = 0; i < r.features; i++) {
      const float x = column(r, block, i).get(place);
      UNROLL for (int four = 0; four < learners / 4; four++) {
        const Four<float> w = r.v.as<Four<float>>().get(i * (learners / 4) + four);
        UNROLL for (int l = 0; l < 4; l++) s[4 * four + l] = fmaf(x, w.at[l], s[4 * four + l]);
      }
    }
    const Sides sides = r.sides.get(r.classes.get(row));
    const unsigned members = r.members.get(row);
    unsigned verdict = 0;
    UNROLL for (int l = 0; l < learners; l++) {
      if (!(members & r.member.get(l))) continue;
      const float margin = r.margin.get(l), reach = r.reach.get(l);
      const float under = r.v.get(sides.low * learners + l) + margin - s[l], over = s[l] - (r.v.get(sides.high * learners + l) - margin);
      verdict |= unsigned(under >= 0 && under <= reach) << l | unsigned(over >= 0 && over <= reach) << (learners + l);
    }
    r.verdicts.set(row, verdict);
  });
}

// pull adds up one feature of the rows that a learner has wrong, with the sign that would mend them.
DEVICE float pull(const Relaxation& r, int first, int end, int feature, int learner) {
  float sum = 0;
  KEEP_LOOP for (int block = first; block < end; block++) {
    const Array<Four<float>> xs = column(r, block, feature).as<Four<float>>();
    const Array<Four<unsigned>> verdicts = r.verdicts.from((long long)block * block_rows).as<Four<unsigned>>();
    KEEP_LOOP for (int tile = 0; tile < block_rows / relax_tile; tile++) {
      float even_odd[2] = {sum, 0};
      UNROLL for (int half = 0; half < 2; half++) {
        const Four<float> x = xs.get(2 * tile + half);
        const Four<unsigned> verdict = verdicts.get(2 * tile + half);
        UNROLL for (int i = 0; i < 4; i++) {
          const unsigned sides = verdict.at[i] >> learner & (1 | 1 << learners);
          even_odd[i % 2] = fmaf(x.at[i], sides == 1 ? 1 : sides == 1 << learners ? -1 : 0, even_odd[i % 2]);
        }
      }
      sum = even_odd[0] + even_odd[1];
    }
  }
  return sum;
}

// pushes counts the violated vectors of a learner that involve one bound.
DEVICE int pushes(const Relaxation& r, int first, int end, int bound, int learner) {
  int count = 0;
  for (long long row = (long long)first * block_rows; row < (long long)end * block_rows; row++) {
    const Sides sides = r.sides.get(r.classes.get(row));
    const unsigned verdict = r.verdicts.get(row) >> learner;
    count += (verdict & (sides.low == bound)) + (verdict >> learners & (sides.high == bound));
  }
  return count;
}

// relax_add has a warp for each span and pair of vectors.
KERNEL(relax_add) {
  with_share<Relaxation>(launch, [](const Share<Relaxation>& my) {
    const Relaxation& r = my.job;
    const int pairs = (r.vectors + 1) / 2, span = my.warp / pairs, vector = my.warp % pairs * 2 + lane() / learners, learner = lane() % learners;
    if (vector >= r.vectors) return;
    const int first = span * r.span_blocks, end = first + r.span_blocks < r.blocks ? first + r.span_blocks : r.blocks;
    const float part = vector < r.features ? pull(r, first, end, vector, learner) : pushes(r, first, end, vector, learner);
    r.parts.set(((long long)span * r.vectors + vector) * learners + learner, part);
  });
}

// relax_total has a thread for each element of the sum.
KERNEL(relax_total) {
  with_share<Relaxation>(launch, [](const Share<Relaxation>& my) {
    const Relaxation& r = my.job;
    const int i = my.warp * 32 + lane(), size = r.vectors * learners;
    if (i >= size) return;
    float sum = 0;
    for (int span = 0; span * r.span_blocks < r.blocks; span++) sum += r.parts.get((long long)span * size + i);
    r.sum.set(i, sum);
  });
}
