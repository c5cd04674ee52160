//! Recursion, and the heap.

use crate::{case, check};

#[test]
fn functions_call_themselves_and_each_other() {
    let functions = "__device__ unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        struct Walk { double length; char steps[3]; };
        __device__ __noinline__ Walk left(Walk walk, int n);
        __device__ __noinline__ Walk right(Walk walk, int n) { walk = left(walk, n - 1); walk.length *= 2; return walk; }
        __device__ __noinline__ Walk left(Walk walk, int n) { if (n > 0) walk = right(walk, n), walk.steps[n % 3]++; return walk; }";
    let cases = [
        case("fibonacci(t % 11)", |it| {
            (0..it.t % 11).fold((0, 1), |(x, y), _| (y, x + y)).0
        }),
        case("walk.length", |it| u64::from(it.a) << (it.t % 6)),
        case("walk.steps[1]", |it| {
            (1..=it.t % 6).filter(|n| n % 3 == 1).count() as u64
        }),
    ];
    check(functions, "Walk walk = left({double(a)}, t % 6);", &cases);
}

#[test]
fn a_tree_of_virtual_nodes_lives_on_the_heap() {
    let types = "struct Node {
            __device__ virtual unsigned total() const = 0;
            __device__ virtual ~Node() {}
        };
        struct Leaf : Node {
            unsigned value;
            __device__ Leaf(unsigned value) : value(value) {}
            __device__ unsigned total() const override { return value; }
        };
        struct Fork : Node {
            Node *left, *right;
            __device__ Fork(Node *left, Node *right) : left(left), right(right) {}
            __device__ unsigned total() const override { return left->total() + 2 * right->total(); }
            __device__ ~Fork() { delete left; delete right; }
        };
        __device__ Node *grow(unsigned depth, unsigned value) {
            if (depth == 0) return new Leaf(value);
            return new Fork(grow(depth - 1, value), grow(depth - 1, value));
        }";
    let setup = "Node *root = grow(t % 4, a); __syncthreads(); unsigned total = root->total(); delete root;";
    check(
        types,
        setup,
        &[case("total", |it| {
            it.a.wrapping_mul(3u32.pow(it.t % 4)).into()
        })],
    );
}

#[test]
fn what_is_freed_can_be_taken_again_and_a_full_heap_gives_null() {
    let setup = "unsigned taken = 0;
        for (int turn = 0; t == 0 && turn < 5; turn++) {
            void *volatile first = malloc(5 << 20), *volatile second = malloc(5 << 20);
            taken += (first != 0) + 10 * (second != 0) + 100 * ((size_t)first % 16);
            free(first), free(second);
        }
        void *volatile huge = malloc(1ull << 32);";
    check(
        "",
        setup,
        &[
            case("taken", |it| 5 * u64::from(it.t == 0)),
            case("huge != 0", |_| 0),
        ],
    );
}
