// JSON as a tree of values. Arrays that may be long are streamed instead: each of their items is
// handed over, then forgotten.
//
// Every function that takes a value also takes NULL, or a value of another type, as "not there".
#pragma once

#include "formats/io/head.h"
#include "formats/io/scan.h"

enum json_type { JSON_NULL, JSON_BOOLEAN, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT };

struct json_value {
    enum json_type type;
    uint32_t count; // of items, members or bytes; 1 for true
    union {
        const struct json_value *items; // an object has a key, then its value
        const char *long_text;
        char short_text[sizeof(char *)];
    };
};

struct json_stream {
    // Of the array: keys joined by '/', '*' for any item of an array, "" for the outermost value.
    // NULL ends a list of streams.
    const char *path;
    // `position` is that of the last '*'. Returns NULL, or what is wrong with the item.
    const char *(*take)(const struct json_value *item, size_t position, void *context);
    // Each item is an array of numbers, and comes unread, as the string between its brackets.
    bool leaves_items_unread;
};

struct json_document {
    struct json_value root;
    struct arena arena;
};

// Prose, fences and quoting around the JSON are passed over. Of a cut file, what was read is kept,
// and source->is_cut is set; but a streamed outermost array need not be closed. `streams` may be
// NULL.
MUST_CHECK struct error *json_read(struct source *source, const struct json_stream *streams,
                                   void *context, struct json_document *document);
void json_document_deinit(struct json_document *document);
#define SCOPED_JSON SCOPED(json_document_deinit) struct json_document

// Whether the file looks like JSON, and has this key near its start.
bool json_head_has_key(const struct file_head *head, const char *key);
// Whether JSON may begin with this line.
bool json_starts_here(const char *line);
// For JSON that is well formed, but is not what its format asks for.
MUST_CHECK struct error *json_content_error(const struct source *source, const char *problem);

static inline size_t json_count(const struct json_value *array) {
    return array && array->type == JSON_ARRAY ? array->count : 0;
}

static inline const struct json_value *json_at(const struct json_value *array, size_t index) {
    return index < json_count(array) ? &array->items[index] : NULL;
}

#define json_for_each(item, array)                                                                 \
    for (const struct json_value *list_##item = (array), *item = json_at(list_##item, 0); item;    \
         item = json_at(list_##item, item + 1 - list_##item->items))

// A string, or a number as it was written; else empty. A NUL follows it.
static inline struct slice json_text(const struct json_value *value) {
    if (!value || (value->type != JSON_STRING && value->type != JSON_NUMBER))
        return slice_of("");
    bool is_short = value->count < sizeof value->short_text;
    return (struct slice){is_short ? value->short_text : value->long_text, value->count};
}

// Inlined, a constant key is compared as a number.
static ALWAYS_INLINE const struct json_value *json_get(const struct json_value *object,
                                                       const char *key) {
    if (!object || object->type != JSON_OBJECT)
        return NULL;
    size_t length = strlen(key);
    const struct json_value *name = object->items;
    for (size_t left = object->count; left; left--, name += 2) {
        const char *text = length < sizeof name->short_text ? name->short_text : name->long_text;
        if (name->count == length && memcmp(text, key, length) == 0)
            return name + 1;
    }
    return NULL;
}

static ALWAYS_INLINE struct slice json_get_text(const struct json_value *object, const char *key) {
    return json_text(json_get(object, key));
}

// These also read a number that is written as a string.
double json_as_number(const struct json_value *value, double otherwise);
// 0 if it is not there, or negative.
uint64_t json_as_unsigned(const struct json_value *value);
// A whole number from 0 to below `limit`.
bool json_as_index(const struct json_value *value, size_t limit, size_t *index);
// Microseconds as nanoseconds, exactly: a double cannot hold those since 1970.
bool json_as_nanoseconds(const struct json_value *microseconds, int64_t *nanoseconds);

static inline double json_get_number(const struct json_value *object, const char *key,
                                     double otherwise) {
    return json_as_number(json_get(object, key), otherwise);
}
