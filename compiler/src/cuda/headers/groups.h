// Cooperative groups, for NVRTC and clang without a CUDA toolkit.
#pragma once

#ifdef __clang__
#pragma clang system_header
#define HEDDLE_GROUP __inline__ __attribute__((device, always_inline, nodebug))
#else
#define HEDDLE_GROUP __device__ __forceinline__
#endif

// Never defined, so that a kernel that reaches it is refused: a grid's blocks need not run at once.
// The arrivals at `grid_group::sync`. Its top bit flips each time that the whole grid has come.
static __device__ unsigned heddle_grid_arrivals;

namespace cooperative_groups {

namespace details {
HEDDLE_GROUP unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
HEDDLE_GROUP unsigned block_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
HEDDLE_GROUP unsigned lane() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}
// The lanes of this thread's tile.
HEDDLE_GROUP unsigned tile_mask(unsigned size) { return size >= 32 ? ~0u : ((1u << size) - 1) << (lane() & -size); }

// Applies `move` to each word of a value of any type.
template <class T, class Move> HEDDLE_GROUP T by_words(T value, Move move) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  for (unsigned &word : words) word = move(word);
  memcpy(&value, words, sizeof(T));
  return value;
}

// A tile of several warps has the barrier with the number of its middle warp, so no two share one.
HEDDLE_GROUP void sync_warps(unsigned size) {
  asm volatile("barrier.sync %0, %1;" : : "r"((block_rank() / size * size + size / 2) / 32), "r"(size) : "memory");
}

// In each warp of a tile, the thread that `speaks` offers a value. Gives what `read` makes of them all.
template <class T, class Read> HEDDLE_GROUP T across_warps(unsigned size, bool speaks, T value, Read read) {
  __shared__ __align__(32) char bytes[32 * sizeof(T)];
  T *offered = (T *)bytes;
  if (speaks) offered[block_rank() / 32] = value;
  sync_warps(size);
  T result = read(offered + block_rank() / size * (size / 32));
  sync_warps(size);
  return result;
}
}

// Some lanes of a warp. With no lanes it is a tile of `width` threads, or with neither the whole block.
class thread_group {
 public:
  struct arrival_token {};
  HEDDLE_GROUP explicit thread_group(unsigned lanes, unsigned width = 0) : lanes(lanes), width(width) {}
  HEDDLE_GROUP void sync() const { lanes ? __syncwarp(lanes) : width ? details::sync_warps(width) : __syncthreads(); }
  HEDDLE_GROUP unsigned size() const { return lanes ? __popc(lanes) : width ? width : details::block_size(); }
  HEDDLE_GROUP unsigned num_threads() const { return size(); }
  HEDDLE_GROUP unsigned thread_rank() const {
    return lanes ? __popc(lanes & ((1u << details::lane()) - 1)) : details::block_rank() & (width - 1);
  }
  unsigned lanes, width;
};

class thread_block : public thread_group {
 public:
  HEDDLE_GROUP thread_block() : thread_group(0) {}
  static HEDDLE_GROUP void sync() { __syncthreads(); }
  // All the waiting is done in the second.
  static HEDDLE_GROUP arrival_token barrier_arrive() { return {}; }
  static HEDDLE_GROUP void barrier_wait(arrival_token &&) { __syncthreads(); }
  static HEDDLE_GROUP unsigned size() { return details::block_size(); }
  static HEDDLE_GROUP unsigned num_threads() { return size(); }
  static HEDDLE_GROUP unsigned thread_rank() { return details::block_rank(); }
  static HEDDLE_GROUP dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  static HEDDLE_GROUP dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  static HEDDLE_GROUP dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
  static HEDDLE_GROUP dim3 group_dim() { return dim_threads(); }
};

class grid_group {
 public:
  static HEDDLE_GROUP bool is_valid() { return true; }
  // Every block must be resident, which a cooperative launch makes sure of.
  static HEDDLE_GROUP void sync() {
    __syncthreads();
    if (details::block_rank() == 0) {
      __threadfence();
      unsigned share = block_rank() == 0 ? 0x80000000u - (unsigned)(num_blocks() - 1) : 1;
      unsigned before = atomicAdd(&heddle_grid_arrivals, share);
      while (((before ^ *(volatile unsigned *)&heddle_grid_arrivals) & 0x80000000u) == 0) {}
      __threadfence();
    }
    __syncthreads();
  }
  static HEDDLE_GROUP unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
  static HEDDLE_GROUP unsigned long long block_rank() { return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  static HEDDLE_GROUP unsigned long long size() { return num_blocks() * details::block_size(); }
  static HEDDLE_GROUP unsigned long long num_threads() { return size(); }
  static HEDDLE_GROUP unsigned long long thread_rank() { return block_rank() * details::block_size() + details::block_rank(); }
  static HEDDLE_GROUP dim3 block_index() { return thread_block::group_index(); }
  static HEDDLE_GROUP dim3 thread_index() {
    return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y, blockIdx.z * blockDim.z + threadIdx.z);
  }
  static HEDDLE_GROUP dim3 dim_threads() { return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z); }
  static HEDDLE_GROUP dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
  static HEDDLE_GROUP dim3 group_dim() { return dim_blocks(); }
};

// One of the `count` parts of another group.
class heddle_part : public thread_group {
 public:
  HEDDLE_GROUP heddle_part(thread_group group, unsigned rank, unsigned count) : thread_group(group), rank(rank), count(count) {}
  HEDDLE_GROUP unsigned meta_group_rank() const { return rank; }
  HEDDLE_GROUP unsigned meta_group_size() const { return count; }

 private:
  unsigned rank, count;
};

// What coalesced groups and the tiles within a warp share. `Group::pack` turns a mask of lanes into one of ranks.
template <class Group> class warp_group : public heddle_part {
 public:
  HEDDLE_GROUP warp_group(unsigned lanes, unsigned rank, unsigned count) : heddle_part(thread_group(lanes), rank, count) {}
  HEDDLE_GROUP int any(int predicate) const { return __any_sync(lanes, predicate); }
  HEDDLE_GROUP int all(int predicate) const { return __all_sync(lanes, predicate); }
  HEDDLE_GROUP unsigned ballot(int predicate) const { return Group::pack(lanes, __ballot_sync(lanes, predicate)); }
  template <class T> HEDDLE_GROUP unsigned match_any(T value) const { return Group::pack(lanes, __match_any_sync(lanes, value)); }
  template <class T> HEDDLE_GROUP unsigned match_all(T value, int &same) const { return Group::pack(lanes, __match_all_sync(lanes, value, &same)); }
};

class coalesced_group : public warp_group<coalesced_group> {
 public:
  HEDDLE_GROUP explicit coalesced_group(unsigned lanes, unsigned rank = 0, unsigned count = 1) : warp_group(lanes, rank, count) {}
  template <class T> HEDDLE_GROUP T shfl(T value, unsigned rank) const { return from(value, 0, rank + 1); }
  template <class T> HEDDLE_GROUP T shfl_down(T value, unsigned delta) const { return from(value, details::lane(), delta + 1); }
  template <class T> HEDDLE_GROUP T shfl_up(T value, int delta) const { return from(value, details::lane(), -delta - 1); }
  static HEDDLE_GROUP unsigned pack(unsigned lanes, unsigned mask) {
    unsigned ranks = 0;
    for (unsigned bit = 1; lanes; lanes &= lanes - 1, bit <<= 1) ranks |= mask & lanes & -lanes ? bit : 0;
    return ranks;
  }

 private:
  // The value of the member that is `offset` members on from lane `base`, or else this thread's.
  template <class T> HEDDLE_GROUP T from(T value, unsigned base, int offset) const {
    unsigned found = __fns(lanes, base, offset), source = found < 32 ? found : details::lane();
    return details::by_words(value, [&](unsigned word) { return __shfl_sync(lanes, word, source); });
  }
};

template <unsigned Size, bool IsWide = (Size > 32)> class heddle_tile : public warp_group<heddle_tile<Size>> {
 public:
  HEDDLE_GROUP heddle_tile(unsigned rank, unsigned count) : warp_group<heddle_tile>(details::tile_mask(Size), rank, count) {}
  static HEDDLE_GROUP unsigned thread_rank() { return details::lane() % Size; }
  static HEDDLE_GROUP void sync() { __syncwarp(details::tile_mask(Size)); }
  static HEDDLE_GROUP unsigned pack(unsigned, unsigned mask) { return (mask & details::tile_mask(Size)) >> (details::lane() & -Size); }

#define HEDDLE_SHUFFLE_IN_TILE(name)                                                                            \
  template <class T> HEDDLE_GROUP T name(T value, int lane) const {                                             \
    return details::by_words(value, [&](unsigned word) { return __##name##_sync(this->lanes, word, lane, Size); }); \
  }
  HEDDLE_SHUFFLE_IN_TILE(shfl)
  HEDDLE_SHUFFLE_IN_TILE(shfl_up)
  HEDDLE_SHUFFLE_IN_TILE(shfl_down)
  HEDDLE_SHUFFLE_IN_TILE(shfl_xor)
};

// As in CUDA, a tile of several warps has no ballot, no match and only the one shuffle.
template <unsigned Size> class heddle_tile<Size, true> : public heddle_part {
 public:
  HEDDLE_GROUP heddle_tile(unsigned rank, unsigned count) : heddle_part(thread_group(0, Size), rank, count) {}
  static HEDDLE_GROUP unsigned thread_rank() { return details::block_rank() % Size; }
  static HEDDLE_GROUP void sync() { details::sync_warps(Size); }
  HEDDLE_GROUP int all(int predicate) const { return !any(!predicate); }
  HEDDLE_GROUP int any(int predicate) const {
    return details::across_warps(Size, details::lane() == 0, __any_sync(~0u, predicate), [](const int *votes) {
      int any = 0;
      for (unsigned warp = 0; warp < Size / 32; warp++) any |= votes[warp];
      return any;
    });
  }
  // Every thread must ask for the same rank.
  template <class T> HEDDLE_GROUP T shfl(T value, unsigned rank) const {
    return details::across_warps(Size, thread_rank() == rank % Size, value, [=](const T *values) { return values[rank % Size / 32]; });
  }
};

template <unsigned Size, class Parent = void> class thread_block_tile : public thread_block_tile<Size> {
 public:
  HEDDLE_GROUP thread_block_tile(unsigned rank, unsigned count) : thread_block_tile<Size>(rank, count) {}
};

template <unsigned Size> class thread_block_tile<Size, void> : public heddle_tile<Size> {
  static_assert(Size && Size <= 512 && !(Size & (Size - 1)), "a tile's size is a power of two, up to 512");

 public:
  HEDDLE_GROUP thread_block_tile(unsigned rank, unsigned count) : heddle_tile<Size>(rank, count) {}
  static HEDDLE_GROUP constexpr unsigned size() { return Size; }
  static HEDDLE_GROUP constexpr unsigned num_threads() { return Size; }
};

template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};

HEDDLE_GROUP thread_block this_thread_block() { return {}; }
template <unsigned Size> HEDDLE_GROUP thread_block this_thread_block(block_tile_memory<Size> &) { return {}; }
HEDDLE_GROUP grid_group this_grid() { return {}; }
HEDDLE_GROUP thread_block_tile<1> this_thread() { return {0, 1}; }
HEDDLE_GROUP coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned Size, class Parent> HEDDLE_GROUP thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
  return {parent.thread_rank() / Size, (parent.size() + Size - 1) / Size};
}
// Where CUDA 11 kept the tiles of several warps.
namespace experimental {
template <unsigned ValueBytes = 8, unsigned MaxBlockSize = 1024> struct block_tile_memory {};
template <unsigned Bytes, unsigned Size> HEDDLE_GROUP thread_block this_thread_block(block_tile_memory<Bytes, Size> &) { return {}; }
using cooperative_groups::tiled_partition;
}
// The parts are numbered in the order of their first threads.
template <class Group, class Label> HEDDLE_GROUP coalesced_group labeled_partition(const warp_group<Group> &group, Label label) {
  unsigned lanes = __match_any_sync(group.lanes, (unsigned long long)label), first = lanes & -lanes;
  unsigned firsts = __ballot_sync(group.lanes, first == 1u << details::lane());
  return coalesced_group(lanes, __popc(firsts & (first - 1)), __popc(firsts));
}
template <class Group> HEDDLE_GROUP coalesced_group binary_partition(const warp_group<Group> &group, bool predicate) {
  unsigned chosen = __ballot_sync(group.lanes, predicate), lanes = group.lanes & (predicate ? chosen : ~chosen);
  bool is_split = chosen != 0 && chosen != group.lanes;
  return coalesced_group(lanes, is_split && predicate, 1 + is_split);
}
// As in CUDA, a size that is chosen at run time is a power of two, up to 32.
HEDDLE_GROUP coalesced_group tiled_partition(const thread_group &parent, unsigned size) {
  if (size - 1 >= 32 || size & (size - 1)) __trap();
  unsigned rank = parent.thread_rank() / size;
  unsigned lanes = parent.lanes ? __match_any_sync(parent.lanes, rank) : details::tile_mask(size);
  return coalesced_group(lanes, rank, (parent.size() + size - 1) / size);
}

template <class Group> HEDDLE_GROUP void sync(const Group &group) { group.sync(); }
template <class Group> HEDDLE_GROUP void synchronize(const Group &group) { group.sync(); }
template <class Group> HEDDLE_GROUP auto thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> HEDDLE_GROUP auto group_size(const Group &group) { return group.size(); }

#define HEDDLE_OPERATOR(name, result) \
  template <class T> struct name { HEDDLE_GROUP T operator()(T a, T b) const { return result; } };
HEDDLE_OPERATOR(plus, a + b)
HEDDLE_OPERATOR(less, b < a ? b : a)
HEDDLE_OPERATOR(greater, a < b ? b : a)
HEDDLE_OPERATOR(bit_and, a & b)
HEDDLE_OPERATOR(bit_or, a | b)
HEDDLE_OPERATOR(bit_xor, a ^ b)

template <class Group, class T, class Operator = plus<T>>
HEDDLE_GROUP T inclusive_scan(const warp_group<Group> &threads, T value, Operator combine = {}) {
  const Group &group = static_cast<const Group &>(threads);
  for (unsigned delta = 1; delta < group.size(); delta *= 2) {
    T below = group.shfl_up(value, delta);
    if (group.thread_rank() >= delta) value = combine(below, value);
  }
  return value;
}

template <class Group, class T, class Operator = plus<T>>
HEDDLE_GROUP T exclusive_scan(const warp_group<Group> &threads, T value, Operator combine = {}) {
  const Group &group = static_cast<const Group &>(threads);
  T below = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() ? below : T();
}

namespace details {
// What the first `count` warps of a tile come to, where each warp's last lane has its `total`.
template <class T, class Operator> HEDDLE_GROUP T of_first_warps(unsigned size, unsigned count, T total, Operator combine) {
  return across_warps(size, lane() == 31, total, [&](const T *totals) {
    T result = totals[0];
    for (unsigned warp = 1; warp < count; warp++) result = combine(result, totals[warp]);
    return result;
  });
}
}

template <unsigned Size, class T, class Operator = plus<T>>
HEDDLE_GROUP T inclusive_scan(const heddle_tile<Size, true> &tile, T value, Operator combine = {}) {
  value = inclusive_scan(heddle_tile<32>(0, 1), value, combine);
  T before = details::of_first_warps(Size, tile.thread_rank() / 32, value, combine);
  return tile.thread_rank() < 32 ? value : combine(before, value);
}

template <unsigned Size, class T, class Operator = plus<T>>
HEDDLE_GROUP T exclusive_scan(const heddle_tile<Size, true> &tile, T value, Operator combine = {}) {
  heddle_tile<32> warp(0, 1);
  value = inclusive_scan(warp, value, combine);
  T below = warp.shfl_up(value, 1), before = details::of_first_warps(Size, tile.thread_rank() / 32, value, combine);
  if (tile.thread_rank() < 32) return tile.thread_rank() ? below : T();
  return warp.thread_rank() ? combine(before, below) : before;
}

// Programs have a `reduce` of their own, which these must not hide.
template <class T, class Operator> using if_combines = decltype((*(Operator *)0)(*(T *)0, *(T *)0));

template <class T, class Operator, class = if_combines<T, Operator>>
HEDDLE_GROUP T reduce(const coalesced_group &group, T value, Operator combine) {
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

template <unsigned Size, bool IsWide, class T, class Operator, class = if_combines<T, Operator>>
HEDDLE_GROUP T reduce(const heddle_tile<Size, IsWide> &, T value, Operator combine) {
  constexpr unsigned lanes = IsWide ? 32 : Size;
#pragma unroll
  for (unsigned delta = lanes / 2; delta; delta /= 2) value = combine(value, heddle_tile<lanes>(0, 1).shfl_xor(value, delta));
  if constexpr (IsWide) value = details::of_first_warps(Size, Size / 32, value, combine);
  return value;
}

template <class Group, class Function, class... Arguments>
HEDDLE_GROUP void invoke_one(const Group &group, Function &&function, Arguments &&...arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments &&>(arguments)...);
}
template <class Group, class Function, class... Arguments>
HEDDLE_GROUP auto invoke_one_broadcast(const Group &group, Function &&function, Arguments &&...arguments) {
  auto call = [&] { return function(static_cast<Arguments &&>(arguments)...); };
  return group.shfl(group.thread_rank() == 0 ? call() : decltype(call())(), 0);
}

// The copy is made at once.
template <class Group, class T> HEDDLE_GROUP void memcpy_async(const Group &group, T *to, const T *from, size_t bytes) {
  for (size_t at = group.thread_rank(); at < bytes; at += group.size()) ((char *)to)[at] = ((const char *)from)[at];
}
template <class Group, class T> HEDDLE_GROUP void memcpy_async(const Group &group, T *to, size_t room, const T *from, size_t count) {
  memcpy_async(group, to, from, sizeof(T) * (room < count ? room : count));
}
template <class Group> HEDDLE_GROUP void wait(const Group &group) { group.sync(); }
template <unsigned Stages, class Group> HEDDLE_GROUP void wait_prior(const Group &group) { group.sync(); }
}
