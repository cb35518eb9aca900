// What src/runtimes says of a profile's functions. Each is looked up once.
#pragma once

#include "profile/model/profile.h"
#include "runtimes/roles.h"

#define ROLES_ARE_KNOWN ROLE_BIT(63)

role_set function_roles_look_up_(const struct profile *profile, function_id function);

static inline role_set function_roles(const struct profile *profile, function_id function) {
    role_set known =
        function < profile->known_roles->count ? profile->known_roles->items[function] : 0;
    return LIKELY(known) ? known & ~ROLES_ARE_KNOWN : function_roles_look_up_(profile, function);
}

// For giving it a better name. Interning no longer finds it.
void profile_replace_function(struct profile *profile, function_id id, struct function function);

static inline role_set node_roles(const struct profile *profile, node_id node) {
    return function_roles(profile, profile_node_frame(profile, node)->function);
}
