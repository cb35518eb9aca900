// A function that ends by jumping to another has left the stack. The call instruction that entered
// it still names it, and its own jumps show the way from there to the function that is seen.
#pragma once

#include "base/string_pool.h"
#include "symbols/plt.h"
#include "symbols/symbols.h"

typedef VECTOR(struct tail_jump) jump_list;

// What has been learnt of one module. Start from {.plt = ...}.
struct tail_search {
    struct plt *plt;
    struct string_pool imports; // an id indexes `exports`
    VECTOR(uint64_t) exports;
    struct id_map jumps_of_function;
    VECTOR(jump_list) jumps;
};

void tail_search_deinit(struct tail_search *search);

// Sets `import` in each call that leaves the module through its PLT or GOT.
void tail_calls_name_imports(struct plt *plt, struct native_call *calls, size_t count,
                             struct arena *names);
// Sets `passed` in each call.
void tail_calls_find(struct tail_search *search, struct native_call *calls, size_t count);
