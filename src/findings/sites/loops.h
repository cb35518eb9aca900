// What the machine code says of the loop in which a site's own instructions run.
#pragma once

#include "findings/sites/sites.h"

// With less, the compiler has only packed pairs within a round, such as a complex number's parts.
#define MOSTLY_VECTOR_PCT 75.0

// A bit for each enum loop_quality. 0 unless most of the site's time is in innermost loops.
uint32_t site_loop_qualities(struct rule_context *context, const struct site *site);
// The same for one innermost loop.
uint32_t loop_qualities(const struct profile *profile, struct code_location at);
// Each round waits for a division in the one before, so the order in memory hardly matters.
bool loop_waits_for_divisions(const struct machine_loop *loop);
// The loop whose own instruction was running on top of that stack, or nothing.
struct code_location running_loop(struct rule_context *context, node_id leaf);
