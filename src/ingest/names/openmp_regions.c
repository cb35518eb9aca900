// Compilers make a function of each OpenMP region, under names such as step._omp_fn.0 and
// .omp_outlined..7. Here each gets the name of the function and the line that start it.
#include "ingest/steps.h"

#include "profile/model/roles.h"

#include <ctype.h>

struct region_body {
    frame_id site;       // 0 if it is no region's
    function_id wrapper; // with -g, clang's region only calls this body
    bool is_shared;      // by several functions' regions, which end by jumping to it
    bool is_done;
};

// The frame that started the team whose runtime calls this node; or 0.
static frame_id site_of(const struct profile *profile, node_id node) {
    node_id above = profile->nodes.items[node].parent;
    if (!(node_roles(profile, above) & ROLE_LAUNCHES_TASK))
        return 0;
    role_set entry_roles = 0;
    for (; node_roles(profile, above) & ROLE_OPENMP; above = profile->nodes.items[above].parent)
        entry_roles = node_roles(profile, above);
    return entry_roles & ROLE_STARTS_TEAM ? profile->nodes.items[above].frame : 0;
}

static void note_body(const struct profile *profile, node_id node, struct region_body *bodies) {
    function_id id = profile_node_frame(profile, node)->function;
    const struct function *function = &profile->functions.items[id];
    role_set roles = function_roles(profile, id);
    if (!(roles & ROLE_PARALLEL_REGION) && !(function->flags & FUNCTION_UNNAMED))
        return;
    function_id caller = profile_node_frame(profile, profile->nodes.items[node].parent)->function;
    if ((roles & ROLE_WRAPPED_REGION) && bodies[caller].site) {
        bodies[id] = (struct region_body){bodies[caller].site, caller};
        return;
    }
    frame_id site = site_of(profile, node), known = bodies[id].site;
    if (!site || profile_frame_function(profile, site)->module != function->module)
        return;
    bodies[id].is_shared |= known && profile_frame_function(profile, known)->name !=
                                         profile_frame_function(profile, site)->name;
    if (!known || profile->frames.items[site].line < profile->frames.items[known].line)
        bodies[id].site = site;
}

static int length_before_suffix(const char *name) {
    const char *suffix =
        strstr(name, "._omp_fn.") ?: strstr(name, ".omp_outlined") ?: strstr(name, OPENMP_REGION_SUFFIX);
    return (int)(suffix ? (size_t)(suffix - name) : strlen(name));
}

static string_id region_name(struct profile *profile, string_id parent, const char *ending) {
    const char *name = profile_string(profile, parent);
    SCOPED_FREE char *whole =
        string_format("%.*s" OPENMP_REGION_SUFFIX "%s", length_before_suffix(name), name, ending);
    return profile_intern(profile, whole);
}

// gfortran calls the main program MAIN__, and gcc numbers a procedure inside another: relax.0.
static bool hides_its_parent(const char *name) {
    const char *dot = strchr(name, '.');
    return string_starts_with(name, "MAIN__.") || (dot && isdigit((unsigned char)dot[1]));
}

static void rename_body(struct profile *profile, function_id id, struct region_body body) {
    struct function function = profile->functions.items[id];
    const char *name = profile_string(profile, function.name);
    bool is_unnamed = function.flags & FUNCTION_UNNAMED;
    bool names_its_parent =
        !is_unnamed && length_before_suffix(name) > 0 && !(body.site && hides_its_parent(name));
    struct frame site = profile->frames.items[body.site];
    // gcc puts the call on whatever line came before the directive.
    if (strstr(name, "._omp_fn."))
        site = (struct frame){.file = function.file, .line = function.line};
    else if (!body.site)
        return;
    struct function parent =
        names_its_parent ? function : *profile_frame_function(profile, body.site);
    if ((parent.flags & FUNCTION_UNNAMED) ||
        !length_before_suffix(profile_string(profile, parent.name)) ||
        (is_unnamed && body.is_shared) || (names_its_parent && !site.line) ||
        strstr(name, OPENMP_REGION_SUFFIX))
        return;
    // Without lines, only its old name tells it from the function's other regions.
    SCOPED_FREE char *line = site.line ? string_format(".%u", site.line) : string_copy("");
    SCOPED_FREE char *old_name = string_format(" %s", name);
    function.name = region_name(profile, parent.name, line);
    function.signature = region_name(profile, parent.signature, site.line ? line : old_name);
    function.flags &= ~FUNCTION_UNNAMED;
    function.file = site.line ? site.file : function.file;
    function.line = site.line ?: function.line;
    profile_replace_function(profile, id, function);
}

static bool has_openmp(const struct profile *profile) {
    for (function_id id = 1; id < profile->functions.count; id++)
        if (function_roles(profile, id) & (ROLE_STARTS_TEAM | ROLE_PARALLEL_REGION))
            return true;
    return false;
}

void ingest_name_openmp_regions(struct profile *profile) {
    if (!has_openmp(profile))
        return;
    SCOPED_FREE struct region_body *bodies =
        NEW_ARRAY(struct region_body, profile->functions.count);
    for (node_id node = 1; node < profile->nodes.count; node++)
        note_body(profile, node, bodies);
    for (function_id id = 1; id < profile->functions.count; id++) {
        if (!bodies[id].wrapper)
            continue;
        struct function wrapper = profile->functions.items[bodies[id].wrapper];
        wrapper.name = profile_intern(profile, OPENMP_WRAPPER_NAME);
        profile_replace_function(profile, bodies[id].wrapper, wrapper);
        bodies[bodies[id].wrapper].site = 0;
    }
    // From the outside in, since a nested region is named after the one around it.
    for (node_id node = 1; node < profile->nodes.count; node++) {
        function_id id = profile_node_frame(profile, node)->function;
        if (!bodies[id].is_done &&
            (bodies[id].site || (function_roles(profile, id) & ROLE_PARALLEL_REGION)))
            rename_body(profile, id, bodies[id]);
        bodies[id].is_done = true;
    }
}
