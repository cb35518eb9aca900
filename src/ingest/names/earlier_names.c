#include "ingest/names/earlier_names.h"

static uint64_t hash_module(const struct profile *profile, module_id id) {
    const struct module *module = &profile->modules.items[id];
    uint64_t hash =
        hash_combine(hash_string(profile_string(profile, module->path)), module->size_bytes);
    return hash_combine(hash_combine(hash, hash_string(profile_string(profile, module->build_id))),
                        module->mtime_ns);
}

static uint64_t place_key(uint64_t module_hash, uint64_t address, uint16_t inline_depth) {
    return hash_combine(hash_combine(module_hash, address), inline_depth);
}

void earlier_names_index(struct earlier_names *names, const struct profile *earlier) {
    names->profile = earlier;
    for (frame_id id = 0; earlier && id < earlier->frames.count; id++) {
        const struct frame *frame = &earlier->frames.items[id];
        const struct function *function = &earlier->functions.items[frame->function];
        if (function->module)
            id_map_set(&names->frame_of_place,
                       place_key(hash_module(earlier, function->module), frame->address,
                                 frame->inline_depth),
                       id);
    }
}

void earlier_names_deinit(struct earlier_names *names) {
    id_map_deinit(&names->frame_of_place);
}

const struct frame *earlier_names_find(const struct earlier_names *names,
                                       const struct profile *profile, module_id module,
                                       uint64_t address, uint16_t inline_depth) {
    uint32_t id;
    if (!names->profile ||
        !id_map_get(&names->frame_of_place,
                    place_key(hash_module(profile, module), address, inline_depth), &id))
        return NULL;
    return &names->profile->frames.items[id];
}

frame_id earlier_names_copy(const struct earlier_names *names, const struct frame *frame,
                            struct profile *profile, module_id module) {
    const struct profile *earlier = names->profile;
    struct function function = earlier->functions.items[frame->function];
    function.name = profile_intern(profile, profile_string(earlier, function.name));
    function.signature = profile_intern(profile, profile_string(earlier, function.signature));
    function.file = profile_intern(profile, profile_string(earlier, function.file));
    function.module = module;
    return profile_intern_frame(
        profile,
        (struct frame){.address = frame->address,
                       .function = profile_intern_function(profile, function),
                       .file = profile_intern(profile, profile_string(earlier, frame->file)),
                       .line = frame->line,
                       .inline_depth = frame->inline_depth});
}
