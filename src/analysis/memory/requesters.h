// Which frame of a stack answers for its memory.
#pragma once

#include "analysis/select/selection.h"

// By the profile's node, for those that have an amount; the caller frees it. It is blamed_node(),
// but past the program's own wrappers of malloc, whose one line would hold everything.
node_id *memory_requesters(const struct selection *selection);
// The same for one stack, which may hold nothing, as that of a refused request.
node_id memory_requester_of(const struct selection *selection, node_id leaf);
