// What the kernels use of the GPU. The stand-in driver has its own version of this file alone.
//
// There is no shared memory and no block barrier: the unit of work is a warp. All 32 lanes must
// reach each of exchange, votes and warp_sync together.
#pragma once

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define KEEP_LOOP _Pragma("unroll 1")

// Five blocks of four warps on a multiprocessor leave a thread 96 registers. With fewer, ptxas
// spills, and waits for each load of the inner loop in turn.
#define KERNEL(name) extern "C" __global__ void __launch_bounds__(128, 5) name(const Launch launch)

// Array is a range of device memory. Only the stand-in checks an index against the length.
template <class T> struct Array {
  T* data;
  long long length;

  DEVICE T get(long long i) const {
    __builtin_assume(__isGlobal(data));
    return data[i];
  }
  DEVICE void set(long long i, T value) const {
    __builtin_assume(__isGlobal(data));
    data[i] = value;
  }
  DEVICE Array from(long long first) const { return {data + first, length - first}; }
  template <class U> DEVICE Array<U> as() const { return {(U*)data, length * (long long)sizeof(T) / (long long)sizeof(U)}; }
};

DEVICE int lane() { return threadIdx.x % 32; }
DEVICE long long warp_in_grid() { return blockIdx.x * 4ll + threadIdx.x / 32; }

// exchange returns the value of the lane whose number differs from this one's by the bits of mask.
template <class T> DEVICE T exchange(T value, int mask) { return __shfl_xor_sync(~0u, value, mask); }
DEVICE unsigned votes(bool vote) { return __ballot_sync(~0u, vote); }
// warp_sync orders the memory accesses of a warp's lanes.
DEVICE void warp_sync() { __syncwarp(); }

DEVICE int bit_count(unsigned bits) { return __popc(bits); }
DEVICE int bit_length(unsigned bits) { return 32 - __clz(bits); }
DEVICE unsigned to_bits(float x) { return __float_as_uint(x); }
DEVICE float from_bits(unsigned bits) { return __uint_as_float(bits); }

// These are one instruction of the special function unit each, good to 2 units in the last place.
// They take and give 0 in place of a denormal.
DEVICE float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
DEVICE float fast_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
