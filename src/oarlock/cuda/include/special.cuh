// Gamma and Bessel functions. They are computed in float64, whatever their type.

#define OARLOCK_PI 3.141592653589793

// In float32 the library loses digits near the negative zeros.
DEVICE float op_lgamma(float x) { return (float)lgamma((double)x); }

// Both move the argument up to where Stirling's series holds, and reflect a negative one.
DEVICE float op_digamma(float x) {
  double a = x < 0 ? 1.0 - x : x, product = 1, slope = 0;
  for (; a < 8; a += 1) slope = slope * a + product, product *= a;
  double u = 1 / a, z = u * u;
  double series = 1. / 12 - z * (1. / 120 - z * (1. / 252 - z * (1. / 240 - z * (1. / 132))));
  double direct = log(a) - u * (0.5 + u * series) - slope / product;
  if (x == 0) return -1 / x;
  if (!(x < 0)) return (float)direct;
  double turn = (double)x - rint((double)x);
  return (float)(turn == 0 ? turn / turn : direct - OARLOCK_PI * cospi(turn) / sinpi(turn));
}

template <class T> DEVICE T op_trigamma(T x) {
  double a = x < 0 ? 1.0 - x : x, near = 0;
  int steps = a < 12 ? 12 : 0;
  for (int k = steps - 1; k >= 0; k--) near += 1 / ((a + k) * (a + k));
  double u = 1 / (a + steps), z = u * u, late = 5. / 66 - z * (691. / 2730 - z * (7. / 6));
  double series = 1. / 6 - z * (1. / 30 - z * (1. / 42 - z * (1. / 30 - z * late)));
  double direct = near + u * (1 + u * (0.5 + u * series));
  if (!(x < 0)) return (T)direct;
  double sine = sinpi((double)x);
  return (T)(OARLOCK_PI * OARLOCK_PI / (sine * sine) - direct);
}

// The Bessel function of order 0 or 1 times exp(-|x|). Far out it is Hankel's series.
template <int ORDER> DEVICE double scaled_bessel(double x) {
  double size = fabs(x), u = 0.125 / size, m = 4 * ORDER;
  if (size < 500) return (ORDER ? cyl_bessel_i1(x) : cyl_bessel_i0(x)) * exp(-size);
  double series = 1 - (m - 1) * u * (1 - (m - 9) * u / 2 * (1 - (m - 25) * u / 3));
  return copysign(series / sqrt(2 * OARLOCK_PI * size), ORDER ? x : 1.0);
}
DEVICE float op_i0e(float x) { return (float)scaled_bessel<0>(x); }
DEVICE float op_i1e(float x) { return (float)scaled_bessel<1>(x); }
DEVICE float op_i0(float x) { return (float)cyl_bessel_i0((double)op_min(fabs(x), 100.f)); }
DEVICE float op_i1(float x) {
  return copysign((float)cyl_bessel_i1((double)op_min(fabs(x), 100.f)), x);
}
