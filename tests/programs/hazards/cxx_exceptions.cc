// Two threads throw and catch through frames with destructors, so most samples
// land inside the C++ unwinder. Profilers that share that unwinder or its locks
// deadlock, and stacks are half rewritten while a handler is being entered.
#include "stress.h"
#include <stdexcept>

namespace {
constexpr int kThrows = 32 * ROUNDS_PER_US, kDepth = 6;

struct Guard {
    int &count;
    ~Guard() {
        ++count;
    }
};

NOINLINE void descend(int depth, int &destroyed) {
    Guard guard{destroyed};
    if (depth > 1)
        descend(depth - 1, destroyed);
    else if (depth == 1)
        throw std::runtime_error("expected");
}
} // namespace

extern "C" NOINLINE void hot_spot() {
    int caught = 0, destroyed = 0;
    for (int i = 0; i < kThrows; i++) {
        try {
            descend(kDepth, destroyed);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    CHECK(caught == kThrows && destroyed == kThrows * kDepth);
}

extern "C" NOINLINE void *worker(void *arg) {
    hot_spot();
    KEEP_FRAME();
    return arg;
}

int main() {
    run_threads(2, worker, nullptr);
    return ok();
}
