// The sites around those that an entry fits, which its remedy would also do away with.
#pragma once

#include "findings/catalogue/catalogue.h"
#include "findings/sites/sites.h"

static inline bool includes_surroundings(enum inclusion includes) {
    return includes >= INCLUDES_LIBRARY;
}

// Appends to `fitting` those of `sites` that are still free.
void include_surroundings(struct rule_context *context, struct sites *sites,
                          enum inclusion includes, site_list *fitting);
