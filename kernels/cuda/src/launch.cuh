// How one launch is shared among many jobs. The structures mirror those of round.go.
#pragma once

// Four is what a thread loads at once.
template <class T> struct alignas(16) Four {
  T at[4];
};

// Entry gives a job its run of warps.
struct Entry {
  Array<char> job;
  long long first_warp;
  unsigned first_step;
  int steps; // in this round
};

struct Launch {
  Array<Entry> entries; // by rising first_warp
  long long first_warp, end_warp;
  int count;
  int turn; // the step, counted from the start of the round
};

// Share is one warp's part of a launch.
template <class Job> struct Share {
  Job job;
  int warp, step; // both counted within the job
  int turn;
};

// with_share calls work with this warp's share, if it has one.
template <class Job, class Work> DEVICE void with_share(const Launch& launch, Work work) {
  const long long warp = launch.first_warp + warp_in_grid();
  if (warp >= launch.end_warp) return;
  int low = 0;
  for (int high = launch.count; high - low > 1;) {
    const int middle = (low + high) / 2;
    if (launch.entries.get(middle).first_warp <= warp) {
      low = middle;
    } else {
      high = middle;
    }
  }
  const Entry e = launch.entries.get(low);
  if (launch.turn >= e.steps) return;
  work(Share<Job>{e.job.as<Job>().get(0), int(warp - e.first_warp), int(e.first_step + launch.turn), launch.turn});
}

struct Copy {
  Array<unsigned> from, to;
};

// copy_words has a warp for each Copy, and those stand in place of the entries. It lets the small
// transfers of hundreds of jobs cross the bus as one.
KERNEL(copy_words) {
  if (warp_in_grid() >= launch.end_warp) return;
  const Copy c = launch.entries.as<Copy>().get(warp_in_grid());
  for (int i = lane(); i < c.from.length; i += 32) c.to.set(i, c.from.get(i));
}

// These give every lane the same bits, whatever else runs: the order of the additions is fixed.
template <class T> DEVICE T warp_sum(T value) {
  UNROLL for (int mask = 16; mask > 0; mask /= 2) value += exchange(value, mask);
  return value;
}

DEVICE float warp_max(float value) {
  UNROLL for (int mask = 16; mask > 0; mask /= 2) value = fmaxf(value, exchange(value, mask));
  return value;
}

// total adds up the first n values of an array.
DEVICE double total(Array<double> values, int n) {
  double sum = 0;
  KEEP_LOOP for (int i = lane(); i < n; i += 32) sum += values.get(i);
  return warp_sum(sum);
}
