#include "analysis/select/source_text.h"

void source_text_deinit(struct source_text *sources) {
    id_map_deinit(&sources->index);
    vector_for_each (file, &sources->files) {
        free(file->lines);
        free(file->written);
    }
    vector_deinit(&sources->files);
    arena_deinit(&sources->arena);
}

enum { TAB_WIDTH = 4 };

size_t source_shown_offset(const char *written, size_t offset) {
    size_t shown = 0;
    for (size_t i = 0; i < offset && written[i]; i++)
        shown += written[i] == '\t' ? TAB_WIDTH - shown % TAB_WIDTH : written[i] != '\f';
    return shown;
}

static const char *keep_line(struct arena *arena, const char *start, size_t length) {
    SCOPED_TEXT line = {0};
    for (size_t i = 0; i < length; i++) {
        if (start[i] == '\t')
            text_printf(&line, "%*s", (int)(TAB_WIDTH - line.length % TAB_WIDTH), "");
        else if (start[i] != '\f')
            text_append_bytes(&line, start + i, 1);
    }
    while (line.length && line.bytes[line.length - 1] == ' ')
        line.length--;
    return arena_copy(arena, text_string(&line), line.length);
}

// Python and the C compilers all end a line at LF, CRLF or a lone CR.
static struct source_lines read_lines(struct source_text *sources, string_id file) {
    SCOPED_TEXT contents = {0};
    enum source_state state =
        file ? profile_read_source(sources->profile, file, &contents) : SOURCE_MISSING;
    const char *at = text_string(&contents);
    at += string_starts_with(at, "\xef\xbb\xbf") ? 3 : 0;
    VECTOR(const char *) lines = {0}, written = {0};
    while (*at) {
        size_t length = strcspn(at, "\r\n");
        vector_push(&lines, keep_line(&sources->arena, at, length));
        const char *shown = *vector_last(&lines);
        bool is_same = strncmp(shown, at, length) == 0;
        vector_push(&written, is_same ? shown : arena_copy(&sources->arena, at, length));
        at += length;
        at += string_starts_with(at, "\r\n") ? 2 : *at != '\0';
    }
    struct string_marks *strings = arena_allocate(&sources->arena, sizeof *strings + lines.count);
    return (struct source_lines){state, lines.items, lines.count, written.items, strings};
}

struct source_lines source_lines_of(struct source_text *sources, string_id file) {
    uint32_t at = sources->files.count;
    if (!id_map_get(&sources->index, file, &at)) {
        id_map_set(&sources->index, file, at);
        vector_push(&sources->files, read_lines(sources, file));
    }
    return sources->files.items[at];
}

const char *source_line(struct source_text *sources, string_id file, uint32_t line) {
    struct source_lines text = source_lines_of(sources, file);
    if (line == 0 || line > text.count)
        return NULL;
    return text.lines[line - 1] + strspn(text.lines[line - 1], " ");
}

const char *source_trouble(enum source_state state) {
    static const char *const troubles[] = {
        [SOURCE_MISSING] = "is not on this machine, and was not saved with the profile",
        [SOURCE_CHANGED] = "has changed since the program was built or run",
        [SOURCE_UNDATED] = "may have changed since the profile was made",
        [SOURCE_UNSUITED] = "is too large, or not a source file",
    };
    return troubles[state];
}
