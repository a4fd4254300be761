// Scans. A rule turns each element into a state, and combines an earlier state with a later one.

template <class T> struct Running { typedef T type; };
template <> struct Running<float> { typedef double type; };

template <class T> struct Sum {
  typedef typename Running<T>::type State;
  DEVICE State start() { return 0; }
  DEVICE State of(T x, T, i64) { return x; }
  DEVICE State combine(State a, State b) { return op_add(a, b); }
  DEVICE T result(State s) { return (T)s; }
};

template <class T> struct WholeProduct : Sum<T> {
  DEVICE T start() { return 1; }
  DEVICE T combine(T a, T b) { return op_mul(a, b); }
};

template <class T> struct LogSum : Sum<T> {
  DEVICE double start() { return __longlong_as_double((i64)0xFFF0000000000000ull); }
  DEVICE double combine(double a, double b) {
    return op_max(a, b) + log1p(exp(a == b ? 0 : -fabs(a - b)));
  }
};

// A product of some factors in the middle must not overflow where the running one does not.
struct Scaled { double digits; i64 exponent; };
DEVICE Scaled scaled(double x, i64 exponent) {
  int own = to_i32(op_exponent(x));
  return {ldexp(x, -own), exponent + own};
}
DEVICE double unscaled(Scaled x) {
  return ldexp(x.digits, (int)op_max<i64>(op_min<i64>(x.exponent, 4096), -4096));
}

template <class T> struct FloatProduct {
  typedef Scaled State;
  DEVICE State start() { return {1, 0}; }
  DEVICE State of(T x, T, i64) { return scaled(x, 0); }
  DEVICE State combine(State a, State b) {
    return scaled(a.digits * b.digits, a.exponent + b.exponent);
  }
  DEVICE T result(State s) { return (T)unscaled(s); }
};

// total = factor * total + term, where zero beats infinity.
template <class T> struct Recurrence {
  struct State { Scaled factor; double term; };
  DEVICE Scaled times(Scaled a, Scaled b) {
    return a.digits == 0 || b.digits == 0 ? Scaled{0, 0} : FloatProduct<T>::combine(a, b);
  }
  DEVICE State start() { return {{1, 0}, 0}; }
  DEVICE State of(T factor, T term, i64) { return {scaled(factor, 0), term}; }
  DEVICE State combine(State a, State b) {
    return {times(a.factor, b.factor), unscaled(times(scaled(a.term, 0), b.factor)) + b.term};
  }
  DEVICE T result(State s) { return (T)s.term; }
};

// Where the extreme was last seen. A NaN beats every number.
template <class T, bool LARGEST> struct Latest {
  struct State { T value; i64 index; };
  DEVICE State start() { return {0, -1}; }
  DEVICE State of(T x, T, i64 index) { return {x, index}; }
  DEVICE State combine(State a, State b) {
    bool wins = (LARGEST ? b.value >= a.value : b.value <= a.value) || b.value != b.value;
    return a.index < 0 || (b.index >= 0 && wins) ? b : a;
  }
  DEVICE i64 result(State s) { return s.index; }
};

// The combination of the states of a team's earlier members. `all` becomes that of every member.
template <class Rule, int BLOCK, int STEP, int MEMBERS, class State>
DEVICE State before_member(State own, State& all) {
  all = own;
  if constexpr (MEMBERS == 1) return Rule::start();
  __shared__ State slots[BLOCK];
  const int thread = threadIdx.x, member = thread / STEP % MEMBERS;
  for (int gap = 1;; gap *= 2) {
    __syncthreads();
    slots[thread] = own;
    __syncthreads();
    if (gap == MEMBERS) break;
    if (member >= gap) own = Rule::combine(slots[thread - gap * STEP], own);
  }
  all = slots[thread + (MEMBERS - 1 - member) * STEP];
  return member ? slots[thread - STEP] : Rule::start();
}

// A team takes a piece of a line, `span` elements long, and each member RUN elements at a time.
// With several pieces it runs twice: first with TOTALS, to find the state of each piece.
template <class Rule, int BLOCK, int STEP, int MEMBERS, int RUN, int LANES, bool TOTALS, class T,
          class R>
DEVICE void scan(Lines<T> first, Lines<T> second, Lines<R> target, void* scratch, i64 teams,
                 i64 length, i64 span, Divisor inner, Divisor pieces) {
  typedef typename Rule::State State;
  constexpr int TEAMS = BLOCK / MEMBERS;
  const int member = threadIdx.x / STEP % MEMBERS;
  i64 team = (i64)blockIdx.x * TEAMS + (STEP == 1 ? threadIdx.x / MEMBERS : threadIdx.x % TEAMS);
  const bool valid = team < teams;
  i64 outer = team = least(team, teams - 1);
  const i64 column = digit(outer, inner), piece = digit(outer, pieces);
  State *totals = (State*)scratch, carried = Rule::start(), all;
  if (!TOTALS && pieces.count > 1) {
    const i64 share = (piece + MEMBERS - 1) / MEMBERS;
    State own = Rule::start();
    for (i64 n = member * share; n < least(piece, (member + 1) * share); n++)
      own = Rule::combine(own, totals[team - (piece - n) * inner.count]);
    before_member<Rule, BLOCK, STEP, MEMBERS>(own, carried);
  }
  for (i64 done = 0; done < span; done += MEMBERS * RUN) {
    const i64 begin = piece * span + done + member * RUN;
    Pack<T, LANES> xs[RUN / LANES], ys[RUN / LANES];
    UNROLL for (int n = 0; n < RUN / LANES; n++) {
      const i64 index = least<i64>(begin + n * LANES, length - LANES);
      xs[n] = load<LANES>(first.at(outer, index) + column);
      ys[n] = load<LANES>(second.at(outer, index) + column);
    }
    // What lies past the end only reaches states that nothing uses.
    State terms[RUN], state = Rule::start();
    UNROLL for (int n = 0; n < RUN; n++) {
      terms[n] = Rule::of(xs[n / LANES].at[n % LANES], ys[n / LANES].at[n % LANES], begin + n);
      if (TOTALS || MEMBERS > 1) state = n ? Rule::combine(state, terms[n]) : terms[n];
    }
    state = before_member<Rule, BLOCK, STEP, MEMBERS>(state, all);
    state = MEMBERS > 1 ? Rule::combine(carried, state) : carried;
    carried = Rule::combine(carried, all);
    if constexpr (!TOTALS) {
      UNROLL for (int n = 0; n < RUN; n += LANES) {
        Pack<R, LANES> results;
        UNROLL for (int lane = 0; lane < LANES; lane++)
          results.at[lane] = Rule::result(state = Rule::combine(state, terms[n + lane]));
        if (valid && begin + n < length) store(target.at(outer, begin + n) + column, results);
      }
      if (MEMBERS == 1) carried = state;
    }
  }
  if (TOTALS && valid && member == 0) totals[team] = carried;
}
