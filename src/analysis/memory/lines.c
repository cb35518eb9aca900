#include "analysis/memory/lines.h"

#include "analysis/memory/requesters.h"
#include "base/text.h"

static int compare_lines(const void *left, const void *right) {
    const struct memory_line *a = left, *b = right;
    return COMPARE(b->amount.weight, a->amount.weight) ?: COMPARE(a->frame, b->frame);
}

void memory_lines_sort(memory_lines *lines) {
    vector_sort(lines, compare_lines);
}

static const char *holder_of(const struct profile *profile, node_id leaf) {
    const char *name = profile_string(profile, profile_node_function(profile, leaf)->name);
    return string_equals(name, MARKER_POOL)     ? MARKER_POOL
           : string_equals(name, MARKER_STATIC) ? MARKER_STATIC
                                                : NULL;
}

struct error *memory_lines_collect(struct selection *selection, memory_lines *lines) {
    const struct profile *profile = selection->profile;
    SCOPED_FREE struct block_lives *lives = NULL;
    TRY(block_lives_measure(selection, &lives));
    SCOPED_FREE node_id *requesters = memory_requesters(selection);
    SCOPED(id_map_deinit) struct id_map index_of_line = {0};
    SCOPED_FREE double *of_frame = NEW_ARRAY(double, profile->frames.count);
    SCOPED_VECTOR(double) lead_of_pool = {0}; // over static arrays, by line
    for (node_id leaf = 1; leaf < selection->profile_node_count; leaf++) {
        struct amount amount = stack_self(selection, leaf);
        if (!(amount.weight > 0))
            continue;
        node_id blamed = requesters[leaf];
        frame_id id = profile->nodes.items[blamed].frame;
        const struct frame *frame = &profile->frames.items[id];
        const char *holder = blamed == leaf ? NULL : holder_of(profile, leaf);
        uint64_t key = hash_combine(key_of_pair(frame->function, frame->line), holder != NULL);
        uint32_t index = lines->count;
        if (!id_map_get(&index_of_line, key, &index)) {
            id_map_set(&index_of_line, key, index);
            vector_push(lines,
                        (struct memory_line){
                            id, .is_remainder = profile_node_function(profile, blamed)->language ==
                                                LANGUAGE_MARKER});
        }
        struct memory_line *line = &lines->items[index];
        // Growth that is sampled as one rise ends and the next begins goes to both.
        vector_resize(&lead_of_pool, lines->count);
        if (holder) {
            double *lead = &lead_of_pool.items[index];
            *lead += string_equals(holder, MARKER_POOL) ? amount.weight : -amount.weight;
            line->holder = *lead >= 0 ? MARKER_POOL : MARKER_STATIC;
        }
        amount_add(&line->amount, amount);
        block_lives_add(&line->lives, &lives[leaf]);
        of_frame[id] += amount.weight;
        line->frame = of_frame[id] > of_frame[line->frame] ? id : line->frame;
        line->frame_bytes = of_frame[line->frame];
    }
    memory_lines_sort(lines);
    return NULL;
}

void memory_lines_by_function(const struct profile *profile, const memory_lines *lines,
                              memory_lines *functions) {
    SCOPED(id_map_deinit) struct id_map index_of_function = {0};
    vector_for_each (line, lines) {
        if (line->is_remainder)
            continue;
        function_id function = profile->frames.items[line->frame].function;
        uint32_t index;
        if (id_map_get(&index_of_function, function, &index)) {
            amount_add(&functions->items[index].amount, line->amount);
        } else {
            id_map_set(&index_of_function, function, functions->count);
            vector_push(functions, *line);
        }
    }
    memory_lines_sort(functions);
}
