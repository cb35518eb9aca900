// A catalogue's file: lines become fields, and the fields under each [name] an entry.
#include "findings/catalogue/catalogue.h"

#include "base/wildcards.h"

#define DEFAULT_FROM_PCT 3.0
enum { EXAMPLE_INDENT = 4 };

struct entry_field {
    const char *key; // NULL for a line "[value]"
    const char *value;
    size_t line;
};

typedef VECTOR(struct entry_field) entry_fields;

struct entry_reader {
    struct catalogue *catalogue;
    const char *path;
    VECTOR(struct condition) conditions;
    VECTOR(size_t)
    starts; // of each alternative's own conditions; those before the first are shared
};

static void reader_deinit(struct entry_reader *reader) {
    vector_deinit(&reader->conditions);
    vector_deinit(&reader->starts);
}

static struct error *fault_at(const char *path, size_t line, const char *fault) {
    return error_create("line %zu of %s has %s: see remedies/README.md", line, path, fault);
}

static size_t trimmed_length(const char *line) {
    size_t length = strcspn(line, "\n");
    while (length && strchr(" \t\r", line[length - 1]))
        length--;
    return length;
}

static const char *next_line(const char *line, size_t *number) {
    ++*number;
    line = strchrnul(line, '\n');
    return line + (*line != '\0');
}

// Reads the value that starts at `*at`, with the indented lines below it. An example keeps its
// lines.
static const char *read_value(struct arena *arena, const char **at, size_t *number,
                              bool is_example) {
    SCOPED_TEXT value = {0};
    *at += strspn(*at, " \t");
    text_append_bytes(&value, *at, trimmed_length(*at));
    size_t kept = value.length;
    for (*at = next_line(*at, number); **at && strchr(" \t\r\n", **at);
         *at = next_line(*at, number)) {
        size_t length = trimmed_length(*at), blanks = MIN(strspn(*at, " \t"), length);
        size_t skipped = is_example ? MIN(blanks, EXAMPLE_INDENT) : blanks;
        text_append(&value, !value.length ? "" : is_example ? "\n" : " ");
        text_append_bytes(&value, *at + skipped, length - skipped);
        kept = length ? value.length : kept;
    }
    return arena_copy(arena, text_string(&value), kept);
}

static struct error *read_fields(struct arena *arena, const char *path, const char *at,
                                 entry_fields *fields) {
    at += string_starts_with(at, "\xef\xbb\xbf") ? 3 : 0;
    for (size_t number = 1; *at;) {
        size_t length = trimmed_length(at), key_length = strcspn(at, ":\n");
        struct entry_field field = {.line = number};
        if (!length || *at == '#') {
            at = next_line(at, &number);
            continue;
        }
        if (*at == '[' && at[length - 1] == ']') {
            field.value = arena_copy(arena, at + 1, length - 2);
            at = next_line(at, &number);
        } else if (at[key_length] == ':' && !strchr(" \t", *at)) {
            field.key = arena_copy(arena, at, key_length);
            at += key_length + 1;
            field.value =
                read_value(arena, &at, &number,
                           index_of_word(NAMES("setup", "slow", "mended"), field.key) >= 0);
        } else {
            return fault_at(path, number, "neither `key: value` nor `[name]`");
        }
        vector_push(fields, field);
    }
    return NULL;
}

static const struct {
    const char *key;
    size_t offset;
} text_fields[] = {
    {"rule", offsetof(struct remedy, rule)},
    {"title", offsetof(struct remedy, title)},
    {"evidence", offsetof(struct remedy, evidence)},
    {"advice", offsetof(struct remedy, advice)},
    {"setup", offsetof(struct remedy, setup)},
    {"slow", offsetof(struct remedy, slow)},
    {"mended", offsetof(struct remedy, mended)},
    {"flags", offsetof(struct remedy, flags)},
    {"mended-flags", offsetof(struct remedy, mended_flags)},
    {"environment", offsetof(struct remedy, environment)},
    {"mended-environment", offsetof(struct remedy, mended_environment)},
};

static const char **text_field(struct remedy *remedy, size_t index) {
    return (const char **)((char *)remedy + text_fields[index].offset);
}

static bool read_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end > text && (!*end || string_equals(end, "%"));
}

// Returns what is wrong with the field, or NULL.
static const char *set_property(struct remedy *remedy, const char *key, const char *value) {
    static const char *const metric_words[] = {"time", "memory", NULL};
    static const metric_kinds metrics[] = {KINDS_OF_COMPUTING, KINDS_OF_MEMORY};
    for (size_t i = 0; i < ARRAY_COUNT(text_fields); i++)
        if (string_equals(text_fields[i].key, key)) {
            *text_field(remedy, i) = value;
            return NULL;
        }
    bool is_right;
    if (string_equals(key, "kind")) {
        is_right = remedy->is_tuned = string_equals(value, "tuned");
    } else if (string_equals(key, "includes")) {
        int index = index_of_word(NAMES("nothing", "callbacks", "processes", "library",
                                        "innermost-loop", "loop", "function"),
                                  value);
        is_right = index >= 0;
        remedy->includes = MAX(index, 0);
    } else if (string_equals(key, "metric")) {
        int index = index_of_word(metric_words, value);
        enum metric_kind kind = metric_kind_named(value);
        is_right = index >= 0 || kind != METRIC_OTHER;
        remedy->metrics = index >= 0 ? metrics[index] : KIND(kind);
    } else if (string_equals(key, "priority")) {
        char *end;
        remedy->priority = (int16_t)strtol(value, &end, 10);
        is_right = end > value && !*end;
    } else if (string_equals(key, "from")) {
        is_right = read_number(value, &remedy->from_pct);
    } else if (string_equals(key, "ceiling")) {
        remedy->speeds_up_more = string_equals(value, "unknown");
        is_right =
            remedy->speeds_up_more || (read_number(value, &remedy->ceiling) && remedy->ceiling > 1);
    } else if (string_equals(key, "gain")) {
        is_right = read_number(value, &remedy->gain);
    } else { // only the tests read these
        return name_matches(key, NAMES("needs", "example", "test-*")) ? NULL : "an unknown key";
    }
    return is_right ? NULL : "a value that its key does not take";
}

static struct error *apply_field(struct entry_reader *reader, struct remedy *remedy,
                                 const struct entry_field *field) {
    struct condition condition;
    const char *fault = NULL;
    if (string_equals(field->key, reader->starts.count ? "or" : "either")) {
        vector_push(&reader->starts, reader->conditions.count);
    } else if (condition_parse(&reader->catalogue->arena, field->key, field->value, &condition,
                               &fault)) {
        condition.id = reader->catalogue->condition_count++;
        vector_push(&reader->conditions, condition);
    } else {
        fault = set_property(remedy, field->key, field->value);
    }
    return fault ? fault_at(reader->path, field->line, fault) : NULL;
}

static int rank_of(const struct condition *condition) {
    return condition_is_regex(condition) ? ASKS_EXPRESSION : condition->key;
}

static int compare_conditions(const void *left, const void *right) {
    const struct condition *a = left, *b = right;
    return COMPARE(rank_of(a), rank_of(b)) ?: COMPARE(a->id, b->id);
}

static void gather_alternatives(struct entry_reader *reader, struct remedy *remedy) {
    struct arena *arena = &reader->catalogue->arena;
    if (!reader->starts.count)
        vector_push(&reader->starts, reader->conditions.count);
    remedy->alternative_count = reader->starts.count;
    vector_push(&reader->starts, reader->conditions.count);
    struct alternative *alternatives =
        arena_allocate(arena, remedy->alternative_count * sizeof *alternatives);
    remedy->alternatives = alternatives;
    remedy->condition_count = SIZE_MAX;
    const size_t *starts = reader->starts.items, shared = starts[0];
    for (size_t i = 0; i < remedy->alternative_count; i++) {
        size_t count = shared + starts[i + 1] - starts[i];
        struct condition *conditions = arena_allocate(arena, (count + 1) * sizeof *conditions);
        for (size_t k = 0; k < count; k++)
            conditions[k] = reader->conditions.items[k < shared ? k : starts[i] + k - shared];
        qsort(conditions, count, sizeof *conditions, compare_conditions);
        alternatives[i] = (struct alternative){conditions, count};
        remedy->condition_count = MIN(remedy->condition_count, count);
    }
}

static bool has_key(const struct entry_field *first, const struct entry_field *end,
                    const char *key) {
    for (; first < end; first++)
        if (string_equals(first->key, key))
            return true;
    return false;
}

static const char *fault_of_entry(const struct catalogue *catalogue, const struct remedy *remedy) {
    vector_for_each (other, &catalogue->remedies)
        if (string_equals(other->name, remedy->name))
            return "a name that another entry has";
    if (!*remedy->name || !*remedy->title || !*remedy->evidence)
        return "an entry without a name, a title or evidence";
    if (remedy->is_tuned == (*remedy->advice != '\0'))
        return "an entry that needs either advice or `kind: tuned`";
    return remedy->condition_count ? NULL : "an entry without conditions";
}

// `heading` is its [name], and its fields run to `end`. Those from `shared` on are the file's.
static struct error *read_entry(struct entry_reader *reader, const struct entry_field *shared,
                                const struct entry_field *heading, const struct entry_field *end) {
    struct remedy remedy = {
        .name = heading->value, .from_pct = DEFAULT_FROM_PCT, .metrics = KINDS_OF_COMPUTING};
    for (size_t i = 0; i < ARRAY_COUNT(text_fields); i++)
        *text_field(&remedy, i) = "";
    remedy.rule = remedy.name;
    reader->conditions.count = reader->starts.count = 0;
    for (; shared->key; shared++)
        if (!has_key(heading + 1, end, shared->key))
            TRY(apply_field(reader, &remedy, shared));
    for (const struct entry_field *field = heading + 1; field < end; field++)
        TRY(apply_field(reader, &remedy, field));
    gather_alternatives(reader, &remedy);
    const char *fault = fault_of_entry(reader->catalogue, &remedy);
    if (fault)
        return fault_at(reader->path, heading->line, fault);
    vector_push(&reader->catalogue->remedies, remedy);
    return NULL;
}

struct error *catalogue_parse(struct catalogue *catalogue, const char *path, const char *text) {
    SCOPED_LIST(entry_fields) fields = {0};
    TRY(read_fields(&catalogue->arena, path, text, &fields));
    vector_push(&fields, (struct entry_field){0});
    SCOPED(reader_deinit) struct entry_reader reader = {catalogue, path};
    const struct entry_field *heading = NULL;
    vector_for_each (field, &fields) {
        if (field->key)
            continue;
        if (heading)
            TRY(read_entry(&reader, fields.items, heading, field));
        heading = field;
    }
    return NULL;
}
