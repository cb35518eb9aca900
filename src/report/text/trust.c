#include "report/text/trust.h"

#include "analysis/run/debug_packages.h"
#include "profile/model/facts.h"
#include "report/output/wording.h"

#include <math.h>

static const struct {
    const char *key, *word;
    enum style style;
} answers[] = {[VERDICT_YES] = {"yes", "Yes", STYLE_GOOD},
               [VERDICT_MOSTLY] = {"mostly", "Mostly", STYLE_WARN},
               [VERDICT_UNKNOWN] = {"unknown", "Cannot tell", STYLE_WARN},
               [VERDICT_NO] = {"no", "No", STYLE_BAD}};

// The doubt's share takes the place of the @.
static const struct {
    const char *key, *sentence;
} doubts[] = {
    [DOUBT_NO_SAMPLES] = {"no-samples", "There are no samples."},
    [DOUBT_UNKNOWN_COUNT] = {"unknown-count", "The file does not say how many samples it rests on, "
                                              "if any, so its numbers have no error bars."},
    [DOUBT_FEW_SAMPLES] = {"few-samples", "With so few samples, trust only the large shares."},
    [DOUBT_INCOMPLETE] = {"incomplete", "@ % of stacks do not reach their first caller, so "
                                        "callers' totals are too low; self times hold."},
    [DOUBT_GUESSED] = {"guessed",
                       "In @ % of the time one caller was guessed, in code without unwind tables."},
    [DOUBT_UNNAMED] = {"unnamed",
                       "@ % of the time is in code without names; --debug-dir can supply them."},
    [DOUBT_UNSAMPLED] = {"unsampled",
                         "@ % of the time is [unsampled]: it was used, but no sample says where."},
    [DOUBT_UNPLACED] = {"unplaced", "@ % of the time is in libraries' threads whose caller could "
                                    "not be told, so the lines that they worked for read too low."},
    [DOUBT_UNLISTED] = {"unlisted", "The rows in the file hold only @ % of its total."},
    [DOUBT_UNACCOUNTED] = {"unaccounted", "@ % of the CPU time is in no row: it went to processes "
                                          "that were too short, static or not followed."},
    [DOUBT_UNRECORDED] = {"unaccounted", "@ % of the CPU time is in no row."},
    [DOUBT_OVERHEAD] =
        {"overhead", "Sampling itself took @ % of the CPU time: lower the rate with `record -F`."},
    [DOUBT_BUSY_MACHINE] = {"busy-machine", "The machine was busy, which stretched these times."},
    [DOUBT_BUSY_RANKS] = {"busy-machine",
                          "The machine was busy: the ranks waited for a core @ % of the time, and "
                          "so for each other, which inflates MPI's share. Give each rank a core."},
    [DOUBT_PREEMPTED] = {"preempted", "@ % of the time was spent waiting for a core, and is placed "
                                      "by the nearest sample: trust it by region, not by line."},
    [DOUBT_STOLEN_TIME] = {"stolen-time", "This virtual machine's host held back @ % of its CPU "
                                          "time, and some of that shows as waiting."},
    [DOUBT_TIMER_CLOCK] = {"timer-clock",
                           "it can misread work that repeats in lockstep with the kernel's tick."},
    [DOUBT_FAILED] = {"failed",
                      "The program failed, perhaps before the work that you meant to measure."},
    [DOUBT_WAITED] = {"waited", "Most of the run was waiting, which these shares leave out."},
    [DOUBT_TRACED] = {"traced", "cProfile slows every call, so small functions that are called "
                                "often look slower than they are."},
    [DOUBT_MISPLACED] = {"misplaced", "Racket's profiler charges garbage collection, and code "
                                      "without a name, to a nearby function."},
    [DOUBT_PARTIAL_JOB] = {"partial-job", "These are not all the ranks of one finished job."},
    [DOUBT_LOST_DATA] = {"lost-data", "Some of the data was lost or could not be read."},
    [DOUBT_NO_PYTHON] = {"no-python", "The Python functions could not be read."},
};

const char *verdict_key(enum verdict verdict) {
    return answers[verdict].key;
}

static const char *sentence_for(const struct doubt *doubt) {
    if (doubt->kind == DOUBT_FEW_SAMPLES && doubt->verdict == VERDICT_NO)
        return "That is too few samples: give the program more work.";
    if (doubt->kind == DOUBT_BUSY_MACHINE && doubt->verdict == VERDICT_YES)
        return "The machine was busy, which stretched the elapsed time, but not the shares.";
    return doubts[doubt->kind].sentence;
}

static void append_doubt(struct text *text, const struct profile *profile,
                         const struct doubt *doubt) {
    SCOPED_FREE char *install = doubt->module ? debug_package_advice(profile, doubt->module) : NULL;
    if (install) {
        text_printf(text, "%.0f %% of the time is in code without names: %s.", doubt->pct, install);
        return;
    }
    const char *reason = profile_fact_text(profile, FACT_CLOCK_REASON);
    if (doubt->kind == DOUBT_TIMER_CLOCK)
        text_printf(text, "Only the timer ran%s%s%s; ", reason ? " (" : "", reason ?: "",
                    reason ? ")" : "");
    const char *sentence = sentence_for(doubt), *rest = strchrnul(sentence, '@');
    text_append_bytes(text, sentence, rest - sentence);
    if (*rest && doubt->kind == DOUBT_UNLISTED)
        text_printf(text, "%.2g%s", doubt->pct, rest + 1);
    else if (*rest)
        text_printf(text, "%.0f%s", doubt->pct, rest + 1);
}

static void append_samples(struct text *text, const struct selection *selection) {
    const struct profile *profile = selection->profile;
    const char *clock = profile_fact_text(profile, FACT_CLOCK);
    text_append(text, words_for_count_of(selection->total.samples, "sample").text);
    if (clock)
        text_printf(text, " (%s clock)", clock);
}

static void append_evidence(struct text *text, const struct selection *selection,
                            const struct trust *trust) {
    append_samples(text, selection);
    if (trust->incomplete_pct == 0)
        text_append(text, ", all stacks complete");
    else if (trust->incomplete_pct < 2)
        text_printf(text, ", %s of stacks complete",
                    words_for_pct(100 - trust->incomplete_pct).text);
    if (!isnan(trust->accounted_pct))
        text_printf(text, ", %.0f %% of CPU time accounted for", fmin(trust->accounted_pct, 100));
    if (trust->handler_pct < 5 && !isnan(trust->overhead_pct))
        text_printf(text, ", %s overhead", words_for_pct(trust->overhead_pct).text);
    text_printf(text, ". Shares are good to about ±%.*f", trust->margin_points < 9.95,
                fmax(trust->margin_points, 0.1));
    if (trust->wanted_run_factor > 1.1)
        text_printf(text, " (±%g needs a run %.*f times longer)", trust->wanted_points,
                    trust->wanted_run_factor < 2, trust->wanted_run_factor);
    text_append(text, ".");
}

static void append_reasons(struct text *text, const struct selection *selection,
                           const struct trust *trust) {
    text_append(text, isnan(trust->effective_samples) ? "." : ": ");
    if (!isnan(trust->effective_samples))
        append_evidence(text, selection, trust);
    vector_for_each (doubt, &trust->doubts) {
        text_append(text, " ");
        append_doubt(text, selection->profile, doubt);
    }
}

void text_append_trust(struct text *text, const struct selection *selection,
                       const struct trust *trust) {
    text_append(text, answers[trust->verdict].word);
    append_reasons(text, selection, trust);
}

static void write_json(struct json *json, const struct profile *profile,
                       const struct trust *trust) {
    json_begin_object(json, "trust");
    json_string(json, "verdict", verdict_key(trust->verdict));
    json_number(json, "effective_samples", trust->effective_samples);
    json_number(json, "margin_pct", trust->margin_points);
    json_number(json, "wanted_margin_pct", trust->wanted_points);
    json_number(json, "wanted_run_factor", trust->wanted_run_factor);
    json_number(json, "wanted_run_seconds", trust->wanted_seconds);
    json_number(json, "incomplete_pct", trust->incomplete_pct);
    json_number(json, "guessed_pct", trust->guessed_pct);
    json_number(json, "unnamed_pct", trust->unnamed_pct);
    json_number(json, "unsampled_pct", trust->unsampled_pct);
    json_number(json, "unplaced_pct", trust->unplaced_pct);
    json_number(json, "accounted_pct", trust->accounted_pct);
    json_number(json, "overhead_pct", trust->overhead_pct);
    json_number(json, "other_programs_cores", trust->other_cores);
    json_number(json, "queued_seconds", trust->queued_seconds);
    json_begin_array(json, "doubts");
    vector_for_each (doubt, &trust->doubts) {
        SCOPED_TEXT message = {0};
        append_doubt(&message, profile, doubt);
        json_begin_object(json, NULL);
        json_string(json, "kind", doubts[doubt->kind].key);
        json_string(json, "verdict", verdict_key(doubt->verdict));
        json_string(json, "message", text_string(&message));
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void print_trust(struct output *out, const struct selection *selection, const struct trust *trust,
                 const char *remark) {
    if (out->format == OUTPUT_JSON)
        write_json(&out->json, selection->profile, trust);
    if (out->format != OUTPUT_TEXT)
        return;
    SCOPED_TEXT reasons = {0};
    SCOPED_TEXT words = {0};
    SCOPED_TEXT paragraph = {0};
    append_reasons(&reasons, selection, trust);
    text_printf(&reasons, "%s%s", *remark ? " " : "", remark);
    text_append_styled(&words, &out->terminal, STYLE_BOLD, "Can I believe the shares?");
    text_append(&words, " ");
    text_append_styled(&words, &out->terminal, answers[trust->verdict].style,
                       answers[trust->verdict].word);
    text_append_printable(&words, text_string(&reasons));
    text_append_wrapped(&paragraph, text_string(&words), 2, prose_width(&out->terminal));
    fprintf(out->terminal.file, "%s\n", text_string(&paragraph));
}
