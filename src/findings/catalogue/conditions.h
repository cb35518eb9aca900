// One condition of an entry, as it is read from `key: value`.
#pragma once

#include "base/arena.h"
#include "base/text.h"

#include <regex.h>

// In the order in which they are tried: the cheapest first.
enum condition_key {
    ASKS_LANGUAGE,
    ASKS_OPERATION,
    ASKS_OPERATOR,
    ASKS_SECONDS,
    ASKS_SHARE,
    ASKS_CALLS,
    ASKS_OPERAND,
    ASKS_CALL,
    ASKS_SETTING,
    ASKS_MODULE,
    ASKS_STEP,
    ASKS_REPEATED,
    ASKS_LOOPS,
    ASKS_RECURSION,
    ASKS_LOOP,
    ASKS_INNERMOST,
    ASKS_SYSCALL,
    ASKS_REQUEST,
    ASKS_BELOW,
    ASKS_ABOVE,
    // These keep the order in which they are written, since each may use what the last one found.
    ASKS_EXPRESSION,
    ASKS_LINE,
    ASKS_LOOP_SOURCE,
    ASKS_FUNCTION_SOURCE,
    ASKS_FILE_SOURCE,
    ASKS_INVARIANT,
    ASKS_THREADS,
    ASKS_BYTES,
    ASKS_BLOCKS,
    ASKS_PROCESSES,
    CONDITION_KEY_COUNT
};

enum polarity {
    MUST_FIT,
    MUST_NOT_FIT, // "not": the evidence is there, and does not fit
    MAY_NOT_FIT,  // "unless": or it is missing
};

enum site_language {
    SITE_PYTHON,
    SITE_C,
    SITE_CXX,
    SITE_FORTRAN,
    SITE_NATIVE,
    SITE_CYTHON,
    SITE_NUMBA,
    SITE_INSTALLED, // none of the user's code is on the stack
};

enum block_quality { BLOCKS_SHORT_LIVED, BLOCKS_STEADY, BLOCKS_NUMBERS };

enum recursion { RECURSION_NO, RECURSION_YES, RECURSION_BRANCHING };

enum frame_role {
    FRAME_NAMED, // no role: the pattern has a name or a place
    FRAME_ALLOCATOR,
    FRAME_KERNEL,
    FRAME_BLAS,
    FRAME_LIBM,
    FRAME_OPENMP,
    FRAME_MPI,
    FRAME_LIBC,
    FRAME_BYTECODE,
    FRAME_INTERPRETER,
    FRAME_PYTHON_LIBRARY,
    FRAME_NATIVE_LIBRARY,
    FRAME_OWN,
    FRAME_SPINNING,
};

enum operand_quality {
    IS_STRIDED,
    IS_CONTIGUOUS,
    IS_GROWING,
    IS_SHRINKING,
    IS_SAME,
    IS_ROUGH,
    IS_VIEW,
    IS_ROW_MAJOR,
    IS_COLUMN_MAJOR,
};

enum loop_quality {
    LOOP_INNERMOST,
    LOOP_LONG,
    LOOP_VECTOR,
    LOOP_NARROW,
    LOOP_VECTORIZABLE,
    LOOP_REDUCTION,
    LOOP_ARITHMETIC,
    LOOP_DIVIDES,
    LOOP_SAME_DIVISOR,
    LOOP_FLOAT,
    LOOP_ATOMIC,
    LOOP_TRANSPOSES,
    LOOP_COPIES,
    LOOP_BYPASSES_VECTORS,
    LOOP_SUMS_IN_MEMORY,
    LOOP_GUARDS_ROOTS,
    LOOP_QUALITY_COUNT
};

enum operand_measure { BY_SIZE, BY_ROWS, BY_COLUMNS, BY_NDIM, BY_BYTES, OPERAND_MEASURE_COUNT };

// The catalogue's words for those enums; each list ends with NULL.
extern const char *const language_words[],
    *const recursion_words[], *const frame_role_words[], *const operand_quality_words[],
                                                             *const loop_quality_words[];

// Both ends are included.
struct condition_bound {
    double low, high;
};

static inline bool bound_holds(struct condition_bound bound, double value) {
    return value >= bound.low && value <= bound.high;
}

struct frame_pattern {
    enum frame_role role;
    const char *name;  // a wildcard pattern, or NULL
    const char *place; // or NULL
};

enum { ANY_OPERAND = 0, LARGEST_OPERAND = -1, EVERY_OPERAND = -2 };

struct operand_test {
    int which;                 // from 1, or one of those
    const char *const *dtypes; // or NULL
    uint32_t qualities;        // a bit for each
    uint32_t measures;         // a bit for each that is bounded
    struct condition_bound bounds[OPERAND_MEASURE_COUNT];
};

struct condition {
    enum condition_key key;
    enum polarity polarity;
    uint32_t id;                  // within its catalogue
    uint32_t choices;             // a bit for each word of the key's list
    const char *const *names;     // wildcard patterns; operators and settings as they are written
    struct condition_bound bound; // of frames, a percentage
    const char *text;             // a regular expression, or what must be invariant
    const struct frame_pattern *frames;
    size_t frame_count;
    const struct operand_test *operand;
};

// False if `key` is no condition's. Else `*fault` is NULL, or says what is wrong with the value.
bool condition_parse(struct arena *arena, const char *key, const char *value,
                     struct condition *condition, const char **fault);
// What is wrong with its regular expression, for the caller to free; or NULL.
char *condition_check(const struct condition *condition);

static inline bool condition_is_regex(const struct condition *condition) {
    return condition->key >= ASKS_EXPRESSION && condition->key <= ASKS_FILE_SOURCE;
}

// The index of `word` in a list that ends with NULL, or -1.
int index_of_word(const char *const *words, const char *word);
