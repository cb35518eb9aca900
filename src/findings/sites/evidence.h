// What is known of a site: its text, the names of its call, and the loops around it. It is gathered
// once, for all entries.
#pragma once

#include "findings/catalogue/conditions.h"
#include "findings/code.h"
#include "findings/sites/sites.h"

enum answer { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN };
enum { UNKNOWN_DEPTH = -1 };

// A string is NULL where it is unknown. All lasts as long as the context's sources.
struct site_evidence {
    uint32_t languages; // a bit for each enum site_language
    struct code_file code;
    struct line_span statement_lines;
    const char *statement, *expression;
    const char *target;            // what the statement assigns to
    const char *callee;            // the text before the call's brackets
    const char *receiver;          // the text before its method, or before a subscript
    const char *const *call_names; // ends with NULL
    const char *call;              // the one to show

    struct line_span loop, outermost_loop; // in its own function
    int loop_depth;                        // with its callers'; or UNKNOWN_DEPTH
    enum answer is_repeated;
    enum recursion recursion;

    const char *loop_source, *function_source, *file_source; // see site_source()
    const function_id *functions_below;                      // see frames.h
    size_t below_count;
};

struct site_evidence *site_evidence(struct rule_context *context, struct site *site);
enum nest_level { OUTERMOST_LOOP, INNERMOST_LOOP };
// A key for a loop that repeats the user's frame `own`, in the nearest function that has one. 0 if
// there is none.
uint64_t repeating_loop(struct rule_context *context, node_id own, enum nest_level level);
// The text that a regular expression with that key is searched in, or NULL.
const char *site_source(struct rule_context *context, struct site *site, enum condition_key key);
