// Opening a profile as a command's Input options ask.
#pragma once

#include "cli/options/command.h"
#include "profile/merge/merge.h"
#include "result/result.h"

extern const struct command_option input_options[];

// Entries of that table, which `record` has too.
// clang-format off
#define OWNER_OPTIONS \
    {"mine", 0, "NAME", "count this package, library, folder or file as your own code", true}, \
    {"library", 0, "NAME", "count it as a library's; where two overlap, the later wins", true}
// clang-format on

// OWNER_UNKNOWN for any option but --mine and --library.
enum owner owner_chosen_by(const struct given_option *given);

// All but --from, which can fail.
struct result_options result_options_for(const struct invocation *call);
void result_options_deinit(struct result_options *options);
#define SCOPED_RESULT_OPTIONS SCOPED(result_options_deinit) struct result_options

MUST_CHECK struct error *open_profile(const struct invocation *call, const char *path,
                                      struct profile **profile);
// Both are for a recording that has just ended, while its modules' files are still held.
struct recording;
struct result_options result_options_of_recording(const struct invocation *call,
                                                  const struct recording *recording);
MUST_CHECK struct error *open_recording(const struct invocation *call,
                                        const struct recording *recording,
                                        struct profile **profile);
// Adds up the profiles that the operands name, from number `first` on.
MUST_CHECK struct error *merge_operands(const struct invocation *call, size_t first,
                                        struct merger *merger, struct profile **merged);
