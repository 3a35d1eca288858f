// The stand-in for src/hardware.cuh. A warp is 32 fibers, and warps run one after another.
//
// It stops a kernel for what a GPU would punish or get wrong only sometimes: an access outside its
// array or allocation, a misaligned one, a read of what nothing wrote, two warps of a launch or two
// unsynchronised lanes that race for a word, and lanes that do not meet at the same exchange.
#pragma once

#undef _FORTIFY_SOURCE // it would refuse to jump between stacks
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include <map>

namespace standin {

// Use is a word's last write and read. Time moves on with each launch, warp and warp_sync.
struct Use {
  uint32_t written, read;
  uint8_t writer, reader;
};
constexpr uint32_t never = 0, by_host = 1;
constexpr uint8_t several = 32;

struct Allocation {
  uint64_t address, size;
  char* bytes;
  Use* uses;
};

// Memory is one card's. Its addresses mean nothing to the host, or to another card.
struct Memory {
  std::map<uint64_t, Allocation> allocations;
  Allocation last{};

  // find returns the allocation that holds a whole range.
  const Allocation* find(uint64_t address, uint64_t size) {
    if (address - last.address >= last.size) {
      auto after = allocations.upper_bound(address);
      if (after == allocations.begin()) return nullptr;
      last = (--after)->second;
    }
    return address - last.address + size <= last.size ? &last : nullptr;
  }

  void add(uint64_t address, uint64_t size) {
    allocations[address] = {address, size, (char*)malloc(size), (Use*)calloc(size / 4 + 1, sizeof(Use))};
  }

  void remove(uint64_t address) {
    free(allocations[address].bytes);
    free(allocations[address].uses);
    allocations.erase(address);
    last = {};
  }
};

// Meeting is where a lane waits for the others: a line of the source and a mask.
enum : int { finished = -1, synchronising = -2, voting = -3 };
struct Meeting {
  int line, mask;
};

inline struct Warp {
  Memory* memory;
  void (*kernel)(const void*);
  const void* parameter;
  long long number;
  int lane;
  uint32_t launch_time, warp_time, now = by_host;
  const char* fault;
  long long exponentials;
  float exp2_error = 1; // a factor, to play a card that computes wrongly

  Meeting meetings[32];
  uint64_t offered[32], exchanged[32];
  bool started[32];
  jmp_buf scheduler, lanes[32];
  ucontext_t starts[32];
  char stacks[32][64 << 10];
} warp;

[[noreturn]] inline void fault(const char* what) {
  warp.fault = what;
  memset(warp.started, 0, sizeof warp.started);
  _longjmp(warp.scheduler, 1);
}

__attribute__((noinline)) inline void meet(int line, int mask, uint64_t value) {
  warp.meetings[warp.lane] = {line, mask};
  warp.offered[warp.lane] = value;
  if (!_setjmp(warp.lanes[warp.lane])) _longjmp(warp.scheduler, 1);
}

inline void lane_main() {
  for (;;) {
    warp.kernel(warp.parameter);
    meet(0, finished, 0);
  }
}

// resume runs a lane up to its next meeting.
__attribute__((noinline)) inline void resume(int lane) {
  warp.lane = lane;
  if (_setjmp(warp.scheduler)) return;
  if (warp.started[warp.lane]) _longjmp(warp.lanes[warp.lane], 1);
  warp.started[warp.lane] = true;
  ucontext_t* start = &warp.starts[warp.lane];
  getcontext(start);
  start->uc_stack = {warp.stacks[warp.lane], 0, sizeof warp.stacks[0]};
  makecontext(start, lane_main, 0);
  setcontext(start);
}

// run runs a kernel, and returns its fault if it has one.
inline const char* run(Memory& memory, void (*kernel)(const void*), const void* parameter, long long warps) {
  warp.memory = &memory, warp.kernel = kernel, warp.parameter = parameter, warp.fault = nullptr;
  warp.launch_time = ++warp.now;
  for (warp.number = warps - 1; warp.number >= 0; warp.number--) {
    warp.warp_time = ++warp.now;
    do {
      for (int lane = 0; lane < 32; lane++) {
        if (resume(lane); warp.fault) return warp.fault;
        if (memcmp(&warp.meetings[lane], &warp.meetings[0], sizeof(Meeting))) {
          memset(warp.started, 0, sizeof warp.started);
          return "the lanes of a warp diverge at an exchange, a vote or a warp_sync";
        }
      }
      memcpy(warp.exchanged, warp.offered, sizeof warp.offered);
      warp.now += warp.meetings[0].mask == synchronising;
    } while (warp.meetings[0].mask != finished);
  }
  return nullptr;
}

inline bool by_another_warp(uint32_t time) { return time >= warp.launch_time && time < warp.warp_time; }
inline bool races(uint32_t time, uint8_t lane) { return by_another_warp(time) || (time == warp.now && lane != warp.lane); }

// touch checks an access and returns where its bytes are.
inline char* touch(uint64_t address, size_t size, size_t alignment, bool write) {
  const Allocation* a = warp.memory->find(address, size);
  if (!a) fault("an access is outside every allocation of the card");
  if (address % alignment) fault("an access is misaligned");
  for (Use *u = a->uses + (address - a->address) / 4, *end = u + size / 4; u < end; u++) {
    if (races(u->written, u->writer) || (write && races(u->read, u->reader))) fault("two threads race for a word");
    if (write) {
      u->written = warp.now, u->writer = warp.lane;
    } else if (u->written == never) {
      fault("a word is read that nothing wrote");
    } else if (!by_another_warp(u->read)) {
      u->reader = races(u->read, u->reader) ? several : warp.lane, u->read = warp.now;
    }
  }
  return a->bytes + (address - a->address);
}

inline float flush(float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; }

// roughen spoils the last bit, since the special function unit does not round exactly.
inline float roughen(float x) {
  uint32_t bits;
  memcpy(&bits, &x, 4);
  if (bits & 0x7fffff) bits ^= bits >> 1 & 1;
  memcpy(&x, &bits, 4);
  return flush(x);
}

} // namespace standin

#define DEVICE inline
#define UNROLL
#define KEEP_LOOP

struct Launch;
using Kernel = void (*)(const void*);
inline std::map<const char*, Kernel> kernels;

#define KERNEL(name)                                                                                            \
  static void name(const Launch& launch);                                                                       \
  static const Kernel name##_listed = kernels[#name] = [](const void* launch) { name(*(const Launch*)launch); }; \
  static void name(const Launch& launch)

template <class T> struct Array {
  uint64_t address;
  long long length;

  char* at(long long i, bool write) const {
    if (i < 0 || i >= length) standin::fault("an index is outside its array");
    return standin::touch(address + i * sizeof(T), sizeof(T), alignof(T), write);
  }
  T get(long long i) const {
    T value;
    memcpy(&value, at(i, false), sizeof value);
    return value;
  }
  void set(long long i, T value) const { memcpy(at(i, true), &value, sizeof value); }
  Array from(long long first) const { return {address + first * sizeof(T), first < 0 ? 0 : length - first}; }
  template <class U> Array<U> as() const { return {address, length * (long long)sizeof(T) / (long long)sizeof(U)}; }
};

inline int lane() { return standin::warp.lane; }
inline long long warp_in_grid() { return standin::warp.number; }

template <class T> T exchange(T value, int mask, int line = __builtin_LINE()) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  standin::meet(line, mask, bits);
  memcpy(&value, &standin::warp.exchanged[lane() ^ mask], sizeof value);
  return value;
}

inline unsigned votes(bool vote, int line = __builtin_LINE()) {
  standin::meet(line, standin::voting, vote);
  unsigned bits = 0;
  for (int i = 0; i < 32; i++) bits |= standin::warp.exchanged[i] << i;
  return bits;
}

inline void warp_sync(int line = __builtin_LINE()) { standin::meet(line, standin::synchronising, 0); }

inline int bit_count(unsigned bits) { return __builtin_popcount(bits); }
inline int bit_length(unsigned bits) { return bits ? 32 - __builtin_clz(bits) : 0; }
inline unsigned to_bits(float x) { return __builtin_bit_cast(unsigned, x); }
inline float from_bits(unsigned bits) { return __builtin_bit_cast(float, bits); }

inline float fast_exp2(float x) {
  standin::warp.exponentials++;
  return standin::roughen(exp2f(x) * standin::warp.exp2_error);
}
inline float fast_reciprocal(float x) { return standin::roughen(1 / standin::flush(x)); }
