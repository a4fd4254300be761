// Sums of products over strided axes, without tensor cores: for what NVIDIA's libraries decline.

struct Offsets { i64 a, b, c; };
struct Axis { Divisor extent; Offsets strides; };
// Several axes that count as one, the innermost first.
template <int N> struct Axes {
  i64 count;
  Axis axes[N];
  __device__ Offsets at(i64 number) const {
    Offsets sum = {0, 0, 0};
    UNROLL for (int n = 0; n < N; n++) {
      const i64 index = n + 1 < N ? digit(number, axes[n].extent) : number;
      const Offsets step = axes[n].strides;
      sum = {sum.a + index * step.a, sum.b + index * step.b, sum.c + index * step.c};
    }
    return sum;
  }
};

// A block of 256 threads makes 64 by 64 results from `share` of the depth, 16 terms at a time.
// A_DEEP and B_DEEP say whether neighbouring threads read along the depth.
template <class S, bool A_DEEP, bool B_DEEP, class A, class B, class C, int L, int M, int K>
DEVICE void product(const A* a, const B* b, C* c, Axes<L> batch, Axes<M> rows, Axes<1> columns,
                    Axes<K> depth, Divisor across, Divisor down, Divisor parts, i64 share,
                    i64 part_stride) {
  constexpr int SIDE = 64, DEEP = 16, OWN = 4;
  __shared__ S left[DEEP][SIDE + 1], right[DEEP][SIDE + 1];
  __shared__ Offsets row_at[SIDE], column_at[SIDE];
  const int thread = threadIdx.x, x = thread % 16, y = thread / 16;
  i64 rest = blockIdx.x;
  const i64 first = digit(rest, across) * SIDE, top = digit(rest, down) * SIDE;
  const i64 part = digit(rest, parts), end = least((part + 1) * share, depth.count);
  const Offsets base = batch.at(rest);
  if (thread < SIDE) {
    row_at[thread] = rows.at(least(top + thread, rows.count - 1));
    column_at[thread] = columns.at(least(first + thread, columns.count - 1));
  }
  double totals[OWN][OWN] = {};
  for (i64 near = part * share; near < end; near += 16 * DEEP) {
    S sums[OWN][OWN] = {};
    for (i64 at = near; at < least<i64>(near + 16 * DEEP, end); at += DEEP) {
      __syncthreads();
      UNROLL for (int n = 0; n < OWN; n++) {
        int k = A_DEEP ? x : thread / SIDE + OWN * n, i = A_DEEP ? y + 16 * n : thread % SIDE;
        left[k][i] = at + k < end ? widen(a[base.a + row_at[i].a + depth.at(at + k).a]) : 0;
        k = B_DEEP ? x : thread / SIDE + OWN * n, i = B_DEEP ? y + 16 * n : thread % SIDE;
        right[k][i] = at + k < end ? widen(b[base.b + column_at[i].b + depth.at(at + k).b]) : 0;
      }
      __syncthreads();
      UNROLL for (int k = 0; k < DEEP; k++)
        UNROLL for (int i = 0; i < OWN; i++)
          UNROLL for (int j = 0; j < OWN; j++)
            sums[i][j] = fma(left[k][y + 16 * i], right[k][x + 16 * j], sums[i][j]);
    }
    UNROLL for (int i = 0; i < OWN; i++)
      UNROLL for (int j = 0; j < OWN; j++) totals[i][j] += sums[i][j];
  }
  __syncthreads();
  c += base.c + part * part_stride;
  UNROLL for (int i = 0; i < OWN; i++)
    UNROLL for (int j = 0; j < OWN; j++)
      if (top + y + 16 * i < rows.count && first + x + 16 * j < columns.count)
        put(c[row_at[y + 16 * i].c + column_at[x + 16 * j].c], (S)totals[i][j]);
}

// As `kernels.products.Window`.
struct Window {
  i64 height, width, rows, columns, taps_y, taps_x, step_y, step_x, gap_y, gap_x, pad_y, pad_x;
  i64 in_image, in_y, in_x, weight_y, weight_x, out_image, out_y, out_x;
};

// A depthwise convolution, with a thread for each result.
template <class S, class A, class B, class C>
DEVICE void depthwise(const A* a, const B* b, C* c, Window w, i64 count, Divisor channels,
                      Divisor columns, Divisor rows) {
  i64 image = (i64)blockIdx.x * blockDim.x + threadIdx.x;
  if (image >= count) return;
  const i64 channel = digit(image, channels), x = digit(image, columns), y = digit(image, rows);
  a += image * w.in_image + channel, b += channel;
  S sum = 0;
  for (i64 i = 0, row = y * w.step_y - w.pad_y; i < w.taps_y; i++, row += w.gap_y)
    for (i64 j = 0, column = x * w.step_x - w.pad_x; j < w.taps_x; j++, column += w.gap_x) {
      const bool inside = (u64)row < (u64)w.height && (u64)column < (u64)w.width;
      const S pixel = inside ? widen(a[row * w.in_y + column * w.in_x]) : 0;
      sum = fma(pixel, (S)widen(b[i * w.weight_y + j * w.weight_x]), sum);
    }
  put(c[image * w.out_image + y * w.out_y + x * w.out_x + channel], sum);
}
