// Which file a finding's time goes to, and in requests of what size.
#pragma once

#include "analysis/tables/transfers.h"
#include "findings/sites/sites.h"

// From here on a call costs little beside the bytes that it moves.
enum { LARGE_REQUEST_BYTES = 64 * 1024 };
#define SYNC_ADVICE "sync less often; in a database, put many changes into one transaction."

// On its line: of the stacks that it has claimed or, if it is about waiting, of the waits.
struct transfer_row transfers_of_finding(const struct rule_context *context,
                                         const struct finding *finding);
struct transfer_row transfers_of_site(const struct rule_context *context, const struct site *site);
// After the last rule, and before the findings are sorted: adds to their evidence.
void describe_transfers(struct rule_context *context);
