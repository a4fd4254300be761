// Types, memory, indices, and what threads do together. It needs no header of CUDA's.

#define DEVICE static __device__ __forceinline__
#define UNROLL _Pragma("unroll")

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;
// Half types are only bits: they are moved and cast, never computed in.
struct f16 { u16 bits; };
struct bf16 { u16 bits; };
// A bool in memory, where any byte but 0 is true.
struct flag {
  u8 bits;
  flag() = default;
  __device__ flag(bool x) : bits(x) {}
  __device__ operator bool() const { return bits != 0; }
};

#ifdef __CUDA_ARCH__
DEVICE float float16_to_float(u16 x) {
  float y;
  asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x));
  return y;
}
DEVICE u16 float_to_float16(float x) {
  u32 y;
#if __CUDA_ARCH__ >= 800  // converting a pair has the higher throughput
  asm("cvt.rn.f16x2.f32 %0, %1, %1;" : "=r"(y) : "f"(x));
#else
  asm("{ .reg .b16 h; cvt.rn.f16.f32 h, %1; mov.b32 %0, {h, h}; }" : "=r"(y) : "f"(x));
#endif
  return (u16)y;
}
#endif

DEVICE u16 float_to_bfloat16(float x) {
  u32 y = __float_as_uint(x);
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16x2.f32 %0, %1, %1;" : "=r"(y) : "f"(x));
  return (u16)y;
#else
  return x != x ? 0x7FFF : (y + 0x7FFF + (y >> 16 & 1)) >> 16;
#endif
}

// A value in memory as the type that it is computed in, and back.
template <class T> DEVICE T widen(T x) { return x; }
DEVICE bool widen(flag x) { return x; }
DEVICE float widen(f16 x) { return float16_to_float(x.bits); }
DEVICE float widen(bf16 x) { return __uint_as_float((u32)x.bits << 16); }
template <class T, class S> DEVICE void put(T& to, S x) { to = (T)x; }
DEVICE void put(f16& to, float x) { to.bits = float_to_float16(x); }
DEVICE void put(bf16& to, float x) { to.bits = float_to_bfloat16(x); }
template <class T, class S> DEVICE T narrow(S x) {
  T y;
  put(y, x);
  return y;
}

// Consecutive elements that move in one access, of 16 bytes at most.
template <class T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack { T at[N]; };
template <int N, class T> DEVICE Pack<T, N> load(const T* from) { return *(const Pack<T, N>*)from; }
template <int N, class T> DEVICE void store(T* to, Pack<T, N> x) { *(Pack<T, N>*)to = x; }

template <class T> DEVICE T least(T a, T b) { return a < b ? a : b; }

// Divides a number that is not negative, by Granlund and Montgomery's multiplication.
struct Divisor { i64 count, factor, shift; };
DEVICE i32 quotient(i32 n, Divisor d) { return (__umulhi(n, (u32)d.factor) + n) >> (i32)d.shift; }
DEVICE i64 quotient(i64 n, Divisor d) { return (__umul64hi(n, d.factor) + n) >> (i32)d.shift; }
// Takes the last digit off a number.
template <class I> DEVICE I digit(I& rest, Divisor d) {
  I n = rest;
  rest = quotient(n, d);
  return n - rest * (I)d.count;
}

template <class T> DEVICE T shuffle(T x, int lanes) { return (T)__shfl_xor_sync(~0u, x, lanes); }

// Combines the values of a team: MEMBERS threads that are STEP apart. Each of them gets the result.
// The whole block must call it. `slots` is shared memory with room for a T for each thread.
template <int STEP, int MEMBERS, class T, class F> DEVICE T across(T x, void* slots, F combine) {
  constexpr int SPAN = STEP * MEMBERS, GAP = STEP > 32 ? STEP : 32;
  UNROLL for (int lanes = STEP; lanes < SPAN && lanes < 32; lanes *= 2)
    x = combine(x, shuffle(x, lanes));
  if constexpr (SPAN > GAP) {
    __syncthreads();
    ((T*)slots)[threadIdx.x] = x;
    __syncthreads();
    const T* first = (T*)slots + threadIdx.x / SPAN * SPAN + threadIdx.x % STEP;
    x = first[0];
    UNROLL for (int at = GAP; at < SPAN; at += GAP) x = combine(x, first[at]);
  }
  return x;
}

// An operand with three axes, the last of them consecutive.
template <class T> struct Lines {
  T* start;
  i64 stride, step;
  __device__ T* at(i64 outer, i64 index) const { return start + outer * stride + index * step; }
};
