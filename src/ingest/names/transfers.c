#include "ingest/names/transfers.h"

#include "base/text.h"
#include "base/wildcards.h"
#include "profile/model/roles.h"

// Past the kernel and glibc's helpers, which have no names without its debug file.
static const char *name_of_call(const struct profile *profile, node_id node) {
    for (; node; node = profile->nodes.items[node].parent) {
        const struct function *function = profile_node_function(profile, node);
        role_set roles = node_roles(profile, node);
        if (roles & ROLE_CALL_TRANSFERS && roles & ROLE_MAY_CALL_KERNEL)
            return without_libc_prefixes(profile_string(profile, function->name));
        if (function->language != LANGUAGE_MARKER && !(roles & ROLE_FORWARDS_SYSTEM_CALL) &&
            !(roles & ROLE_LIBC && function->flags & FUNCTION_UNNAMED))
            break;
    }
    return "";
}

node_id add_transfer(struct profile *profile, node_id leaf, struct raw_frame raw) {
    const char *call = name_of_call(profile, leaf);
    if (!*call || strstr(call, "seek"))
        return leaf;
    bool has_no_size = name_matches(call, NAMES("*sync", "*mmsg*"));
    struct frame frame = *profile_node_frame(profile, leaf);
    frame.transfer = profile_intern_transfer(
        profile,
        (struct transfer){.file = raw.owner,
                          .bytes = has_no_size ? 0 : (uint32_t)raw.address,
                          .is_write = name_matches(call, NAMES("*write*", "send*", "*sync"))});
    return profile_intern_node(profile, profile->nodes.items[leaf].parent,
                               profile_intern_frame(profile, frame));
}
