#include "report/text/locks.h"

#include "analysis/select/blame.h"
#include "analysis/threads/locks.h"
#include "analysis/threads/states.h"
#include "report/output/table.h"
#include "report/output/thread_wording.h"
#include "report/output/wording.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_LOCKS_IN_OVERVIEW = 3, MOST_SITES_SHOWN = 3, MOST_CALLERS_SHOWN = 3 };
#define LEAST_SITE_FRACTION 0.03

static node_id parent_of(const struct selection *selection, node_id node) {
    return selection->profile->nodes.items[node].parent;
}

static struct words words_for_address(const struct lock *lock) {
    struct words words = {""};
    if (lock->address)
        snprintf(words.text, sizeof words.text, "%#" PRIx64, lock->address);
    return words;
}

static void append_frame(struct text *text, const struct output *out,
                         const struct selection *selection, node_id node) {
    const struct frame *frame = profile_node_frame(selection->profile, node);
    const struct function *function = profile_node_function(selection->profile, node);
    text_append_name(text, out, selection_string(selection, function->name));
    text_append(text, ", ");
    text_append_place(text, selection->profile, frame->file, frame->line, function->module);
}

static void print_site(struct output *out, const struct selection *selection, const char *doing,
                       const struct lock_site *site, double whole_ns, size_t most_callers) {
    node_id node = site->blamed_node;
    bool shows_libraries = !node_is_own(selection, node);
    SCOPED_TEXT line = {0};
    text_printf(&line, "  %s %s in ", words_for_pct(100 * site->waited_ns / whole_ns).text, doing);
    append_frame(&line, out, selection, node);
    out->place = place_of_frame(profile_node_frame(selection->profile, node));
    output_line(out, STYLE_PLAIN, "%s", line.bytes);
    for (size_t count = 0; count < most_callers && (node = parent_of(selection, node));) {
        if (!node_is_own(selection, node) && !(shows_libraries && node_is_shown(selection, node)))
            continue;
        text_truncate(&line, 0);
        append_frame(&line, out, selection, node);
        out->place = place_of_frame(profile_node_frame(selection->profile, node));
        output_line(out, STYLE_DIM, "      from %s", line.bytes);
        count++;
    }
}

static void print_sites(struct output *out, const struct selection *selection,
                        const struct lock *lock, bool of_holders) {
    const lock_sites *sites = of_holders ? &lock->holders : &lock->waiters;
    double whole_ns = 0;
    vector_for_each (site, sites)
        whole_ns += site->waited_ns;
    if (of_holders && sites->count)
        output_line(out, STYLE_PLAIN, " Meanwhile its holder was:");
    for (size_t i = 0; i < MIN(sites->count, MOST_SITES_SHOWN); i++) {
        const struct lock_site *site = &sites->items[i];
        if (i == 0 || site->waited_ns >= LEAST_SITE_FRACTION * whole_ns)
            print_site(out, selection, of_holders ? state_phrase(site->state) : "waiting", site,
                       whole_ns, of_holders ? 1 : MOST_CALLERS_SHOWN);
    }
}

static void print_as_text(struct output *out, const struct selection *selection,
                          const struct lock *lock) {
    const struct profile *profile = selection->profile;
    SCOPED_TEXT title = {0};
    text_printf(&title, "Lock%s%s", lock->address ? " " : "", words_for_address(lock).text);
    if (profile->processes.count > 1)
        text_printf(&title, " of process %d", profile->processes.items[lock->process].pid);
    output_blank_line(out);
    output_line(out, STYLE_BOLD, "%s: %s waited for %s", title.bytes,
                words_for_count_of(lock->waiter_count, "thread").text,
                words_for_seconds(lock->waited.weight / NS_PER_SECOND).text);
    if (lock->waking_ns >= LEAST_SITE_FRACTION * lock->waited.weight)
        output_line(out, STYLE_DIM, " That includes %s of waiting for a CPU on being woken.",
                    words_for_seconds(lock->waking_ns / NS_PER_SECOND).text);
    print_sites(out, selection, lock, false);
    print_sites(out, selection, lock, true);
}

static void add_frame_cells(struct table *table, node_id node) {
    const struct frame *frame = profile_node_frame(table->selection->profile, node);
    table_function(table, table->selection, frame->function, frame->file, frame->line);
}

static void write_sites(struct output *out, const struct selection *selection, const char *key,
                        const lock_sites *sites) {
    static const struct column columns[] = {FUNCTION_COLUMNS(NULL), {0}};
    const struct profile *profile = selection->profile;
    struct json *json = &out->json;
    json_begin_array(json, key);
    vector_for_each (site, sites) {
        node_id place = site->blamed_node;
        const struct frame *frame = profile_node_frame(profile, place);
        json_begin_object(json, NULL);
        json_number(json, "waited", site->waited_ns / NS_PER_SECOND);
        json_string(json, "state", state_key(site->state));
        json_string(json, "function",
                    profile_string(profile, profile_node_function(profile, place)->name));
        json_string(json, "file", frame->file ? profile_string(profile, frame->file) : NULL);
        json_number(json, "line", frame->line ? (double)frame->line : NAN);
        struct table table = table_begin(out, selection, "frames", columns);
        for (node_id node = site->node; node; node = parent_of(selection, node))
            if (node_is_shown(selection, node))
                add_frame_cells(&table, node);
        table_end(&table);
        json_end_object(json);
    }
    json_end_array(json);
}

static void print_as_json(struct output *out, const struct selection *selection,
                          const struct lock *locks, size_t count) {
    struct json *json = &out->json;
    json_begin_array(json, "locks");
    for (size_t i = 0; i < count; i++) {
        const struct lock *lock = &locks[i];
        json_begin_object(json, NULL);
        json_string(json, "address", lock->address ? words_for_address(lock).text : NULL);
        json_number(json, "pid", selection->profile->processes.items[lock->process].pid);
        json_number(json, "waited", lock->waited.weight / NS_PER_SECOND);
        json_number(json, "waking", lock->waking_ns / NS_PER_SECOND);
        json_number(json, "waiting_threads", (double)lock->waiter_count);
        write_sites(out, selection, "waiters", &lock->waiters);
        write_sites(out, selection, "holders", &lock->holders);
        json_end_object(json);
    }
    json_end_array(json);
}

// One row for each place of a waiter or a holder.
static void print_as_csv(struct output *out, const struct selection *selection,
                         const struct lock *locks, size_t count) {
    static const struct column columns[] = {
        {"lock", NULL, COLUMN_ID},    {"address", NULL, COLUMN_WORD},
        {"pid", NULL, COLUMN_ID},     {"role", NULL, COLUMN_WORD},
        {"state", NULL, COLUMN_WORD}, {"waited", NULL, COLUMN_SECONDS},
        FUNCTION_COLUMNS(NULL),       {0}};
    struct table table = table_begin(out, selection, "locks", columns);
    for (size_t i = 0; i < 2 * count; i++) {
        size_t number = i / 2;
        const struct lock *lock = &locks[number];
        vector_for_each (site, i % 2 ? &lock->holders : &lock->waiters) {
            table_number(&table, (double)number + 1);
            table_text(&table, words_for_address(lock).text);
            table_number(&table, selection->profile->processes.items[lock->process].pid);
            table_text(&table, i % 2 ? "holder" : "waiter");
            table_text(&table, state_key(site->state));
            table_number(&table, site->waited_ns / NS_PER_SECOND);
            add_frame_cells(&table, site->blamed_node);
        }
    }
    table_end(&table);
}

struct error *print_locks(struct output *out, struct selection *selection, size_t limit,
                          bool was_asked_for) {
    SCOPED(locks_deinit) lock_list locks = {0};
    TRY(locks_measure(selection, &locks));
    size_t count = shown_count(locks.count, limit);
    if (out->format != OUTPUT_TEXT) {
        (out->format == OUTPUT_JSON ? print_as_json : print_as_csv)(out, selection, locks.items,
                                                                    count);
        return NULL;
    }
    size_t shown = 0;
    for (; shown < count; shown++) {
        bool is_slight =
            shown >= MOST_LOCKS_IN_OVERVIEW ||
            locks.items[shown].waited.weight < LEAST_SHOWN_FRACTION * selection->total.weight;
        if (is_slight && limit && !was_asked_for)
            break;
        print_as_text(out, selection, &locks.items[shown]);
    }
    if (shown && shown < locks.count)
        output_line(out, STYLE_DIM, "%s--by lock --limit 0 shows all %s.",
                    command_for_hint(out, "auger threads "),
                    words_for_count_of(locks.count, "lock").text);
    if (!locks.count && was_asked_for && selection_has_waits(selection))
        output_line(out, STYLE_PLAIN, "No thread was seen waiting for a lock.");
    return NULL;
}
