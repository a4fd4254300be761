// The positions of a row's best elements, in order. Of equal ones the first is the better.

// Signed integers in the order of the elements, with NaN last and the two zeros equal.
template <class T> DEVICE i32 rank_of(T x) { return widen(x); }
DEVICE i64 rank_of(i64 x) { return x; }
DEVICE i32 rank_of(float x) {
  const i32 bits = x != x ? 0x7FC00000 : __float_as_uint(x == 0 ? 0 : x);
  return bits < 0 ? bits ^ 0x7FFFFFFF : bits;
}
DEVICE i64 rank_of(double x) {
  const i64 bits = x != x ? 0x7FF8000000000000ll : __double_as_longlong(x == 0 ? 0 : x);
  return bits < 0 ? bits ^ 0x7FFFFFFFFFFFFFFFll : bits;
}

template <class K> struct Candidate {
  K key;
  i64 position;
  DEVICE Candidate none() { return {(K)(1ull << (8 * sizeof(K) - 1)), 0x7FFFFFFFFFFFFFFFll}; }
  __device__ bool beats(Candidate other) const {
    return key > other.key || (key == other.key && position < other.position);
  }
  template <int MEMBERS> __device__ Candidate best_of_team(void* slots) const {
    const K top = across<1, MEMBERS>(key, slots, [](K a, K b) { return op_max(a, b); });
    const i64 own = key == top ? position : none().position;
    return {top, across<1, MEMBERS>(own, slots, [](i64 a, i64 b) { return least(a, b); })};
  }
};

// Each member of a team holds the best of its share of a row. When that is chosen, the whole team
// searches the share for the next.
template <int BLOCK, int MEMBERS, bool LARGEST, class T>
DEVICE void select_best(Lines<T> source, Lines<i64> target, i64 rows, i64 length, i64 count) {
  typedef Candidate<decltype(rank_of(T()))> Found;
  __shared__ u64 slots[BLOCK];
  const i64 row = (i64)blockIdx.x * (BLOCK / MEMBERS) + threadIdx.x / MEMBERS;
  const int member = threadIdx.x % MEMBERS;
  const T* line = source.at(least(row, rows - 1), 0);
  auto search = [=](i64 first, i64 step, bool any, Found above) {
    Found best = Found::none();
    _Pragma("unroll 8") for (i64 at = first; at < length; at += step) {
      const Found next = {LARGEST ? rank_of(line[at]) : ~rank_of(line[at]), at};
      if (next.beats(best) && (any || above.beats(next))) best = next;
    }
    return best;
  };
  Found own = search(member, MEMBERS, true, Found::none());
  for (i64 n = 0;; n++) {
    const Found chosen = own.template best_of_team<MEMBERS>(slots);
    if (member == 0 && row < rows) target.at(row, 0)[n] = chosen.position;
    if (n + 1 == count) break;
    const int owner = chosen.position % MEMBERS;
    const Found found = search(owner + member * MEMBERS, MEMBERS * MEMBERS, false, chosen);
    const Found next = found.template best_of_team<MEMBERS>(slots);
    if (member == owner) own = next;
  }
}
