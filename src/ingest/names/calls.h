// The calls between neighbouring native frames, which symbols/ searches for tail calls.
#pragma once

#include "ingest/steps.h"

// Fills each binary's `calls` from the raw trees.
void ingest_list_calls(struct ingest *ingest);
// Once `import` is set in the calls that leave a binary, gives them to the callee's binary too.
void ingest_pass_on_imports(struct ingest *ingest);
// What `binary`, which is one of the two frames', knows of the call; or NULL.
const struct native_call *binary_find_call(const struct binary *binary, struct raw_frame caller,
                                           struct raw_frame callee);
