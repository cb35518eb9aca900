#include "findings/sites/match.h"

#include "analysis/memory/lives.h"
#include "analysis/tables/expressions.h"
#include "base/wildcards.h"
#include "findings/catalogue/placeholders.h"
#include "findings/sites/invariance.h"
#include "findings/sites/loops.h"
#include "findings/sites/operands.h"
#include "findings/sites/steps.h"
#include "findings/sites/transfers.h"
#include "profile/model/facts.h"

#include <math.h>

enum { GROUP_COUNT = 10, LONGEST_QUOTE = 60 };

// One try of one alternative.
struct attempt {
    struct site_matcher *matcher;
    struct rule_context *context;
    struct site *site;
    const struct site_evidence *evidence;
    const struct operand *operand; // the first that a condition found
    placeholder_values values;
};

void matcher_deinit(struct site_matcher *matcher) {
    frame_search_deinit(&matcher->frames);
    vector_for_each (regex, &matcher->regexes) {
        if (*regex)
            regfree(*regex);
        free(*regex);
    }
    vector_deinit(&matcher->regexes);
    free(matcher->tracks);
    free(matcher->lives);
    if (matcher->error)
        error_destroy(matcher->error);
}

static enum answer answer_of(bool fits) {
    return fits ? ANSWER_YES : ANSWER_NO;
}

static enum answer is_within(const struct condition *condition, double value) {
    return isnan(value) ? ANSWER_UNKNOWN : answer_of(bound_holds(condition->bound, value));
}

static enum answer search(struct attempt *attempt, const regex_t *regex, const char *text) {
    // Finding the groups takes far longer than finding that there is no match.
    regmatch_t groups[GROUP_COUNT];
    if (regexec(regex, text, 0, NULL, 0) != 0)
        return ANSWER_NO;
    if (regex->re_nsub && regexec(regex, text, GROUP_COUNT, groups, 0) == 0)
        for (size_t i = 1; i < GROUP_COUNT; i++)
            attempt->values[i] =
                groups[i].rm_so < 0
                    ? NULL
                    : arena_copy(&attempt->context->sources.arena, text + groups[i].rm_so,
                                 groups[i].rm_eo - groups[i].rm_so);
    return ANSWER_YES;
}

static enum answer text_fits(struct attempt *attempt, const struct condition *condition) {
    const char *text = site_source(attempt->context, attempt->site, condition->key);
    if (!text)
        return ANSWER_UNKNOWN;
    if (has_placeholder(condition->text)) {
        SCOPED_TEXT expanded = {0};
        regex_t regex;
        if (!expand_regex(&expanded, condition->text, attempt->values) ||
            regcomp(&regex, text_string(&expanded), REG_EXTENDED) != 0)
            return ANSWER_NO;
        enum answer answer = search(attempt, &regex, text);
        regfree(&regex);
        return answer;
    }
    struct site_matcher *matcher = attempt->matcher;
    if (condition->id >= matcher->regexes.count)
        vector_resize(&matcher->regexes, condition->id + 1);
    regex_t **regex = &matcher->regexes.items[condition->id];
    if (!*regex && regcomp(*regex = NEW(regex_t), condition->text, REG_EXTENDED) != 0)
        free(TAKE(*regex));
    return *regex ? search(attempt, *regex, text) : ANSWER_UNKNOWN;
}

static enum answer is_invariant(struct attempt *attempt, const struct condition *condition) {
    SCOPED_TEXT code = {0};
    if (!attempt->evidence->expression ||
        !expand_sentence(&code, condition->text ?: "{expression}", attempt->values))
        return ANSWER_UNKNOWN;
    return site_keeps_invariant(attempt->context, attempt->site, text_string(&code));
}

static enum answer has_operator(const struct attempt *attempt, const struct condition *condition) {
    const struct expression *expression = attempt->site->expression;
    if (!expression)
        return ANSWER_UNKNOWN;
    const char *symbol = profile_string(attempt->context->profile, expression->symbol);
    size_t length = strlen(symbol) - (*symbol && expression->operation == OPERATION_IN_PLACE);
    for (const char *const *name = condition->names; *name; name++)
        if (strlen(*name) == length && strncmp(*name, symbol, length) == 0)
            return ANSWER_YES;
    return ANSWER_NO;
}

static enum answer makes_call(const struct attempt *attempt, const struct condition *condition) {
    const char *const *name = attempt->evidence->call_names;
    bool is_known =
        *name || attempt->site->expression || !(attempt->evidence->languages & 1 << SITE_PYTHON);
    for (; *name; name++)
        if (name_matches(*name, condition->names))
            return ANSWER_YES;
    return is_known ? ANSWER_NO : ANSWER_UNKNOWN;
}

static enum answer has_setting(const struct profile *profile, const struct condition *condition) {
    if (!profile_fact_text(profile, FACT_SETTINGS))
        return ANSWER_UNKNOWN;
    for (const char *const *setting = condition->names; *setting; setting++)
        if (profile_has_setting(profile, *setting))
            return ANSWER_YES;
    return ANSWER_NO;
}

static enum answer has_module(const struct profile *profile, const struct condition *condition) {
    vector_for_each (module, &profile->modules) {
        const char *path = profile_string(profile, module->path);
        if (*path && (name_matches(path_base_name(path), condition->names) ||
                      name_matches(path, condition->names)))
            return ANSWER_YES;
    }
    return profile->modules.count > 1 ? ANSWER_NO : ANSWER_UNKNOWN;
}

struct track_marking {
    uint64_t *tracks;
    uint64_t bit;
};

static void mark_track(const struct track_sum *sum, void *data) {
    const struct track_marking *marking = data;
    marking->tracks[sum->node] |= sum->state == STATE_RUNNING ? marking->bit : 0;
}

static double thread_count(struct attempt *attempt) {
    struct site_matcher *matcher = attempt->matcher;
    struct selection *selection = attempt->context->selection;
    if (!attempt->site->stacks.count)
        return NAN;
    if (!matcher->tracks) {
        matcher->tracks = NEW_ARRAY(uint64_t, selection->profile_node_count);
        for (track_id track = 0; !matcher->error && track < selection->profile->tracks.count;
             track++)
            matcher->error = selection_visit_sums(
                selection, track, mark_track,
                &(struct track_marking){matcher->tracks, UINT64_C(1) << track % 64});
    }
    uint64_t tracks = 0;
    vector_for_each (stack, &attempt->site->stacks)
        tracks |= matcher->tracks[stack->leaf];
    return __builtin_popcountll(tracks);
}

static enum answer blocks_fit(struct attempt *attempt, const struct condition *condition) {
    struct site_matcher *matcher = attempt->matcher;
    struct selection *selection = attempt->context->selection;
    if (!matcher->lives && !matcher->error)
        matcher->error = block_lives_measure(selection, &matcher->lives);
    struct block_lives sum = {0};
    vector_for_each (stack, &attempt->site->stacks)
        if (matcher->lives)
            block_lives_add(&sum, &matcher->lives[stack->leaf]);
    if (!(sum.all > 0))
        return ANSWER_UNKNOWN;
    // Ranks and repeated runs cannot share their memory.
    if (condition->key == ASKS_PROCESSES)
        return is_within(condition, profile_fact_number(selection->profile, FACT_MERGED_COUNT) > 1
                                        ? NAN
                                        : (double)__builtin_popcountll(sum.processes));
    return answer_of(condition->choices &
                     ((sum.short_lived.weight > 0.7 * sum.all) << BLOCKS_SHORT_LIVED |
                      block_lives_are_steady(&sum) << BLOCKS_STEADY |
                      (sum.in_numbers > 0.7 * sum.all) << BLOCKS_NUMBERS));
}

static enum answer ask(struct attempt *attempt, const struct condition *condition) {
    const struct selection *selection = attempt->context->selection;
    const struct site_evidence *evidence = attempt->evidence;
    struct site *site = attempt->site;
    switch (condition->key) {
    case ASKS_LANGUAGE:
        return answer_of(evidence->languages & condition->choices);
    case ASKS_OPERATION:
        return site->expression ? answer_of(condition->choices & 1u << site->expression->operation)
                                : ANSWER_UNKNOWN;
    case ASKS_OPERATOR:
        return has_operator(attempt, condition);
    case ASKS_SECONDS:
        return is_within(condition, selection_is_time(selection)
                                        ? selection_value(selection, site->amount.weight)
                                        : NAN);
    case ASKS_SHARE:
        return is_within(condition, 100 * site->amount.weight / attempt->context->notable_of);
    case ASKS_CALLS:
        return is_within(condition, site->calls == UNKNOWN_COUNT ? NAN : (double)site->calls);
    case ASKS_OPERAND: {
        const struct operand *found = NULL;
        enum answer answer = operands_fit(selection->profile, site->expression, condition, &found);
        attempt->operand = attempt->operand ?: found;
        return answer;
    }
    case ASKS_CALL:
        return makes_call(attempt, condition);
    case ASKS_SETTING:
        return has_setting(selection->profile, condition);
    case ASKS_MODULE:
        return has_module(selection->profile, condition);
    case ASKS_STEP:
        return answer_of(condition->choices & 1u << site_is_step(attempt->context, site));
    case ASKS_REPEATED:
        return evidence->is_repeated == ANSWER_UNKNOWN
                   ? ANSWER_UNKNOWN
                   : answer_of(condition->choices & 1u << evidence->is_repeated);
    case ASKS_LOOPS:
        return is_within(
            condition, evidence->loop_depth == UNKNOWN_DEPTH ? NAN : (double)evidence->loop_depth);
    case ASKS_RECURSION: // what branches recurses
        return !site->node ? ANSWER_UNKNOWN
                           : answer_of(condition->choices &
                                       (1u << evidence->recursion |
                                        (evidence->recursion ? 1u << RECURSION_YES : 0)));
    case ASKS_LOOP: {
        uint32_t qualities = site_loop_qualities(attempt->context, site);
        return qualities ? answer_of(qualities & condition->choices) : ANSWER_UNKNOWN;
    }
    case ASKS_INNERMOST:
    case ASKS_SYSCALL:
    case ASKS_BELOW:
    case ASKS_ABOVE:
        return is_within(condition, site_frames_pct(&attempt->matcher->frames, site, condition));
    case ASKS_REQUEST:
        return is_within(condition, transfers_of_site(attempt->context, site).request_bytes ?: NAN);
    case ASKS_INVARIANT:
        return is_invariant(attempt, condition);
    case ASKS_BYTES:
        return is_within(condition,
                         selection_unit(selection) == UNIT_BYTES ? site->amount.weight : NAN);
    case ASKS_BLOCKS:
    case ASKS_PROCESSES:
        return blocks_fit(attempt, condition);
    case ASKS_THREADS:
        return is_within(condition, thread_count(attempt));
    default:
        return text_fits(attempt, condition);
    }
}

static bool holds(struct attempt *attempt, const struct condition *condition) {
    enum answer answer = ask(attempt, condition);
    return condition->polarity == MUST_FIT       ? answer == ANSWER_YES
           : condition->polarity == MUST_NOT_FIT ? answer == ANSWER_NO
                                                 : answer != ANSWER_YES;
}

static const char *sentence(struct attempt *attempt, const char *words) {
    SCOPED_TEXT text = {0};
    return expand_sentence(&text, words, attempt->values)
               ? context_format(attempt->context, "%s", text_string(&text))
               : NULL;
}

static bool fill_in(struct attempt *attempt, const struct remedy *remedy,
                    struct remedy_words *words) {
    SCOPED_TEXT operand = {0};
    SCOPED_TEXT size = {0};
    if (attempt->operand) {
        operand_append_words(&operand, attempt->context->profile, attempt->operand);
        operand_append_length(&size, attempt->operand);
    }
    attempt->values[PLACEHOLDER_OPERAND] = text_string(&operand);
    attempt->values[PLACEHOLDER_SIZE] = text_string(&size);
    // Advice that quotes a long text cannot be read.
    for (size_t i = 1; i < PLACEHOLDER_OPERAND; i++)
        if (attempt->values[i] && strlen(attempt->values[i]) > LONGEST_QUOTE)
            attempt->values[i] = context_format(
                attempt->context, "%.*s ...",
                (int)(strchrnul(attempt->values[i] + LONGEST_QUOTE / 2, ' ') - attempt->values[i]),
                attempt->values[i]);
    *words =
        (struct remedy_words){sentence(attempt, remedy->title), sentence(attempt, remedy->evidence),
                              sentence(attempt, remedy->advice)};
    return words->title && words->evidence && words->advice;
}

bool remedy_fits(struct site_matcher *matcher, const struct remedy *remedy, struct site *site,
                 struct remedy_words *words) {
    struct rule_context *context = matcher->frames.context;
    const struct site_evidence *evidence = site_evidence(context, site);
    const char *function = name_of_function(context->profile, site->function);
    for (size_t i = 0; i < remedy->alternative_count; i++) {
        struct attempt attempt = {
            matcher, context, site, evidence,
            .values = {[PLACEHOLDER_EXPRESSION] = evidence->expression,
                       [PLACEHOLDER_CALL] = evidence->call,
                       [PLACEHOLDER_RECEIVER] = evidence->receiver,
                       [PLACEHOLDER_TARGET] = evidence->target,
                       [PLACEHOLDER_FUNCTION] =
                           site->function && *context->short_names[site->function] != '<' ? function
                                                                                          : NULL}};
        const struct condition *condition = remedy->alternatives[i].conditions,
                               *end = condition + remedy->alternatives[i].count;
        while (condition < end && holds(&attempt, condition))
            condition++;
        if (condition == end && fill_in(&attempt, remedy, words))
            return true;
    }
    return false;
}
