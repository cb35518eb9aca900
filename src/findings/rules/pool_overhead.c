// Pickling and piping work to other processes and back. Most of it runs in the pool's own threads
// and in its workers, whose stacks do not hold the line that handed the work out.
#include "findings/candidates.h"
#include "findings/code.h"

#define MIN_POOL_PCT 5.0

static const struct code_pattern transport[] = {
    {"multiprocessing/reduction.py", NAMES("dump*")},
    {"multiprocessing/connection.py", NAMES("send*", "recv*", "poll", "wait")},
    {"multiprocessing/queues.py", NAMES("get*", "put*", "_feed")},
    {"multiprocessing/pool.py", NAMES("_handle_tasks", "_handle_results", "_handle_workers")},
    {"concurrent/futures/process.py",
     NAMES("add_call_item_to_queue", "wait_result_broken_or_wakeup", "process_result_item",
           "submit", "_sendback_result", "_queue_management_worker")},
    {"loky/backend/", NAMES("dump*", "put", "_feed")},
    {0},
};
// A pool of threads runs the same handlers, but never these.
static const struct code_pattern pickling[] = {
    {"multiprocessing/reduction.py", NAMES("dump*")},
    {"multiprocessing/connection.py", NAMES("recv", "recv_bytes", "_recv_bytes", "_send_bytes")},
    {"multiprocessing/queues.py", NAMES("get", "_feed")},
    {"loky/backend/", NAMES("dump*")},
    {0},
};
static const struct code_pattern waiting[] = {
    {"multiprocessing/connection.py", NAMES("_recv", "poll", "wait")},
    {"multiprocessing/synchronize.py"},
    {"threading.py", NAMES("wait", "acquire")},
    {"selectors.py"},
    {0}};
static const struct code_pattern handing_out[] = {
    {"multiprocessing/pool.py",
     NAMES("map", "map_async", "starmap", "starmap_async", "imap*", "apply*")},
    {"concurrent/futures/", NAMES("map", "submit")},
    {"joblib/parallel.py", NAMES("__call__")},
    {0},
};

// Whether the file binds the name to a pool: `with Pool() as NAME` or `NAME = Pool()`.
static bool names_a_pool(struct rule_context *context, string_id file, const char *name) {
    if (strcasestr(name, "pool") || strcasestr(name, "executor"))
        return true;
    for (uint32_t line = 1; line <= source_lines_of(&context->sources, file).count; line++) {
        const char *code = source_line(&context->sources, file, line);
        if ((strstr(code, "Pool(") || strstr(code, "PoolExecutor(")) && find_word(code, name))
            return true;
    }
    return false;
}

static bool hands_out_work(struct rule_context *context, string_id file, uint32_t line) {
    const char *code = source_line(&context->sources, file, line);
    for (const char *dot = code; *code != '#' && (dot = strchr(dot, '.')); dot++) {
        if (!name_matches(dot, NAMES(".map(*", ".map_async(*", ".imap*", ".starmap*", ".submit(*",
                                     ".apply_async(*")))
            continue;
        const char *start = dot;
        while (start > code && !strchr(" \t=,.([{", start[-1]))
            start--;
        SCOPED_FREE char *receiver = string_copy_bytes(start, dot - start);
        if (names_a_pool(context, file, receiver))
            return true;
    }
    return false;
}

// 0 unless the function was sampled.
static function_id function_around(struct rule_context *context, string_id file, uint32_t line) {
    line = code_block_around(code_file_of(&context->sources, file), line, NAMES("def")).first;
    vector_for_each (own, &context->lines)
        if (own->file == file && context->profile->functions.items[own->function].line == line)
            return own->function;
    return 0;
}

// Higher where the line names a function that ran, is beside the pool's creation, or is in a
// function that ran.
static int likelihood(struct rule_context *context, string_id file, uint32_t line,
                      function_id creator) {
    struct code_file code = code_file_of(&context->sources, file);
    SCOPED_TEXT statement = {0};
    text_append_code(&statement, code, code_statement(code, (struct line_span){line, line}), " ");
    bool names_a_task = false;
    vector_for_each (own, &context->lines)
        names_a_task |=
            own->node && find_word(text_string(&statement), context->short_names[own->function]);
    function_id around = function_around(context, file, line);
    return 1 + 4 * names_a_task + 2 * (creator && around == creator) + (around != 0);
}

// The calling thread only waits, so it may have no sample: then the source has to show the line.
// Among equally likely lines, the finding stays where the pool was made.
static void point_at_likeliest_call(struct rule_context *context, struct finding *finding) {
    struct own_line best = {0};
    int best_likelihood = 0;
    SCOPED_FREE bool *is_read = NEW_ARRAY(bool, string_pool_count(&context->profile->strings));
    vector_for_each (own, &context->lines) {
        if (is_read[own->file] || !(context->traits[own->function] & TRAIT_PYTHON))
            continue;
        is_read[own->file] = true;
        for (uint32_t line = 1; line <= source_lines_of(&context->sources, own->file).count;
             line++) {
            if (!hands_out_work(context, own->file, line))
                continue;
            int score = likelihood(context, own->file, line, finding->function);
            if (score >= best_likelihood)
                best = (struct own_line){.file = own->file,
                                         .line = score > best_likelihood ? line : 0};
            best_likelihood = MAX(best_likelihood, score);
        }
    }
    if (best.line) {
        finding->file = best.file;
        finding->line = best.line;
        finding->function = function_around(context, best.file, best.line);
    }
}

static void point_at_call(struct rule_context *context, struct finding *finding) {
    SCOPED_MARKS calls = mark_stacks(context, handing_out, BELOW_OWN_CODE);
    const struct selection *selection = context->selection;
    SCOPED_FREE double *weights = NEW_ARRAY(double, context->lines.count);
    for (node_id node = 1; node < selection->profile_node_count; node++)
        if (mark_of(calls, node))
            weights[node_own_line(context, node)] += stack_self(selection, node).weight;
    node_id call = heaviest_line(context, weights);
    if (call)
        finding_point_at(finding, context, call);
    else
        point_at_likeliest_call(context, finding);
}

static struct error *evaluate(struct rule_context *context) {
    SCOPED_FREE bool *pickles = match_patterns(context, pickling);
    if (!pickles)
        return NULL;
    SCOPED_MARKS marks = mark_stacks(context, transport, THROUGH_OWN_CODE);
    SCOPED_CANDIDATES candidates = {0};
    SCOPED_MARKS waits = mark_stacks(context, waiting, BELOW_OWN_CODE);
    vector_for_each (leaf, &context->leaves) {
        node_id mark = mark_of(marks, *leaf);
        // Other profilers sample blocked threads too, and say nothing of their state.
        bool may_wait = !context->has_interpreter_frames &&
                        (mark_of(waits, *leaf) ||
                         name_matches(node_name(context, *leaf), NAMES("_handle_*", "get")));
        if (mark && !may_wait)
            candidates_add(context, &candidates, *leaf, node_parent(context, mark), "");
    }
    struct finding *finding = emit_finding(context, &candidates, MIN_POOL_PCT);
    if (!finding)
        return NULL;
    point_at_call(context, finding);
    finding->title = "Sending data to and from worker processes";
    finding->evidence = "Arguments and results are pickled, piped and unpickled, in the pool's own "
                        "threads and in its workers. None of that is the work itself.";
    finding->advice = "send less (an index or a file name, not whole objects) and give each task "
                      "more to do. If the tasks are tiny, a plain loop is faster than a pool.";
    return NULL;
}

const struct rule pool_overhead_rule = {.name = "pool-overhead", .evaluate = evaluate};
