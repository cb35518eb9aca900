#include "formats/input/head.h"

#include "formats/input/lines.h"
#include "formats/input/scan.h"

enum { TEXT_PROOF_BYTES = 1024 };

void file_head_read(struct source *source, struct file_head *head) {
    size_t available = source_fill(source, SOURCE_HEAD_BYTES + 1);
    head->is_whole_file = available <= SOURCE_HEAD_BYTES;
    head->size = MIN(available, SOURCE_HEAD_BYTES);
    head->bytes = arena_copy(&head->arena, source_window(source), head->size);
    if (memchr(head->bytes, '\0', MIN(head->size, TEXT_PROOF_BYTES)))
        return;
    SCOPED(source_deinit) struct source copy = source_copy_head(source);
    struct line_reader reader = line_reader_over(&copy);
    for (struct line *line; (line = line_next(&reader));)
        if (line->length)
            vector_push(&head->lines, arena_copy(&head->arena, line->text, line->length));
}

void file_head_deinit(struct file_head *head) {
    vector_deinit(&head->lines);
    arena_deinit(&head->arena);
}

bool file_head_has_words(const struct file_head *head, const char *words) {
    vector_for_each (line, &head->lines)
        if (contains_words(*line, words))
            return true;
    return false;
}
