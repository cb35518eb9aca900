#include "findings/catalogue/conditions.h"

#include "analysis/tables/expressions.h"
#include "base/wildcards.h"
#include "findings/catalogue/placeholders.h"

#include <math.h>

#define DEFAULT_FRAME_PCT 50

const char *const language_words[] = {"python", "c",     "c++",       "fortran", "native",
                                      "cython", "numba", "installed", NULL};
const char *const recursion_words[] = {"no", "yes", "branching", NULL};
const char *const frame_role_words[] = {
    "",    "allocator", "kernel",   "blas",        "libm",           "openmp",
    "mpi", "libc",      "bytecode", "interpreter", "python-library", "native-library",
    "own", "spinning",  NULL};
const char *const operand_quality_words[] = {"strided",      "contiguous", "growing", "shrinking",
                                             "same",         "rough",      "view",    "row-major",
                                             "column-major", NULL};
static const char *const block_words[] = {"short-lived", "steady", "numbers", NULL};
const char *const loop_quality_words[] = {
    "innermost",    "long",       "vector",  "narrow",           "vectorizable",
    "reduction",    "arithmetic", "divides", "same-divisor",     "float",
    "atomic",       "transposes", "copies",  "bypasses-vectors", "sums-in-memory",
    "guards-roots", NULL};
static const char *const answer_words[] = {"no", "yes", NULL};
static const char *const measure_words[] = {"size", "rows", "columns", "ndim", "bytes", NULL};

enum syntax { OF_CHOICES, OF_WORDS, OF_NAMES, OF_BOUND, OF_FRAMES, OF_OPERAND, OF_REGEX, OF_TEXT };

static const struct {
    const char *word;
    enum syntax syntax;
    const char *const *choices;
} keys[CONDITION_KEY_COUNT] = {
    [ASKS_LANGUAGE] = {"language", OF_CHOICES, language_words},
    [ASKS_OPERATION] = {"operation", OF_CHOICES},
    [ASKS_OPERATOR] = {"operator", OF_WORDS},
    [ASKS_SECONDS] = {"seconds", OF_BOUND},
    [ASKS_SHARE] = {"share", OF_BOUND},
    [ASKS_CALLS] = {"calls", OF_BOUND},
    [ASKS_OPERAND] = {"operand", OF_OPERAND},
    [ASKS_CALL] = {"call", OF_NAMES},
    [ASKS_SETTING] = {"setting", OF_WORDS},
    [ASKS_MODULE] = {"module", OF_NAMES},
    [ASKS_STEP] = {"step", OF_CHOICES, answer_words},
    [ASKS_REPEATED] = {"repeated", OF_CHOICES, answer_words},
    [ASKS_LOOPS] = {"loops", OF_BOUND},
    [ASKS_RECURSION] = {"recursion", OF_CHOICES, recursion_words},
    [ASKS_LOOP] = {"loop", OF_CHOICES, loop_quality_words},
    [ASKS_INNERMOST] = {"innermost", OF_FRAMES},
    [ASKS_SYSCALL] = {"syscall", OF_FRAMES},
    [ASKS_REQUEST] = {"request", OF_BOUND},
    [ASKS_BELOW] = {"below", OF_FRAMES},
    [ASKS_ABOVE] = {"above", OF_FRAMES},
    [ASKS_EXPRESSION] = {"expression", OF_REGEX},
    [ASKS_LINE] = {"line", OF_REGEX},
    [ASKS_LOOP_SOURCE] = {"loop-source", OF_REGEX},
    [ASKS_FUNCTION_SOURCE] = {"function-source", OF_REGEX},
    [ASKS_FILE_SOURCE] = {"file-source", OF_REGEX},
    [ASKS_INVARIANT] = {"invariant", OF_TEXT},
    [ASKS_THREADS] = {"threads", OF_BOUND},
    [ASKS_BYTES] = {"bytes", OF_BOUND},
    [ASKS_BLOCKS] = {"blocks", OF_CHOICES, block_words},
    [ASKS_PROCESSES] = {"processes", OF_BOUND},
};

int index_of_word(const char *const *words, const char *word) {
    for (int i = 0; words[i]; i++)
        if (string_equals(words[i], word))
            return i;
    return -1;
}

// The list ends with NULL, and has no empty items.
static char **split(struct arena *arena, const char *text, char separator) {
    size_t most = 2, count = 0;
    for (const char *at = text; (at = strchr(at, separator)); at++)
        most++;
    char **items = arena_allocate(arena, most * sizeof *items);
    while (*(text += strspn(text, " "))) {
        const char *next = strchrnul(text, separator), *end = next;
        while (end > text && end[-1] == ' ')
            end--;
        if (end > text)
            items[count++] = arena_copy(arena, text, end - text);
        text = next + (*next != '\0');
    }
    return items;
}

// Only * is special in the catalogue, where names such as operator[] are common.
static char *wildcard_of(struct arena *arena, char *name) {
    if (!strpbrk(name, "[?\\"))
        return name;
    char *pattern = arena_allocate(arena, 2 * strlen(name) + 1), *end = pattern;
    for (; *name; *end++ = *name++)
        if (strchr("[?\\", *name))
            *end++ = '\\';
    return pattern;
}

static const char *const *wildcards_of(struct arena *arena, const char *text, char separator) {
    char **names = split(arena, text, separator);
    for (char **name = names; *name; name++)
        *name = wildcard_of(arena, *name);
    return (const char *const *)names;
}

// Narrows `bound` by one such as ">=2k" or "<10%".
static bool narrow(struct condition_bound *bound, const char *text) {
    size_t length = strspn(text, "<>=");
    char *end;
    double number = strtod(text + length, &end);
    if (!length || length > 2 || end == text + length)
        return false;
    const char *prefix = *end ? strchr("kMG", *end) : NULL;
    number *= !prefix ? 1 : *prefix == 'k' ? 1e3 : *prefix == 'M' ? 1e6 : 1e9;
    end += prefix || *end == '%';
    bool is_inclusive = text[length - 1] == '=';
    if (*text != '<')
        bound->low = is_inclusive ? number : nextafter(number, INFINITY);
    if (*text != '>')
        bound->high = is_inclusive ? number : nextafter(number, -INFINITY);
    return !*end;
}

static const char *parse_bounds(struct arena *arena, const char *value,
                                struct condition_bound *bound) {
    for (char **word = split(arena, value, ' '); *word; word++)
        if (!narrow(bound, *word))
            return "a bound that is not like >=10, <2k or =3";
    return NULL;
}

static int operation_named(const char *word) {
    for (int operation = 0; operation < OPERATION_COUNT; operation++)
        if (string_equals(operation_key(operation), word))
            return operation;
    return -1;
}

static const char *parse_choices(struct arena *arena, const char *value,
                                 struct condition *condition) {
    if (string_equals(value, "*"))
        condition->choices = UINT32_MAX;
    for (char **word = split(arena, condition->choices ? "" : value, ','); *word; word++) {
        int index = condition->key == ASKS_OPERATION
                        ? operation_named(*word)
                        : index_of_word(keys[condition->key].choices, *word);
        if (index < 0)
            return "a word that this key does not know";
        condition->choices |= 1u << index;
    }
    return NULL;
}

static const char *parse_frames(struct arena *arena, const char *value,
                                struct condition *condition) {
    char *names = arena_copy(arena, value, strlen(value)), *last;
    bool has_bound = false;
    for (; string_ends_with(names, "%") && (last = strrchr(names, ' '));
         *last = '\0', has_bound = true)
        if (!narrow(&condition->bound, last + 1))
            return "a share that is not like >=30%";
    if (!has_bound)
        condition->bound.low = DEFAULT_FRAME_PCT;
    char **items = split(arena, names, ',');
    while (items[condition->frame_count])
        condition->frame_count++;
    struct frame_pattern *patterns =
        arena_allocate(arena, (condition->frame_count + 1) * sizeof *patterns);
    condition->frames = patterns;
    for (; *items; items++, patterns++) {
        if (string_starts_with(*items, "role:")) {
            int role = index_of_word(frame_role_words, *items + strlen("role:"));
            if (role <= 0)
                return "an unknown role";
            patterns->role = role;
            continue;
        }
        char *at = strchr(*items, '@');
        if (at) {
            *at = '\0';
            patterns->place = at + 1;
        }
        patterns->name = **items ? wildcard_of(arena, *items) : NULL;
    }
    return NULL;
}

static const char *parse_operand_word(struct arena *arena, char *word, struct operand_test *test) {
    int quality = index_of_word(operand_quality_words, word);
    if (quality >= 0) {
        test->qualities |= 1u << quality;
        return NULL;
    }
    if (string_starts_with(word, "dtype=")) {
        test->dtypes = wildcards_of(arena, word + strlen("dtype="), '|');
        return NULL;
    }
    size_t length = strcspn(word, "<>=");
    int measure = index_of_word(measure_words, arena_copy(arena, word, length));
    if (measure < 0 || !narrow(&test->bounds[measure], word + length))
        return "a word that says nothing of an operand";
    test->measures |= 1u << measure;
    return NULL;
}

// "list, tuple size>=200 growing": the types end at the first word without a comma.
static const char *parse_operand(struct arena *arena, const char *value, int which,
                                 struct condition *condition) {
    struct operand_test *test = arena_allocate(arena, sizeof *test);
    condition->operand = test;
    test->which = which;
    for (size_t i = 0; i < OPERAND_MEASURE_COUNT; i++)
        test->bounds[i] = condition->bound;
    const char *end = strchrnul(value, ' ');
    while (*end && end[-1] == ',')
        end = strchrnul(end + 1, ' ');
    condition->names = wildcards_of(arena, arena_copy(arena, value, end - value), ',');
    for (char **word = split(arena, end, ' '); *word; word++) {
        const char *fault = parse_operand_word(arena, *word, test);
        if (fault)
            return fault;
    }
    return NULL;
}

// POSIX has no \n or \d, and within brackets no \w or \s either.
static const char *translate_regex(struct arena *arena, const char *at) {
    SCOPED_TEXT regex = {0};
    const char *set = NULL; // the first character within open brackets
    while (*at) {
        const char *meaning = *at != '\\'           ? NULL
                              : at[1] == 'n'        ? "\n"
                              : at[1] == 'd'        ? (set ? "0-9" : "[0-9]")
                              : set && at[1] == 'w' ? "[:alnum:]_"
                              : set && at[1] == 's' ? "[:space:]"
                                                    : NULL;
        const char *class_end = set && string_starts_with(at, "[:") ? strstr(at, ":]") : NULL;
        size_t length = class_end                                   ? class_end + 2 - at
                        : meaning || (!set && *at == '\\' && at[1]) ? 2
                                                                    : 1;
        text_append_bytes(&regex, meaning ?: at, meaning ? strlen(meaning) : length);
        if (!set && *at == '[')
            set = at + 1 + (at[1] == '^');
        else if (set && *at == ']' && at > set)
            set = NULL;
        at += length;
    }
    return arena_copy(arena, text_string(&regex), regex.length);
}

// Turns "largest operand" or "operand 2" into "operand", and returns which one is meant.
static int take_operand_choice(const char **key) {
    int which = string_equals(*key, "largest operand")       ? LARGEST_OPERAND
                : string_equals(*key, "every operand")       ? EVERY_OPERAND
                : name_matches(*key, NAMES("operand [1-9]")) ? (*key)[strlen("operand ")] - '0'
                                                             : ANY_OPERAND;
    if (which != ANY_OPERAND)
        *key = "operand";
    return which;
}

static const char *parse_value(struct arena *arena, const char *value, int which,
                               struct condition *condition) {
    if (!*value)
        return "no value";
    switch (keys[condition->key].syntax) {
    case OF_CHOICES:
        return parse_choices(arena, value, condition);
    case OF_WORDS:
        condition->names = (const char *const *)split(arena, value, ',');
        break;
    case OF_NAMES:
        condition->names = wildcards_of(arena, value, ',');
        break;
    case OF_BOUND:
        return parse_bounds(arena, value, &condition->bound);
    case OF_FRAMES:
        return parse_frames(arena, value, condition);
    case OF_OPERAND:
        return parse_operand(arena, value, which, condition);
    case OF_REGEX:
        condition->text = translate_regex(arena, value);
        break;
    case OF_TEXT:
        condition->text = string_equals(value, "yes") ? NULL : value;
        break;
    }
    return NULL;
}

bool condition_parse(struct arena *arena, const char *key, const char *value,
                     struct condition *condition, const char **fault) {
    *condition = (struct condition){.bound = {-INFINITY, INFINITY}};
    condition->polarity = string_starts_with(key, "not ")      ? MUST_NOT_FIT
                          : string_starts_with(key, "unless ") ? MAY_NOT_FIT
                                                               : MUST_FIT;
    if (condition->polarity != MUST_FIT)
        key = strchr(key, ' ') + 1;
    int which = take_operand_choice(&key);
    for (; condition->key < CONDITION_KEY_COUNT; condition->key++)
        if (string_equals(keys[condition->key].word, key)) {
            *fault = parse_value(arena, value, which, condition);
            return true;
        }
    return false;
}

char *condition_check(const struct condition *condition) {
    if (!condition_is_regex(condition))
        return NULL;
    placeholder_values values;
    for (size_t i = 0; i < PLACEHOLDER_COUNT; i++)
        values[i] = "x";
    SCOPED_TEXT text = {0};
    expand_regex(&text, condition->text, values);
    regex_t regex;
    int status = regcomp(&regex, text_string(&text), REG_EXTENDED);
    if (status == 0) {
        regfree(&regex);
        return NULL;
    }
    char reason[128];
    regerror(status, &regex, reason, sizeof reason);
    return string_format("a faulty regular expression, %s (%s)", condition->text, reason);
}
