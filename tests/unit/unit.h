// What every unit test includes: cmocka, and seeded random numbers for property tests.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

// Fails the test with the error's message.
void assert_no_error(struct error *error);
// Expects an error whose message holds `words`, and frees it.
void assert_error_says(struct error *error, const char *words);

uint64_t random_next(uint64_t *seed);
uint64_t random_below(uint64_t *seed, uint64_t limit);
