// Builds the values of json.h from yajl's events, without recursion.
#include "formats/input/json.h"
#include "formats/input/limits.h"
#include "formats/input/unwrap.h"

#include <yajl/yajl_parse.h>

enum { SCRATCH_BYTES = 48 * 1024, DEEPEST_STREAM = 5 };

struct open_value {
    enum json_type type;
    size_t first; // of its items so far, in `items`
};

struct json_parser {
    struct source *source;
    struct json_document *document;
    const struct json_stream *streams;
    void *context;
    yajl_handle handle;
    VECTOR(struct open_value) open;
    VECTOR(struct json_value) items;
    // While inside a streamed array:
    const struct json_stream *stream;
    size_t stream_depth;
    size_t stream_position;
    struct arena scratch;
    size_t scratch_bytes;
    bool is_done;
    bool has_advanced; // a value came since this was last cleared
    const char *problem;
};

static void json_parser_deinit(struct json_parser *parser) {
    yajl_free(parser->handle);
    vector_deinit(&parser->open);
    vector_deinit(&parser->items);
    arena_deinit(&parser->scratch);
}

static void *keep(struct json_parser *parser, const void *bytes, size_t size) {
    parser->scratch_bytes += size + 1;
    return arena_copy(parser->stream ? &parser->scratch : &parser->document->arena, bytes, size);
}

static int hand_over(struct json_parser *parser, struct json_value item) {
    parser->problem = parser->stream->take(&item, parser->stream_position, parser->context);
    if (parser->scratch_bytes > SCRATCH_BYTES) {
        arena_deinit(&parser->scratch);
        parser->scratch_bytes = 0;
    }
    return !parser->problem;
}

static inline int add_value(struct json_parser *parser, struct json_value value) {
    parser->has_advanced = true;
    if (!parser->open.count) {
        parser->document->root = value;
        parser->is_done = true;
    } else if (parser->open.count == parser->stream_depth) {
        return hand_over(parser, value);
    } else {
        vector_push(&parser->items, value);
    }
    return true;
}

static inline int add_text(struct json_parser *parser, enum json_type type, const void *text,
                           size_t length) {
    struct json_value value = {.type = type, .count = length};
    uint64_t packed = 0; // in a register: bytes stored singly would stall the copy of the value
    if (length < sizeof value.short_text) {
        for (size_t i = 0; i < length; i++)
            packed |= (uint64_t)((const uint8_t *)text)[i] << 8 * i;
        memcpy(value.short_text, &packed, sizeof packed);
    } else {
        value.long_text = keep(parser, text, length);
    }
    return add_value(parser, value);
}

static int on_null(void *parser) {
    return add_value(parser, (struct json_value){JSON_NULL});
}

static int on_boolean(void *parser, int is_true) {
    return add_value(parser, (struct json_value){JSON_BOOLEAN, is_true != 0});
}

static int on_number(void *parser, const char *text, size_t length) {
    return add_text(parser, JSON_NUMBER, text, length);
}

static int on_string(void *parser, const unsigned char *text, size_t length) {
    return add_text(parser, JSON_STRING, text, length);
}

// Whether the value that begins now is at that path.
static bool is_at_path(struct json_parser *parser, const char *path) {
    for (size_t depth = 0; depth < parser->open.count; depth++) {
        const struct open_value *open = &parser->open.items[depth];
        size_t end = depth + 1 < parser->open.count ? open[1].first : parser->items.count;
        struct slice step = {path, strcspn(path, "/")};
        if (open->type == JSON_ARRAY)
            parser->stream_position = end - open->first;
        if (!step.length ||
            !slice_equals(step, open->type == JSON_ARRAY
                                    ? "*"
                                    : json_text(&parser->items.items[end - 1]).start))
            return false;
        path += step.length + (path[step.length] == '/');
    }
    return !*path;
}

static int begin(struct json_parser *parser, enum json_type type) {
    if (parser->open.count == MAX_JSON_NESTING) {
        parser->problem = "the JSON is nested deeper than the limit of 10,000";
        return false;
    }
    vector_push(&parser->open, (struct open_value){type, parser->items.count});
    return true;
}

static int on_object(void *parser) {
    return begin(parser, JSON_OBJECT);
}

static int on_array(void *context) {
    struct json_parser *parser = context;
    bool may_stream = !parser->stream && parser->streams && parser->open.count < DEEPEST_STREAM;
    for (const struct json_stream *stream = parser->streams; may_stream && stream->path; stream++) {
        if (is_at_path(parser, stream->path)) {
            parser->stream = stream;
            parser->stream_depth = parser->open.count + 1;
            break;
        }
    }
    return begin(parser, JSON_ARRAY);
}

static int on_end(void *context) {
    struct json_parser *parser = context;
    struct open_value open = *vector_last(&parser->open);
    if (parser->open.count-- == parser->stream_depth) {
        parser->stream = NULL;
        parser->stream_depth = 0;
    }
    size_t count = parser->items.count - open.first;
    struct json_value value = {open.type, open.type == JSON_OBJECT ? count / 2 : count};
    if (count)
        value.items = keep(parser, parser->items.items + open.first, count * sizeof value);
    parser->items.count = open.first;
    return add_value(parser, value);
}

static const yajl_callbacks CALLBACKS = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_string,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

static bool is_between_outermost_items(const struct json_parser *parser) {
    return parser->stream_depth == 1 && parser->open.count == 1;
}

// False if the text is wrong; `*used` is then how far it was right.
static bool feed(struct json_parser *parser, const char *text, size_t size, size_t *used) {
    if (yajl_parse(parser->handle, (const unsigned char *)text, size) == yajl_status_ok)
        return true;
    *used = MIN(yajl_get_bytes_consumed(parser->handle), size);
    // Tracers that write as they go leave a comma before the last bracket.
    if (!parser->problem && is_between_outermost_items(parser) && *used && text[*used - 1] == ']')
        return on_end(parser);
    parser->problem = parser->problem ?: "this is not valid JSON";
    return false;
}

static struct error *parse_bytes(struct json_parser *parser) {
    struct source *source = parser->source;
    // yajl reads an unfinished token again with each piece, so the pieces grow with the token.
    size_t token_bytes = 0, used;
    for (size_t size; !parser->is_done && (size = source_fill(source, token_bytes + 1));) {
        parser->has_advanced = false;
        if (!feed(parser, source_window(source), size, &used))
            return source_error_at(source, source->offset + used, parser->problem);
        token_bytes = parser->has_advanced ? 0 : token_bytes + size;
        if (token_bytes > MAX_LINE_BYTES)
            return source_error_at(source, source->offset,
                                   "a value is longer than the limit of 64 MB");
        source_consume(source, size);
    }
    return NULL;
}

// JSON never needs a line break, so leaving them out also mends wrapped lines.
static struct error *parse_pasted_lines(struct json_parser *parser) {
    SCOPED_UNWRAPPER unwrapper = unwrapper_over(parser->source, NULL, NULL);
    struct line *line;
    while ((line = line_next(&unwrapper.lines)) && !json_starts_here(line->text))
        continue;
    struct line_end end = {0};
    for (size_t used = 0; line && !parser->is_done; line = line_next(&unwrapper.lines)) {
        bool is_prose = is_between_outermost_items(parser) && !strchr("{],", line->text[0]);
        if (is_prose || string_starts_with(line->raw, "```"))
            break;
        if (!line->length)
            continue;
        bool needs_blank = line->indent == 1 || !unwrapper_broke_word(&unwrapper, end, line);
        if (!feed(parser, " ", needs_blank, &used) ||
            !feed(parser, line->text, line->length, &used))
            return error_create(
                "%s, line %llu, column %zu: %s: check that the file was copied whole and unchanged",
                parser->source->name, (unsigned long long)line->number, line->indent + used,
                parser->problem);
        end = unwrapper_end_of(&unwrapper, line);
    }
    return NULL;
}

// What a program wrote starts with the JSON, and is either long or a few lines.
static bool looks_pasted(struct source *source) {
    size_t size = source_fill(source, SOURCE_HEAD_BYTES);
    const char *window = source_window(source), *line_end = memchr(window, '\n', size);
    if (!json_starts_here(window + strspn(window, " \t\r\n")))
        return true;
    return size < SOURCE_HEAD_BYTES && line_end && line_end + 1 < window + size;
}

static void close_cut_values(struct json_parser *parser) {
    parser->source->is_cut |= !is_between_outermost_items(parser);
    if (parser->stream) { // half an item is of no use
        parser->open.count = parser->stream_depth;
        parser->items.count = vector_last(&parser->open)->first;
    }
    while (parser->open.count)
        on_end(parser);
}

struct error *json_read(struct source *source, const struct json_stream *streams, void *context,
                        struct json_document *document) {
    SCOPED(json_parser_deinit) struct json_parser parser = {source, document, streams, context};
    parser.handle = yajl_alloc(&CALLBACKS, NULL, &parser);
    yajl_config(parser.handle, yajl_dont_validate_strings, 1);
    yajl_config(parser.handle, yajl_allow_trailing_garbage, 1);
    TRY(looks_pasted(source) ? parse_pasted_lines(&parser) : parse_bytes(&parser));
    if (!parser.is_done && !parser.open.count)
        return source_error_at(source, 0, "there is no JSON here");
    if (!parser.is_done)
        close_cut_values(&parser);
    return NULL;
}
