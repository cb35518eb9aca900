#include "formats/input/unwrap.h"

enum { LOOK_AHEAD_BYTES = 64 * 1024, NARROWEST = 40, WIDEST = 300, MAX_JOINED_BYTES = 64 * 1024 };

static size_t advance_column(size_t column, char byte) {
    enum { TAB_COLUMNS = 8 };
    if (byte == '\t')
        return align_up(column + 1, TAB_COLUMNS);
    return column + ((byte & 0xc0) != 0x80 && byte != '\r');
}

// A terminal leaves many lines of exactly its width; wrapping at words spreads them below it.
static void measure_widths(struct unwrapper *unwrapper, const char *bytes, size_t size) {
    size_t counts[WIDEST + 1] = {0}, column = 0;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '\n')
            counts[MIN(column, WIDEST)]++;
        column = bytes[i] == '\n' ? 0 : advance_column(column, bytes[i]);
    }
    size_t width = WIDEST;
    while (width >= NARROWEST && counts[width] < 2)
        width--;
    if (width < NARROWEST || width == WIDEST)
        return;
    unwrapper->width = width;
    unwrapper->is_cut_at_width = counts[width] > counts[width - 1] + counts[width - 2];
}

struct unwrapper unwrapper_over(struct source *source, const struct wrap_rule *rule,
                                void *context) {
    struct unwrapper unwrapper = {
        .lines = line_reader_over(source), .rule = rule, .context = context};
    size_t size = source_fill(source, LOOK_AHEAD_BYTES);
    measure_widths(&unwrapper, source_window(source), MIN(size, LOOK_AHEAD_BYTES));
    return unwrapper;
}

void unwrapper_deinit(struct unwrapper *unwrapper) {
    text_deinit(&unwrapper->joined);
}

static size_t raw_length(const struct line *line) {
    return line->text + line->length - line->raw;
}

// Some tools count bytes, others columns.
static inline bool fills_width(const struct unwrapper *unwrapper, const struct line *line) {
    enum { MOST_TAB_COLUMNS = 16 };
    size_t bytes = raw_length(line) + line->trailing_blanks, column = 0;
    if (!unwrapper->width || bytes + MOST_TAB_COLUMNS < unwrapper->width)
        return false;
    for (size_t i = 0; i < raw_length(line); i++)
        column = advance_column(column, line->raw[i]);
    return bytes == unwrapper->width || column + line->trailing_blanks == unwrapper->width;
}

static bool may_continue(const struct unwrapper *unwrapper, struct slice text, bool is_full) {
    return (is_full && unwrapper->is_cut_at_width) ||
           unwrapper->rule->is_unfinished(text, unwrapper->context);
}

static bool continues(const struct unwrapper *unwrapper, size_t piece_bytes,
                      const struct line *next) {
    const struct wrap_rule *rule = unwrapper->rule;
    return next->length && piece_bytes + strcspn(next->text, " ") >= rule->narrowest &&
           !rule->starts_line(line_slice(next), unwrapper->context);
}

static struct line *join_pieces(struct unwrapper *unwrapper, const struct line *first,
                                bool is_full) {
    struct line *whole = &unwrapper->line, piece = *whole = *first;
    struct text *joined = &unwrapper->joined;
    text_truncate(joined, 0);
    text_append_bytes(joined, first->text, first->length);
    size_t piece_bytes = raw_length(first);
    do {
        bool is_one_word =
            !memchr(joined->bytes + joined->length - piece.length, ' ', piece.length);
        bool broke_a_word =
            is_full && !piece.trailing_blanks && (unwrapper->is_cut_at_width || is_one_word);
        const struct line *next = line_next(&unwrapper->lines);
        if (!next)
            break;
        if (!continues(unwrapper, piece_bytes, next)) {
            line_put_back(&unwrapper->lines);
            break;
        }
        if (!broke_a_word || (next->indent && next->indent != whole->indent))
            text_append(joined, " ");
        text_append_bytes(joined, next->text, next->length);
        piece = *next;
        piece_bytes = raw_length(next);
        is_full = fills_width(unwrapper, next);
        whole->is_unended = next->is_unended;
        unwrapper->joined_count++;
    } while (joined->length < MAX_JOINED_BYTES &&
             may_continue(unwrapper, (struct slice){joined->bytes, joined->length}, is_full));
    whole->raw = whole->text = joined->bytes;
    whole->length = joined->length;
    return whole;
}

struct line *unwrapper_next(struct unwrapper *unwrapper) {
    struct line *line = line_next(&unwrapper->lines);
    if (!line || !line->length)
        return line;
    bool is_full = unwrapper->width && fills_width(unwrapper, line);
    if (!may_continue(unwrapper, line_slice(line), is_full))
        return line;
    return join_pieces(unwrapper, line, is_full);
}
