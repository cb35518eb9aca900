// Who calls whom. A stack counts once for each distinct call on it. For a profile without stacks,
// these are the file's own numbers.
#pragma once

#include "analysis/select/selection.h"

struct call {
    function_id caller; // 0: the callee is at the top of the stack
    function_id callee;
    struct amount amount; // the callee's total under this caller; the weight is NAN if unknown
    int64_t calls;        // or UNKNOWN_COUNT
    frame_id site;        // the caller's frame in the heaviest stack with this call; or 0
};

typedef VECTOR(struct call) call_list;

// Appends every call, heaviest first.
void collect_calls(const struct selection *selection, call_list *calls);
