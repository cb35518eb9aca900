#include "unit.h"

#include <string.h>

void assert_no_error(struct error *error) {
    if (error)
        fail_msg("%s", error->message);
}

void assert_error_says(struct error *error, const char *words) {
    assert_non_null(error);
    if (!strstr(error->message, words))
        fail_msg("\"%s\" does not say \"%s\"", error->message, words);
    error_destroy(error);
}

uint64_t random_next(uint64_t *seed) {
    return hash_u64(*seed += 0x9e3779b97f4a7c15u);
}

uint64_t random_below(uint64_t *seed, uint64_t limit) {
    return random_next(seed) % limit;
}
