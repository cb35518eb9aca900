// Puts a trace's calls in order, by track and time, in the same memory however many there are.
#pragma once

#include "profile/model/packed_items.h"
#include "profile/model/profile.h"

struct timed_call {
    int64_t start_ns;
    int64_t end_ns;
    int64_t correlation;
    track_id track;
    frame_id frame;
    int32_t order;   // among calls with the same start and end, the outer one has the lower
    bool is_counted; // a real call, as opposed to a run of samples
};

typedef VECTOR(struct timed_call) timed_call_list;

// Zeroed, it is empty.
struct call_sorter {
    size_t count;
    bool ignores_sign_of_order; // may be set until the calls are visited
    timed_call_list latest;
    VECTOR(struct series) runs; // each is sorted
    struct block_store store;
};

void call_sorter_deinit(struct call_sorter *sorter);
void call_sorter_add(struct call_sorter *sorter, struct timed_call call);

// Once, after the last call is added. Of a track's calls, one comes before those inside it.
typedef void timed_call_visitor(const struct timed_call *call, void *context);
MUST_CHECK struct error *call_sorter_visit(struct call_sorter *sorter, timed_call_visitor *visit,
                                           void *context);
