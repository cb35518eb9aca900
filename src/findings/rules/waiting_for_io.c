// The whole program stands still for a file, a pipe, the network or another program.
#include "findings/sites/transfers.h"
#include "findings/stall.h"

static struct error *evaluate_data(struct rule_context *context) {
    struct stall stall;
    TRY(emit_stall(context, STALL_FOR_DATA, &stall));
    struct finding *finding = stall.finding;
    if (!finding)
        return NULL;
    bool is_file = stall.ns_by_state[STATE_FILE_IO] > stall.ns_by_state[STATE_NETWORK];
    finding->title = is_file ? "Waiting for files" : "Waiting for the network or a pipe";
    finding->evidence = context_format(
        context,
        "For %.0f %% of the elapsed time, no thread computes and at least one waits for data.",
        stall.elapsed_pct);
    struct transfer_row chief = transfers_of_finding(context, finding);
    finding->advice =
        chief.is_sync ? SYNC_ADVICE
        : is_file && chief.request_bytes >= LARGE_REQUEST_BYTES
            ? "the requests are large already, so move less data (a binary or compressed format, "
              "only the parts needed), or use a faster or local disk."
        : is_file ? "read and write in larger pieces, sync less often, or use a local disk."
                  : "ask for more in each request, keep several under way at once, or speed up "
                    "what is at the other end.";
    return NULL;
}

static struct error *evaluate_children(struct rule_context *context) {
    struct stall stall;
    TRY(emit_stall(context, STALL_FOR_CHILD, &stall));
    struct finding *finding = stall.finding;
    if (!finding)
        return NULL;
    finding->title = "Waiting for another program";
    finding->evidence = context_format(context,
                                       "For %.0f %% of the elapsed time, this waits for a child "
                                       "process that is not computing either.",
                                       stall.elapsed_pct);
    finding->advice = "start several such programs before waiting for any; `auger threads` shows "
                      "what they wait for.";
    return NULL;
}

static struct error *evaluate(struct rule_context *context) {
    TRY(evaluate_data(context));
    return evaluate_children(context);
}

const struct rule waiting_for_io_rule = {.name = WAITING_FOR_IO_RULE, .evaluate = evaluate};
