#include "analysis/trials/printed.h"

#include "base/table.h"
#include "base/wildcards.h"

#include <sys/mman.h>
#include <sys/stat.h>

// From each end.
enum { KEPT_BYTES = 64 * 1024 };

static void keep_ends(struct text *text, const char *bytes, size_t size) {
    if (size <= 2 * KEPT_BYTES) {
        text_append_bytes(text, bytes, size);
        return;
    }
    const char *head_end = memrchr(bytes, '\n', KEPT_BYTES);
    const char *tail = memchr(bytes + size - KEPT_BYTES, '\n', KEPT_BYTES);
    if (head_end)
        text_append_bytes(text, bytes, head_end + 1 - bytes);
    if (tail)
        text_append_bytes(text, tail + 1, bytes + size - tail - 1);
}

void printed_read(int fd, struct printed *printed) {
    struct stat status = {0};
    fstat(fd, &status);
    char *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED) // as for an empty file
        return;
    printed->hash = hash_bytes(bytes, status.st_size);
    keep_ends(&printed->text, bytes, status.st_size);
    munmap(bytes, status.st_size);
}

void printed_list_deinit(printed_list *runs) {
    vector_for_each (run, runs)
        text_deinit(&run->text);
    vector_deinit(runs);
}

struct printed_line {
    const char *bytes;
    size_t length;
    uint64_t hash;
};

typedef VECTOR(struct printed_line) printed_lines;

static printed_lines lines_of(const struct printed *printed) {
    printed_lines lines = {0};
    const char *at = text_string(&printed->text), *end = at + printed->text.length;
    while (at < end) {
        size_t length = ((const char *)memchr(at, '\n', end - at) ?: end) - at;
        vector_push(&lines, (struct printed_line){at, length, hash_bytes(at, length)});
        at += length + 1;
    }
    return lines;
}

// For each line, in how many of the runs it stands.
static struct id_map count_runs_with_line(const printed_list *runs) {
    struct id_map counts = {0};
    vector_for_each (run, runs) {
        SCOPED_LIST(printed_lines) lines = lines_of(run);
        SCOPED(id_map_deinit) struct id_map seen = {0};
        vector_for_each (line, &lines) {
            uint32_t count = 0;
            if (id_map_get(&seen, line->hash, &count))
                continue;
            id_map_set(&seen, line->hash, 0);
            id_map_get(&counts, line->hash, &count);
            id_map_set(&counts, line->hash, count + 1);
        }
    }
    return counts;
}

static uint32_t runs_with(const struct id_map *counts, const struct printed_line *line) {
    uint32_t count = 0;
    id_map_get(counts, line->hash, &count);
    return count;
}

static bool all_have_hash(const printed_list *runs, uint64_t hash) {
    vector_for_each (run, runs)
        if (run->hash != hash)
            return false;
    return true;
}

// With one blank for each run of them.
static char *copy_line(const struct printed_line *line) {
    struct text copy = {0};
    for (size_t i = 0; line && i < line->length; i++)
        if (line->bytes[i] != ' ' || (i && line->bytes[i - 1] != ' '))
            text_append_bytes(&copy, &line->bytes[i], 1);
    return line ? copy.bytes ?: string_copy("") : NULL;
}

// A rounded timing may be the same in a few plain runs by chance. A count of threads is no result.
static bool is_about_the_run(const struct printed_line *line) {
    SCOPED_FREE char *text = string_copy_bytes(line->bytes, line->length);
    char *rest = text;
    for (const char *word; (word = strsep(&rest, " \t.,:=()[]/_0123456789"));)
        for (const char *const *each = NAMES("cpu", "wall", "walltime", "elapsed", "took", "sec",
                                             "secs", "seconds", "thread", "threads");
             *each; each++)
            if (strcasecmp(word, *each) == 0)
                return true;
    return false;
}

// The first line from `index` on that no plain run has.
static const struct printed_line *first_new_line(const printed_lines *lines, size_t index,
                                                 const struct id_map *in_plain) {
    for (; index < lines->count; index++)
        if (!runs_with(in_plain, &lines->items[index]) && !is_about_the_run(&lines->items[index]))
            return &lines->items[index];
    return NULL;
}

static size_t common_start_length(const struct printed_line *a, const struct printed_line *b) {
    size_t length = 0;
    while (a && b && length < MIN(a->length, b->length) && a->bytes[length] == b->bytes[length])
        length++;
    return length;
}

// Lines may have shifted, so one that begins like the lost line beats the first from its index on.
static const struct printed_line *replacement_of(const struct printed_line *lost, size_t index,
                                                 const printed_lines *lines,
                                                 const struct id_map *in_plain) {
    const struct printed_line *best = first_new_line(lines, index, in_plain);
    vector_for_each (line, lines)
        if (common_start_length(line, lost) > common_start_length(best, lost) &&
            !runs_with(in_plain, line) && !is_about_the_run(line))
            best = line;
    return best;
}

// A setting may change the result in only some runs, as threads that race do.
static const struct printed *first_without(const printed_list *runs, uint64_t line_hash) {
    vector_for_each (run, runs) {
        SCOPED_LIST(printed_lines) lines = lines_of(run);
        bool has_line = false;
        vector_for_each (line, &lines)
            has_line |= line->hash == line_hash;
        if (!has_line)
            return run;
    }
    return runs->items;
}

struct output_change output_change_of(const printed_list *plain, const printed_list *changed) {
    struct output_change change = {0};
    if (!plain->count || !changed->count)
        return change;
    SCOPED(id_map_deinit) struct id_map in_plain = count_runs_with_line(plain);
    SCOPED(id_map_deinit) struct id_map in_changed = count_runs_with_line(changed);
    SCOPED_LIST(printed_lines) before = lines_of(plain->items);
    const struct printed_line *lost = NULL;
    bool is_excused = false;
    // A long output is cut at other lines whenever one line's length varies.
    size_t margin = plain->items->text.length > KEPT_BYTES ? KEPT_BYTES / 8 : 0;
    vector_for_each (line, &before) {
        size_t offset = line->bytes - plain->items->text.bytes;
        if (offset + margin > KEPT_BYTES && offset < KEPT_BYTES + margin)
            continue;
        if (runs_with(&in_plain, line) < plain->count ||
            runs_with(&in_changed, line) == changed->count)
            continue;
        if (is_about_the_run(line))
            is_excused = true;
        else if (!change.line_count++)
            lost = line;
    }
    change.differs = lost || (!is_excused && all_have_hash(plain, plain->items->hash) &&
                              !all_have_hash(changed, plain->items->hash));
    if (!change.differs)
        return change;
    SCOPED_LIST(printed_lines)
    after = lines_of(lost ? first_without(changed, lost->hash) : changed->items);
    change.before = copy_line(lost);
    change.after =
        copy_line(replacement_of(lost, lost ? lost - before.items : 0, &after, &in_plain));
    return change;
}

void output_change_deinit(struct output_change *change) {
    free(change->before);
    free(change->after);
}
