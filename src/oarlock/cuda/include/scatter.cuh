// Scatters. A bad index sets the fault flag, and its update is dropped.

struct Places {
  Lines<i64> indices;
  i64 size;
  i32* fault;
  // Negative if there is none.
  __device__ i64 at(i64 number) const {
    i64 index = *indices.at(0, number);
    index += index < 0 ? size : 0;
    if ((u64)index < (u64)size) return index;
    *fault = 1;
    return -1;
  }
};

DEVICE i64 thread_number() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }

// A thread makes all the updates to one column, in order.
template <class T, class F>
DEVICE void scatter_in_order(Lines<T> updates, Places places, Lines<T> target, i64 count,
                             Divisor length, Divisor inner, F combine) {
  i64 outer = thread_number();
  if (outer >= count) return;
  const i64 column = digit(outer, inner);
  for (i64 number = 0; number < length.count; number++)
    if (const i64 place = places.at(number); place >= 0) {
      T* to = target.at(outer, place) + column;
      *to = combine(widen(*to), widen(updates.at(outer, number)[column]));
    }
}

// A thread makes one update, by `apply(where, update, place, number)`.
template <class T, class F>
DEVICE void scatter_at_once(Lines<T> updates, Places places, Lines<T> target, i64 count,
                            Divisor length, Divisor inner, F apply) {
  i64 outer = thread_number();
  if (outer >= count) return;
  const i64 column = digit(outer, inner), number = digit(outer, length), place = places.at(number);
  const T update = updates.at(outer, number)[column];
  if (place >= 0) apply(target.at(outer, place) + column, update, place, number);
}

// Run twice, first to CLEAR, it leaves the number of the last update to each place that has one.
template <bool CLEAR, class N> DEVICE void find_last(Places places, N* last, i64 length) {
  const i64 number = thread_number(), place = number < length ? places.at(number) : -1;
  if (place < 0) return;
  if (CLEAR) last[place] = 0;
  else atomicMax(last + place, (N)number);
}

template <int BYTES> struct Word { typedef u32 type; };
template <> struct Word<8> { typedef u64 type; };

// A narrow element is changed within its aligned word, which no allocation ends in the middle of.
template <class T, class F> DEVICE void atomically(T* at, T update, F combine) {
  typedef typename Word<sizeof(T)>::type W;
  const int slot = (u64)at % sizeof(W) / sizeof(T);
  W *word = (W*)(at - slot), seen = sizeof(T) < 4 ? atomicCAS(word, (W)0, (W)0) : *word;
  for (;;) {
    T parts[sizeof(W) / sizeof(T)];
    W wanted, before = seen;
    memcpy(parts, &seen, sizeof(W));
    UNROLL for (int n = 0; n < sizeof(W) / sizeof(T); n++)
      if (n == slot) parts[n] = combine(widen(parts[n]), widen(update));
    memcpy(&wanted, parts, sizeof(W));
    if (wanted == before || (seen = atomicCAS(word, before, wanted)) == before) return;
  }
}

template <class T> DEVICE void add_atomically(T* at, T x) {
  if constexpr (sizeof(T) < 4) atomically(at, x, [](auto a, auto b) { return op_add(a, b); });
  else atomicAdd((typename Wrapping<T>::type*)at, wrapping(x));
}
