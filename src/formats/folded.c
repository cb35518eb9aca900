#include "formats/folded.h"

#include "formats/input/builder.h"
#include "formats/input/head.h"
#include "formats/input/limits.h"
#include "formats/input/lines.h"

static bool split_count(struct slice line, struct slice *stack, double *count) {
    const char *start = slice_end(line);
    while (start > line.start && !is_blank(start[-1]))
        start--;
    *stack = slice_trim(slice_between(line.start, start));
    return stack->length && scan_decimal_token(&start, count);
}

static bool detect(const struct file_head *head) {
    struct slice stack;
    double count;
    vector_for_each (line, &head->lines)
        if (split_count(slice_of(*line), &stack, &count))
            return true;
    return false;
}

static struct error *read_folded(struct source *source, struct profile *profile) {
    SCOPED(text_cache_deinit) struct text_cache frames = {0};
    SCOPED(track_finder_deinit) struct track_finder tracks = {0};
    metric_id metric = import_metric(profile, "samples", "samples", false);
    track_id track = import_track(profile, &tracks, 0, 0);
    struct line_reader reader = line_reader_over(source);
    for (struct line *line; (line = line_next(&reader));) {
        struct slice stack;
        double count;
        if (!line->length)
            continue;
        if (!split_count((struct slice){line->text, line->length}, &stack, &count))
            return line_error_unless_cut(&reader, "a stack should end with its count");
        node_id node = ROOT_NODE;
        for (const char *at = stack.start, *end; at < slice_end(stack); at = end + 1) {
            end = memchr(at, ';', slice_end(stack) - at) ?: slice_end(stack);
            frame_id frame;
            if (!text_cache_get(&frames, slice_between(at, end), &frame)) {
                frame = import_frame_label(profile, slice_between(at, end));
                text_cache_set(&frames, slice_between(at, end), frame);
            }
            node = profile_intern_node(profile, node, frame);
        }
        import_weight(profile, track, node, metric, count, 0);
    }
    return NULL;
}

const struct format folded_format = {
    .name = "folded",
    .description = "folded stacks, as FlameGraph and py-spy write them",
    .extension = ".folded",
    .needs_stacks = true,
    .detect = detect,
    .read = read_folded,
    .write = folded_write,
};
