// Runs a grid on one thread of the host: block after block, with a fiber for each of its threads.
//
// A fiber runs until it must wait. Every other block takes its fibers in reverse, so that a missing
// barrier gives a wrong result. The compiler's sanitizers call in here for each access to memory.

#undef _FORTIFY_SOURCE  // it forbids jumps between stacks
#include <initializer_list>
#include <link.h>
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

struct Index { unsigned x, y, z; };
struct Span { uintptr_t start, size; };
enum State { READY, AT_BARRIER, AT_SHUFFLE, DONE };
struct Fiber { jmp_buf place; State state; int line, from; uint64_t word; bool made; };

static const size_t MOST_THREADS = 1024, STACK = 1 << 18;
static Fiber fibers[MOST_THREADS], *current;
static jmp_buf scheduler;
static char *stacks, message[256];
static void (*kernel)(const int64_t*);
static const int64_t* words;
static const Span* spans;
static int span_count;
static Span module;

extern "C" { Index threadIdx, blockIdx, blockDim, gridDim; }

static void wait(State state) {
  current->state = state;
  if (!_setjmp(current->place)) _longjmp(scheduler, 1);
}

static void fail(const char* what) {
  snprintf(message, sizeof message, "%s, in thread %d of block (%u, %u, %u)", what,
           (int)(current - fibers), blockIdx.x, blockIdx.y, blockIdx.z);
  for (Fiber& fiber : fibers) fiber.made = false;
  _longjmp(scheduler, 1);
}

static void live() {
  for (;;) {
    kernel(words);
    wait(DONE);
  }
}

static void resume(unsigned thread) {
  current = fibers + thread;
  threadIdx = {thread % blockDim.x, thread / blockDim.x % blockDim.y, thread / blockDim.x / blockDim.y};
  if (_setjmp(scheduler)) return;
  if (current->made) _longjmp(current->place, 1);
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stacks + thread * STACK, 0, STACK};
  makecontext(&context, live, 0);
  current->made = true;
  setcontext(&context);
}

// Whether these fibers all wait in the same way at one place. If only some do, that is an error.
static bool meet(Fiber* first, unsigned count, State state, const char* error) {
  unsigned waiting = 0, together = 0;
  for (unsigned n = 0; n < count; n++) {
    waiting += first[n].state == state;
    together += first[n].state == state && first[n].line == first->line;
  }
  if (waiting && together < count) {
    current = first;
    if (!_setjmp(scheduler)) fail(error);
  }
  return together == count;
}

static void run_warp(unsigned first, unsigned count, bool backwards) {
  Fiber* warp = fibers + first;
  while (!*message) {
    for (unsigned n = 0; n < count && !*message; n++) resume(first + (backwards ? count - 1 - n : n));
    if (*message || !meet(warp, 32, AT_SHUFFLE, "a shuffle that part of a warp misses")) return;
    uint64_t given[32];
    for (int n = 0; n < 32; n++) given[n] = warp[n].word;
    for (int n = 0; n < 32; n++) warp[n].word = given[warp[n].from & 31];
  }
}

static void run_block(unsigned threads, bool backwards) {
  unsigned warps = (threads + 31) / 32;
  for (unsigned n = threads; n < 32 * warps; n++) fibers[n].state = DONE;
  do {
    for (unsigned n = 0; n < warps; n++) {
      unsigned first = 32 * (backwards ? warps - 1 - n : n);
      run_warp(first, threads - first < 32 ? threads - first : 32, backwards);
    }
  } while (!*message && meet(fibers, threads, AT_BARRIER, "a barrier that part of a block misses"));
}

static bool holds(Span span, uintptr_t at, size_t size) {
  return at >= span.start && at + size <= span.start + span.size;
}

// Shared memory lies in the kernel's own library.
static int find_module(dl_phdr_info* library, size_t, void*) {
  Span whole = {library->dlpi_addr, 0};
  for (int n = 0; n < library->dlpi_phnum; n++)
    if (library->dlpi_phdr[n].p_type == PT_LOAD)
      whole.size = library->dlpi_phdr[n].p_vaddr + library->dlpi_phdr[n].p_memsz;
  if (holds(whole, (uintptr_t)kernel, 1)) module = whole;
  return holds(whole, (uintptr_t)kernel, 1);
}

static void check(uintptr_t at, size_t size) {
  if (span_count < 0 || holds({(uintptr_t)stacks, MOST_THREADS * STACK}, at, size)) return;
  for (int n = 0; n < span_count; n++)
    if (holds(spans[n], at, size)) return;
  for (Index* index : {&threadIdx, &blockIdx, &blockDim, &gridDim})
    if (holds({(uintptr_t)index, sizeof *index}, at, size)) return;
  if (!holds(module, at, size)) fail("an access out of bounds");
}

extern "C" {

// Returns what went wrong, or nothing. With a negative `count`, any address may be used.
const char* shim_run(void (*function)(const int64_t*), const Index* sizes, const int64_t* given,
                     const Span* allowed, int count) {
  if (!stacks)
    stacks = (char*)mmap(0, MOST_THREADS * STACK, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stacks == MAP_FAILED) return "no memory for stacks";
  kernel = function, words = given, spans = allowed, span_count = count, *message = 0;
  gridDim = sizes[0], blockDim = sizes[1];
  dl_iterate_phdr(find_module, 0);
  uint64_t blocks = (uint64_t)gridDim.x * gridDim.y * gridDim.z;
  for (uint64_t left = blocks; left-- && !*message;) {
    blockIdx = {unsigned(left % gridDim.x), unsigned(left / gridDim.x % gridDim.y),
                unsigned(left / gridDim.x / gridDim.y)};
    run_block(blockDim.x * blockDim.y * blockDim.z, left % 2);
  }
  return message;
}

void shim_barrier(int line) {
  current->line = line;
  wait(AT_BARRIER);
}

uint64_t shim_exchange(unsigned mask, uint64_t word, int from, int line) {
  if (mask != ~0u) fail("a shuffle without the full mask");
  current->line = line, current->word = word, current->from = from;
  wait(AT_SHUFFLE);
  return current->word;
}

void shim_check_word(uintptr_t at, int size) {
  for (int n = 0; n < span_count; n++)
    if (at + size > spans[n].start && at < spans[n].start + spans[n].size) return;
  check(at, size);
}

#define ACCESS(size) \
  void __asan_load##size##_noabort(uintptr_t at) { check(at, size); } \
  void __asan_store##size##_noabort(uintptr_t at) { check(at, size); }
ACCESS(1) ACCESS(2) ACCESS(4) ACCESS(8) ACCESS(16)
void __asan_loadN_noabort(uintptr_t at, size_t size) { check(at, size); }
void __asan_storeN_noabort(uintptr_t at, size_t size) { check(at, size); }
void __asan_handle_no_return() {}
void __ubsan_handle_type_mismatch_v1() { fail("a misaligned access"); }
void __ubsan_handle_out_of_bounds() { fail("an index outside its array"); }
void __ubsan_handle_shift_out_of_bounds() { fail("a shift by too many bits"); }
void __ubsan_handle_divrem_overflow() { fail("an undefined division"); }
void __ubsan_handle_add_overflow() { fail("a signed overflow"); }
void __ubsan_handle_sub_overflow() { fail("a signed overflow"); }
void __ubsan_handle_mul_overflow() { fail("a signed overflow"); }
void __ubsan_handle_negate_overflow() { fail("a signed overflow"); }

// The functions that CUDA has and the C library lacks.

float float16_to_float(uint16_t x) {
  int exponent = x >> 10 & 31, digits = x & 1023;
  float size = exponent ? ldexpf(1024 + digits, exponent - 25) : ldexpf(digits, -24);
  return copysignf(exponent < 31 ? size : digits ? NAN : INFINITY, x >> 15 ? -1 : 1);
}

uint16_t float_to_float16(float x) {
  if (x != x) return 0x7FFF;
  float size = fminf(fabsf(x), 65536);
  int exponent = size < 0x1p-14f ? -14 : ilogbf(size);
  int bits = ((exponent + 14) << 10) + (int)rintf(ldexpf(size, 10 - exponent));
  return bits | (signbit(x) ? 0x8000 : 0);
}

float erfinvf(float x) {
  if (!(fabsf(x) < 1)) return fabsf(x) == 1 ? x * INFINITY : NAN;
  double y = 0;  // Newton's steps rise to the root, since erf is concave
  for (int n = 0; n < 40; n++) y += (fabsf(x) - erf(y)) * exp(y * y) / M_2_SQRTPI;
  return copysign(y, x);
}

double shim_bessel(double x, int order) {
  double term = order ? x / 2 : 1, sum = term;
  for (int k = 1; k < 1000 && fabs(term) > 1e-18 * fabs(sum); k++)
    sum += term *= x * x / (4.0 * k * (k + order));
  return x != x ? x : sum;
}

double shim_sinpi(double x, double quarter_turns) {
  double turn = remainder(remainder(x, 2) + quarter_turns / 2, 2);
  return sin(M_PI * (fabs(turn) > 0.5 ? copysign(1, turn) - turn : turn));
}
}
