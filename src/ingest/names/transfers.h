// Which samples were in a read or a write, and of which file.
#pragma once

#include "ingest/read/raw_tree.h"
#include "profile/model/profile.h"

// The same stack with the transfer in its last frame; or unchanged, if it ends in another call.
node_id add_transfer(struct profile *profile, node_id leaf, struct raw_frame raw);
