// The stage that hangs a sample's stack under the one that it works for.
#pragma once

#include "ingest/steps.h"
#include "ingest/stitch/callers.h"
#include "ingest/stitch/racket_stacks.h"
#include "profile/model/stitching.h"

// Starts zeroed, but for `ingest`.
struct stitcher {
    const struct ingest *ingest;
    const struct ingested_stream *stream; // of the last sample
    struct racket_stacks racket;          // that stream's
    struct callers callers;
    struct stitched_nodes stitched;
};

// Once every part has its `nodes`, and before any sample is stitched.
void stitcher_find_callers(struct stitcher *stitcher);
void stitcher_deinit(struct stitcher *stitcher);

// The stack under which a sample of `block` is shown. `own` is the one that was walked.
node_id stitch_stack(struct stitcher *stitcher, const struct sample_block *block,
                     const struct stream_sample *sample, node_id own);
// A pool's caller and its idle workers may sleep on a futex that looks like a lock's, but they
// contend with nobody.
bool stitcher_is_waiting_for_pool(struct stitcher *stitcher, node_id own);
