// The instructions that C lacks, or has with other results than NumPy's.

// Integers wrap around, so they are computed as unsigned ones.
template <class T> struct Wrapping { typedef u32 type; };
template <> struct Wrapping<i64> { typedef u64 type; };
template <> struct Wrapping<float> { typedef float type; };
template <> struct Wrapping<double> { typedef double type; };
template <class T> DEVICE typename Wrapping<T>::type wrapping(T x) { return x; }
// An integer's bits, without copies of its sign.
template <class T> DEVICE typename Wrapping<T>::type zero_extended(T x) {
  return wrapping(x) & (typename Wrapping<T>::type)(~0ull >> (64 - 8 * sizeof(T)));
}

template <class T> DEVICE T op_add(T a, T b) { return (T)(wrapping(a) + wrapping(b)); }
template <class T> DEVICE T op_sub(T a, T b) { return (T)(wrapping(a) - wrapping(b)); }
template <class T> DEVICE T op_mul(T a, T b) { return (T)(wrapping(a) * wrapping(b)); }
template <class T> DEVICE T op_neg(T a) { return (T)-wrapping(a); }
template <class T> DEVICE T op_not(T a) { return (T)~a; }
DEVICE bool op_not(bool a) { return !a; }
template <class T> DEVICE T op_abs(T a) { return a > 0 ? a : op_neg(a); }
DEVICE float op_abs(float a) { return fabs(a); }
DEVICE double op_abs(double a) { return fabs(a); }
// A NaN on either side wins.
template <class T> DEVICE T op_max(T a, T b) { return b < a || a != a ? a : b; }
template <class T> DEVICE T op_min(T a, T b) { return a < b || a != a ? a : b; }

// What does not fit becomes the lowest integer, as on x86-64.
template <class T> DEVICE i32 to_i32(T x) { return fabs(x) < (T)0x1p31 ? (i32)x : (i32)(1u << 31); }
template <class T> DEVICE i64 to_i64(T x) { return fabs(x) < (T)0x1p63 ? (i64)x : (i64)(1ull << 63); }

// Nothing traps: the caller reports a zero divisor.
template <class T> DEVICE T op_mod(T a, T b) {
  T rest = b == 0 || (i64)b == -1 ? 0 : a % b;
  return rest != 0 && (rest ^ b) >> (8 * sizeof(T) - 1) == -1 ? rest + b : rest;
}
template <class T> DEVICE T op_floordiv(T a, T b) {
  if (b == 0 || (i64)b == -1) return op_neg(a);
  T whole = a / b, rest = a - whole * b;
  return rest != 0 && (rest ^ b) >> (8 * sizeof(T) - 1) == -1 ? whole - 1 : whole;
}

template <class T> DEVICE bool shifts(T count) { return zero_extended(count) < 8 * sizeof(T); }
template <class T> DEVICE T op_shift_left(T x, T n) { return shifts(n) ? wrapping(x) << n : 0; }
template <class T> DEVICE T op_shift_in_zeros(T x, T n) {
  return shifts(n) ? zero_extended(x) >> n : 0;
}
template <class T> DEVICE T op_shift_in_signs(T x, T n) {
  return x >> (shifts(n) ? (int)n : 8 * (int)sizeof(T) - 1);
}
DEVICE u8 op_shift_in_signs(u8 x, u8 n) { return op_shift_in_signs((i8)x, (i8)n); }

template <class T, class N> DEVICE T by_squaring(T base, N count) {
  T result = 1;
  for (; count; count >>= 1, base *= base)
    if (count & 1) result *= base;
  return result;
}
template <class T> DEVICE T op_integer_power(T x, T y) {
  return (T)by_squaring(wrapping(x), zero_extended(y));
}
template <class T> DEVICE T op_gcd(T x, T y) {
  auto a = zero_extended(x), b = zero_extended(y);
  while (b) {
    auto rest = a % b;
    a = b, b = rest;
  }
  return (T)a;
}

template <u32 MULTIPLIER, u32 KEY_STEP, int ROUNDS> DEVICE i64 philox(i64 counter, i64 key) {
  u32 low = (u32)counter, high = (u32)(counter >> 32);
  UNROLL for (int round = 0; round < ROUNDS; round++) {
    u64 product = (u64)low * MULTIPLIER;
    low = (u32)(product >> 32) ^ ((u32)key + round * KEY_STEP) ^ high;
    high = (u32)product;
  }
  return (i64)((u64)high << 32 | low);
}

template <class T> DEVICE bool opposed(T rest, T y) { return rest != 0 && (rest < 0) != (y < 0); }
template <class T> DEVICE T op_floor_remainder(T x, T y) {
  T rest = fmod(x, y);
  return copysign(opposed(rest, y) ? rest + y : rest, y);
}
template <class T> DEVICE T op_floor_quotient(T x, T y) {
  T rest = fmod(x, y), near = (x - rest) / y - (T)opposed(rest, y), whole = floor(near);
  return y == 0 ? x / y : copysign(near - whole > (T)0.5 ? whole + 1 : whole, x / y);
}

// That of C's frexp, as a float.
template <class T> DEVICE T op_exponent(T x) { return x != 0 && x - x == 0 ? logb(x) + 1 : 0; }
template <class T> DEVICE T op_ldexp(T x, T y) {
  y = op_max(op_min(y, (T)4096), (T)-4096);
  T whole = trunc(y);
  return ldexp(whole == y ? x : x * exp2(y - whole), to_i32(whole));
}

// The library's powf can miss a result that the format holds, such as 10 ** 2.
DEVICE float op_power(float x, float y) {
  if (!(fabs(y) <= 64 && y == trunc(y))) return pow(x, y);
  double result = by_squaring((double)x, (u32)fabs(y));
  return (float)(y < 0 ? 1 / result : result);
}
DEVICE double op_power(double x, double y) { return pow(x, y); }
