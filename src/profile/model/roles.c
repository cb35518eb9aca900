#include "profile/model/roles.h"

#include "profile/model/ownership.h"

static role_set look_up(const struct profile *profile, const struct function *function) {
    const char *name = profile_string(profile, function->name);
    if (function->language == LANGUAGE_DEVICE)
        return device_roles(name);
    if (function_is_python(profile, function))
        return python_roles(name, profile_string(profile, function->file));
    return native_roles(name,
                        profile_string(profile, profile->modules.items[function->module].path));
}

role_set function_roles_look_up_(const struct profile *profile, function_id function) {
    if (function >= profile->known_roles->count)
        vector_resize(profile->known_roles, profile->functions.count);
    role_set *roles = &profile->known_roles->items[function];
    *roles = look_up(profile, &profile->functions.items[function]) | ROLES_ARE_KNOWN;
    return *roles & ~ROLES_ARE_KNOWN;
}

void profile_replace_function(struct profile *profile, function_id id, struct function function) {
    profile->functions.items[id] = function;
    if (id < profile->known_roles->count)
        profile->known_roles->items[id] = 0;
}
