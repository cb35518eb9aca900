// Lines of source by file and number. Each file is read once.
//
//     SCOPED_SOURCE_TEXT sources = {.profile = profile};
//     const char *line = source_line(&sources, frame->file, frame->line);
#pragma once

#include "profile/model/sources.h"

struct source_lines {
    enum source_state state;
    const char **lines;   // line n is lines[n - 1]: no line break, and tabs turned into blanks
    size_t count;         // 0 if the text cannot be had, or cannot be trusted
    const char **written; // the same with their tabs, as a compiler's columns count them
    // Room for whoever reads its syntax: whether each line begins inside a string.
    struct string_marks {
        bool are_made;
        bool is_inside[];
    } * strings;
};

struct source_text {
    const struct profile *profile;
    struct id_map index;
    VECTOR(struct source_lines) files;
    struct arena arena;
};

void source_text_deinit(struct source_text *sources);
#define SCOPED_SOURCE_TEXT SCOPED(source_text_deinit) struct source_text

struct source_lines source_lines_of(struct source_text *sources, string_id file);
// Without its indentation; NULL if there is no such line to be had.
const char *source_line(struct source_text *sources, string_id file, uint32_t line);
// Where the byte at `offset` of a line as written stands in the line as shown.
size_t source_shown_offset(const char *written, size_t offset);
// Why a file has no lines, to follow its name: "has changed since the run". NULL if it has some.
const char *source_trouble(enum source_state state);
