// Can these numbers be believed? All that could make them wrong, weighed into one verdict.
#pragma once

#include "analysis/select/selection.h"

enum verdict { VERDICT_YES, VERDICT_MOSTLY, VERDICT_UNKNOWN, VERDICT_NO }; // ever worse

enum doubt_kind {
    DOUBT_NO_SAMPLES,
    DOUBT_UNKNOWN_COUNT,
    DOUBT_FEW_SAMPLES,
    DOUBT_INCOMPLETE,
    DOUBT_GUESSED,
    DOUBT_UNNAMED,
    DOUBT_UNSAMPLED,
    DOUBT_UNPLACED,
    DOUBT_UNLISTED,
    DOUBT_UNACCOUNTED,
    DOUBT_UNRECORDED,
    DOUBT_OVERHEAD,
    DOUBT_BUSY_MACHINE,
    DOUBT_BUSY_RANKS,
    DOUBT_PREEMPTED,
    DOUBT_STOLEN_TIME,
    DOUBT_TIMER_CLOCK,
    DOUBT_FAILED,
    DOUBT_WAITED,
    DOUBT_TRACED,
    DOUBT_MISPLACED,
    DOUBT_PARTIAL_JOB,
    DOUBT_LOST_DATA,
    DOUBT_NO_PYTHON,
};

struct doubt {
    enum doubt_kind kind;
    enum verdict verdict; // the best that it leaves possible: VERDICT_YES for a mere remark
    double pct;           // the share that it is about, or NAN
    module_id module;     // that has most of that share, where the share is large; or 0
};

// Every number is NAN where the profile cannot tell.
struct trust {
    enum verdict verdict;
    VECTOR(struct doubt) doubts; // the worst first

    double effective_samples;
    double margin_points; // the widest 95 % margin that a share can have
    double wanted_points;
    double wanted_run_factor; // how many times longer a run that margin needs
    double wanted_seconds;    // that run's elapsed time

    // Of the selection's total.
    double incomplete_pct, guessed_pct, unnamed_pct, unsampled_pct;
    module_id unnamed_module; // the one with over half of unnamed_pct, or 0
    double unplaced_pct; // workers' time that stands under no caller, and none of the user's code
    // Of the whole run.
    double accounted_pct;  // sampled CPU time, of the kernel's own count
    double overhead_pct;   // auger's, of the CPU time
    double handler_pct;    // that, less the kernel's delivery of the signals
    double other_cores;    // kept busy by other programs, on average
    double queued_seconds; // spent waiting for a CPU
};

// `trust` starts zeroed. `wanted_points` is the margin to say how long to run for.
MUST_CHECK struct error *trust_assess(const struct selection *selection, double wanted_points,
                                      struct trust *trust);
void trust_deinit(struct trust *trust);
