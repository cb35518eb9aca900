// The user's Python as support for a rule. It is read by its indentation and brackets, not parsed.
#pragma once

#include "analysis/findings/rule.h"

void forget_python_sources(struct inquiry *inquiry);

// 0 if the text that ran cannot be had.
uint32_t python_line_count(struct inquiry *inquiry, string_id file);
// With its indentation, and with comments and the insides of strings blanked; "" if unknown.
const char *python_line(struct inquiry *inquiry, string_id file, uint32_t line);
// The whole Python statement around a line, blanked, unindented and on one line; "" if unknown.
const char *python_statement(struct inquiry *inquiry, string_id file, uint32_t line);
// The line of the innermost `for` or `while` that repeats this one within its function, or 0.
uint32_t python_loop_around(struct inquiry *inquiry, string_id file, uint32_t line);
// Whether a loop repeats the user's innermost line on the stack, there or in a caller.
bool python_stack_is_in_loop(struct inquiry *inquiry, node_id node);

// The first `word` in `code` that is no part of a longer name, or NULL.
const char *find_word(const char *code, const char *word);
