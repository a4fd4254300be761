// What CUDA C has built in, for a host compiler. It includes no header, to compile quickly.

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads) __attribute__((used))
// One block runs at a time.
#define __shared__ static

struct Index { unsigned x, y, z; };
extern "C" {
extern Index threadIdx, blockIdx, blockDim, gridDim;
void shim_barrier(int line);
// Each lane of the warp gives a word, and gets that of lane `from`.
unsigned long long shim_exchange(unsigned mask, unsigned long long word, int from, int line);
// Some byte of it must be in a buffer: a GPU's allocations do not end within a word.
void shim_check_word(const void* at, int size);
float float16_to_float(unsigned short);
unsigned short float_to_float16(float);
float erfinvf(float);
double shim_bessel(double x, int order);
double shim_sinpi(double x, double quarter_turns);
}

#define __syncthreads() shim_barrier(__LINE__)
#define memcpy __builtin_memcpy
#define SHIM_UNCHECKED __attribute__((no_sanitize("kernel-address")))
#define SHIM_INLINE static inline

template <class T> SHIM_INLINE T shim_shuffle(unsigned mask, T x, int from, int line) {
  static_assert(sizeof(T) >= 4, "CUDA shuffles words");
  unsigned long long word = 0;
  __builtin_memcpy(&word, &x, sizeof x);
  word = shim_exchange(mask, word, from, line);
  __builtin_memcpy(&x, &word, sizeof x);
  return x;
}
#define __shfl_xor_sync(mask, v, lanes) shim_shuffle(mask, +(v), threadIdx.x % 32 ^ (lanes), __LINE__)

// No thread runs between barriers but one, so every update is atomic.
template <class T> static T atomicAdd(T* at, T x) { T old = *at; *at = old + x; return old; }
template <class T> static T atomicMax(T* at, T x) { T old = *at; *at = x > old ? x : old; return old; }
template <class T> SHIM_UNCHECKED static T atomicCAS(T* at, T expected, T x) {
  shim_check_word(at, sizeof x);
  T old = *at;
  if (old == expected) *at = x;
  return old;
}

SHIM_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
SHIM_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
SHIM_INLINE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
SHIM_INLINE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
SHIM_INLINE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
SHIM_INLINE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}

#define SHIM_MATHS(name, parameters, ...) \
  SHIM_INLINE float name parameters(float) { return __builtin_##name##f(__VA_ARGS__); } \
  SHIM_INLINE double name parameters(double) { return __builtin_##name(__VA_ARGS__); }
#define SHIM_X(T) (T x)
#define SHIM_XY(T) (T x, T y)
#define SHIM_XYZ(T) (T x, T y, T z)
#define SHIM_XN(T) (T x, int n)
#define SHIM_1(name) SHIM_MATHS(name, SHIM_X, x)
#define SHIM_2(name) SHIM_MATHS(name, SHIM_XY, x, y)
SHIM_1(fabs) SHIM_1(floor) SHIM_1(ceil) SHIM_1(trunc) SHIM_1(rint) SHIM_1(sqrt) SHIM_1(logb)
SHIM_1(exp) SHIM_1(exp2) SHIM_1(expm1) SHIM_1(log) SHIM_1(log2) SHIM_1(log10) SHIM_1(log1p)
SHIM_1(sin) SHIM_1(cos) SHIM_1(tan) SHIM_1(asin) SHIM_1(acos) SHIM_1(atan) SHIM_1(erf)
SHIM_1(sinh) SHIM_1(cosh) SHIM_1(tanh) SHIM_1(asinh) SHIM_1(acosh) SHIM_1(atanh) SHIM_1(lgamma)
SHIM_2(copysign) SHIM_2(nextafter) SHIM_2(hypot) SHIM_2(atan2) SHIM_2(fmod) SHIM_2(pow)
SHIM_MATHS(fma, SHIM_XYZ, x, y, z) SHIM_MATHS(ldexp, SHIM_XN, x, n)
SHIM_INLINE double sinpi(double x) { return shim_sinpi(x, 0); }
SHIM_INLINE double cospi(double x) { return shim_sinpi(x, 1); }
SHIM_INLINE double cyl_bessel_i0(double x) { return shim_bessel(x, 0); }
SHIM_INLINE double cyl_bessel_i1(double x) { return shim_bessel(x, 1); }
