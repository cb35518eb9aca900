// Lines again whole that a terminal or a mail program broke. Only a format knows where its lines
// begin and end, so it gives the two tests.
#pragma once

#include "formats/input/lines.h"

struct wrap_rule {
    bool (*is_unfinished)(struct slice line, void *context);
    bool (*starts_line)(struct slice line, void *context); // so it continues nothing
    size_t narrowest; // no text is wrapped at fewer columns than this
};

struct unwrapper {
    struct line_reader lines;
    const struct wrap_rule *rule;
    void *context;
    size_t width;         // of the file's widest lines
    bool is_cut_at_width; // as a terminal does, rather than between words
    uint64_t joined_count;
    struct line line;
    struct text joined;
};

// Looks at the start of the source, which nothing may have read from.
struct unwrapper unwrapper_over(struct source *source, const struct wrap_rule *rule, void *context);
void unwrapper_deinit(struct unwrapper *unwrapper);
#define SCOPED_UNWRAPPER SCOPED(unwrapper_deinit) struct unwrapper

// NULL at the end.
struct line *unwrapper_next(struct unwrapper *unwrapper);
