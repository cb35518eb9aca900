// raw/racket-PID.txt has these lines. Functions and stacks are numbered from 1 as they come.
//
//     auger-racket 1 START      the version, and microseconds on CLOCK_MONOTONIC
//     f LINE NAME<tab>FILE      a function
//     n STACK FUNCTION          a stack: that function, called from that stack (0 is the empty one)
//     s MICROSECONDS STACK      that stack ran for so long, after the last such line
#include "ingest/stitch/racket_stacks.h"

#include "base/file.h"

#include <inttypes.h>

#define MARKER_RACKET_START "[Racket start-up]"
#define MARKER_RACKET "[Racket]"

struct racket_numbering {
    VECTOR(frame_id) frames;
    VECTOR(node_id) nodes;
};

static void numbering_deinit(struct racket_numbering *numbering) {
    vector_deinit(&numbering->frames);
    vector_deinit(&numbering->nodes);
}

static frame_id intern_function(struct profile *profile, char *name, uint64_t line) {
    char *file = strchrnul(name, '\t');
    if (*file)
        *file++ = '\0';
    if (name[0] == '[' && !*file && string_ends_with(name, "]"))
        return profile_intern_marker(profile, name);
    struct function function = {.name = profile_intern(profile, name),
                                .file = profile_intern(profile, file),
                                .line = MIN(line, UINT32_MAX),
                                .language = LANGUAGE_JIT};
    return profile_intern_frame(
        profile, (struct frame){.function = profile_intern_function(profile, function)});
}

static bool read_line(struct racket_stacks *stacks, struct racket_numbering *numbering,
                      char *line) {
    const uint64_t longest_step_us = UINT64_C(1) << 40;
    if (!line[0] || line[1] != ' ')
        return false;
    char *rest;
    uint64_t first = strtoull(line + 2, &rest, 10), second = strtoull(rest, NULL, 10);
    int64_t last_ns =
        stacks->steps.count ? vector_last(&stacks->steps)->until_ns : stacks->start_ns;
    if (line[0] == 'f' && *rest == ' ')
        vector_push(&numbering->frames, intern_function(stacks->profile, rest + 1, first));
    else if (line[0] == 'n' && first < numbering->nodes.count &&
             second - 1 < numbering->frames.count)
        vector_push(&numbering->nodes,
                    profile_intern_node(stacks->profile, numbering->nodes.items[first],
                                        numbering->frames.items[second - 1]));
    else if (line[0] == 's' && second < numbering->nodes.count && first < longest_step_us &&
             last_ns < INT64_MAX / 2)
        vector_push(&stacks->steps, (struct racket_step){last_ns + (int64_t)first * NS_PER_US,
                                                         numbering->nodes.items[second]});
    else
        return false;
    return true;
}

void racket_stacks_read(struct racket_stacks *stacks, struct profile *profile,
                        const char *stream_path, int64_t pid) {
    static const char header[] = "auger-racket 1 ";
    SCOPED_FREE char *path =
        string_format("%.*sracket-%" PRId64 ".txt",
                      (int)(path_base_name(stream_path) - stream_path), stream_path, pid);
    SCOPED_TEXT contents = {0};
    if (!read_file(path, &contents) || !string_starts_with(text_string(&contents), header))
        return;
    char *line;
    stacks->profile = profile;
    uint64_t start_us = strtoull(contents.bytes + strlen(header), &line, 10);
    stacks->start_ns = (int64_t)MIN(start_us, INT64_MAX / 2 / NS_PER_US) * NS_PER_US;
    SCOPED(numbering_deinit) struct racket_numbering numbering = {0};
    vector_push(&numbering.nodes, ROOT_NODE);
    for (char *end; *line == '\n' && (end = strchr(++line, '\n')); line = end) {
        *end = '\0';
        if (!read_line(stacks, &numbering, line))
            break;
        *end = '\n';
    }
}

void racket_stacks_deinit(struct racket_stacks *stacks) {
    vector_deinit(&stacks->steps);
    id_map_deinit(&stacks->grafts);
}

static node_id stack_at(const struct racket_stacks *stacks, int64_t monotonic_ns) {
    if (monotonic_ns < stacks->start_ns)
        return profile_marker_under(stacks->profile, ROOT_NODE, MARKER_RACKET_START);
    size_t low = vector_count_leading(step, &stacks->steps, step->until_ns < monotonic_ns);
    node_id node = low < stacks->steps.count ? stacks->steps.items[low].node : ROOT_NODE;
    return node ?: profile_marker_under(stacks->profile, ROOT_NODE, MARKER_RACKET);
}

// What generated code called stays below the Racket stack, but a collection is one row.
static node_id graft(struct profile *profile, node_id racket, node_id native, bool is_starting) {
    SCOPED_VECTOR(frame_id) called = {0};
    node_id node = native;
    for (; node != ROOT_NODE; node = profile->nodes.items[node].parent) {
        const char *name = profile_string(profile, profile_node_function(profile, node)->name);
        if (string_equals(name, "S_do_gc"))
            return profile_marker_under(profile, racket, MARKER_COLLECTION);
        if (string_equals(name, MARKER_GENERATED))
            break;
        vector_push(&called, profile->nodes.items[node].frame);
    }
    if (is_starting)
        return racket;
    if (node == ROOT_NODE)
        return native;
    while (called.count)
        racket = profile_intern_node(profile, racket, called.items[--called.count]);
    return racket;
}

node_id racket_stacks_graft(struct racket_stacks *stacks, int64_t monotonic_ns, node_id native) {
    node_id racket = stack_at(stacks, monotonic_ns), grafted;
    if (!id_map_get(&stacks->grafts, key_of_pair(racket, native), &grafted)) {
        grafted = graft(stacks->profile, racket, native, monotonic_ns < stacks->start_ns);
        id_map_set(&stacks->grafts, key_of_pair(racket, native), grafted);
    }
    return grafted;
}
