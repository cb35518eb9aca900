// Sites: the places where the user's code does or asks for work. In Python a site is one operation;
// elsewhere it is a line with the library function that the line calls.
#pragma once

#include "findings/rule.h"

// A stack of a site. `own` is the site's frame on it, or 0 where it has none of the user's.
struct site_stack {
    node_id leaf, own;
};

struct site {
    struct amount amount; // that was unclaimed when the sites were made
    function_id function; // the user's, or 0
    function_id called;   // the library function that takes most of it, or 0
    string_id file;
    uint32_t line;
    const struct expression *expression; // or NULL
    node_id node;                        // its frame on its heaviest stack, or 0
    bool has_callbacks;                  // it holds the user's code that runs below it, too
    VECTOR(struct site_stack) stacks;

    // In a profile without stacks.
    int64_t calls; // or UNKNOWN_COUNT
    bool is_claimed;

    struct site_evidence *evidence; // gathered when first asked for
};

typedef VECTOR(struct site *) site_list;

struct sites {
    VECTOR(struct site) list;    // no time is in two; heaviest first
    VECTOR(struct site) calling; // the larger ones again, each with its callbacks; lightest first
    bool may_overlap;            // a table that lists no callers cannot keep them apart
};

// Divides the time that is still unclaimed.
void sites_divide(const struct rule_context *context, struct sites *sites);
// Fills `calling`, which takes a pass over every stack.
void sites_add_calling(const struct rule_context *context, struct sites *sites);
void sites_deinit(struct sites *sites);
#define SCOPED_SITES SCOPED(sites_deinit) struct sites

struct amount site_unclaimed(const struct rule_context *context, const struct site *site);
void finding_point_at_site(struct finding *finding, const struct site *site);
