// The catalogue's entries, each in its turn: the sites that an entry fits are one finding.
#include "findings/candidates.h"
#include "findings/sites/evidence.h"
#include "findings/sites/match.h"
#include "findings/sites/surroundings.h"

// Smaller sites are not looked at, but `includes` may take them along.
#define MIN_SITE_PCT 0.1
// Of [unsampled], which also holds what known threads lost.
#define MIN_UNMET_FRACTION 0.9

struct choosing {
    struct rule_context *context;
    struct sites sites;
    struct site_matcher matcher;
    site_list fitting;
    VECTOR(struct remedy_words) words; // for the first of those; the rest were taken along
    bool *is_taken; // by node, while one entry chooses: sites with callbacks may share stacks
};

static void choosing_deinit(struct choosing *choosing) {
    sites_deinit(&choosing->sites);
    matcher_deinit(&choosing->matcher);
    vector_deinit(&choosing->fitting);
    vector_deinit(&choosing->words);
    free(choosing->is_taken);
}

static double pct_of(const struct choosing *choosing, const struct site *site) {
    return 100 * site->amount.weight / choosing->context->notable_of;
}

// A caller of a fitting site fits too, on that site's stacks. The lightest come first, and keep
// them.
static bool is_mostly_taken(const struct choosing *choosing, const struct site *site) {
    double taken = 0;
    vector_for_each (stack, &site->stacks)
        if (choosing->is_taken[stack->leaf])
            taken += node_unclaimed(choosing->context, stack->leaf);
    return taken > site_unclaimed(choosing->context, site).weight / 4;
}

static void set_taken(struct choosing *choosing, const struct site *site, bool is_taken) {
    vector_for_each (stack, &site->stacks)
        choosing->is_taken[stack->leaf] = is_taken;
}

// Lists the sites that fit, and returns the heaviest, whose words are `words`; or NULL.
static struct site *find_fitting(struct choosing *choosing, const struct remedy *remedy,
                                 struct remedy_words *words) {
    bool with_callbacks =
        remedy->includes == INCLUDES_CALLBACKS && !choosing->context->selection->is_estimated;
    struct site *first =
                    with_callbacks ? choosing->sites.calling.items : choosing->sites.list.items,
                *chief = NULL;
    size_t count = with_callbacks ? choosing->sites.calling.count : choosing->sites.list.count;
    double most = 0;
    choosing->fitting.count = choosing->words.count = 0;
    for (size_t i = 0; i < count && pct_of(choosing, &first[i]) >= MIN_SITE_PCT; i++) {
        struct remedy_words own_words;
        if (first[i].is_claimed || !remedy_fits(&choosing->matcher, remedy, &first[i], &own_words))
            continue;
        double weight = site_unclaimed(choosing->context, &first[i]).weight;
        if (weight <= 0 || is_mostly_taken(choosing, &first[i]))
            continue;
        vector_push(&choosing->fitting, &first[i]);
        vector_push(&choosing->words, own_words);
        set_taken(choosing, &first[i], true);
        if (weight > most) {
            most = weight;
            chief = &first[i];
            *words = own_words;
        }
    }
    vector_for_each (site, &choosing->fitting)
        set_taken(choosing, *site, false);
    return chief;
}

// Each rank of a merged job has such a track, and they share the one node.
static void add_unmet_sum(const struct track_sum *sum, void *context) {
    struct track_sum *unmet = context;
    unmet->node = sum->node;
    amount_add(&unmet->amount, sum->amount);
}

// A process that lives for a millisecond is seldom sampled, but the kernel counts its time.
static struct finding *emit_with_short_processes(struct choosing *choosing,
                                                 struct candidates *candidates, double min_pct) {
    struct rule_context *context = choosing->context;
    struct amount sampled = candidates_amount(context, candidates);
    if (!context_is_notable(context, sampled, min_pct))
        return NULL;
    struct profile *profile = context->selection->profile;
    struct track_sum unmet = {0};
    for (track_id track = 0; track < profile->tracks.count; track++)
        if (profile->tracks.items[track].tid == NO_THREAD && !choosing->matcher.error)
            choosing->matcher.error =
                profile_visit_track_sums(profile, track, add_unmet_sum, &unmet);
    double weight = unmet.node ? node_unclaimed(context, unmet.node) : 0;
    if (weight > 0 && unmet.amount.weight >= MIN_UNMET_FRACTION * weight)
        candidates_add(context, candidates, unmet.node, candidates->list.items[0].blamed, "");
    struct finding *finding = emit_finding(context, candidates, min_pct);
    struct share share = share_of(context->selection, sampled); // the rest has no sampling error
    finding->share.low = share.low + (finding->share.pct - share.pct);
    finding->share.high = share.high + (finding->share.pct - share.pct);
    return finding;
}

static struct finding *emit_from_stacks(struct choosing *choosing, const struct remedy *remedy) {
    struct rule_context *context = choosing->context;
    if (includes_surroundings(remedy->includes))
        include_surroundings(context, &choosing->sites, remedy->includes, &choosing->fitting);
    SCOPED_CANDIDATES candidates = {0};
    vector_for_each (site, &choosing->fitting)
        vector_for_each (stack, &(*site)->stacks) {
            if (!choosing->is_taken[stack->leaf])
                candidates_add(context, &candidates, stack->leaf, stack->own, "");
            choosing->is_taken[stack->leaf] = true;
        }
    vector_for_each (site, &choosing->fitting)
        set_taken(choosing, *site, false);
    return remedy->includes == INCLUDES_PROCESSES
               ? emit_with_short_processes(choosing, &candidates, remedy->from_pct)
               : emit_finding(context, &candidates, remedy->from_pct);
}

static struct finding *emit_from_rows(struct choosing *choosing, const struct remedy *remedy,
                                      struct site *chief) {
    struct rule_context *context = choosing->context;
    if (choosing->sites.may_overlap) { // the others may lie within the largest
        choosing->fitting.count = 0;
        vector_push(&choosing->fitting, chief);
    }
    struct amount amount = {0};
    vector_for_each (site, &choosing->fitting)
        amount_add(&amount, (*site)->amount);
    if (!context_is_notable(context, amount, remedy->from_pct) ||
        !context_has_room_for(context, amount))
        return NULL;
    SCOPED_LIST(place_list) places = {0};
    vector_for_each (each, &choosing->fitting) {
        const struct site *site = *each;
        place_list_add(&places,
                       (struct place){site->function, site->file, site->line, site->amount.weight});
        context->is_explained[site->called] = true;
    }
    struct finding *finding = context_add_finding(context, amount);
    finding_set_places(finding, context, &places);
    return finding;
}

// With the steps taken along, the heaviest site may lie far from most of the time. So the finding
// points at a fitting site whose line and whose function are both heavy.
static size_t index_of_central(const struct choosing *choosing, const struct finding *finding) {
    size_t central = 0;
    double best = 0;
    for (size_t i = 0; i < choosing->words.count; i++) {
        const struct site *site = choosing->fitting.items[i];
        double in_function = 0, on_line = 0;
        for (size_t k = 0; k < finding->place_count; k++) {
            const struct place *place = &finding->places[k];
            // A generator expression is a function of its own, on the line of another.
            bool is_on_line = place->file == site->file && place->line == site->line;
            in_function += place->function == site->function || is_on_line ? place->weight : 0;
            on_line += is_on_line ? place->weight : 0;
        }
        if (in_function * on_line > best) {
            central = i;
            best = in_function * on_line;
        }
    }
    return central;
}

static void apply(struct choosing *choosing, const struct remedy *remedy) {
    struct rule_context *context = choosing->context;
    struct remedy_words words;
    struct site *chief = find_fitting(choosing, remedy, &words);
    struct finding *finding = !chief ? NULL
                              : context->selection->is_estimated
                                  ? emit_from_rows(choosing, remedy, chief)
                                  : emit_from_stacks(choosing, remedy);
    if (!finding)
        return;
    vector_for_each (site, &choosing->fitting)
        (*site)->is_claimed = true;
    if (includes_surroundings(remedy->includes) && !context->selection->is_estimated) {
        size_t central = index_of_central(choosing, finding);
        chief = choosing->fitting.items[central];
        words = choosing->words.items[central];
    }
    finding_point_at_site(finding, chief);
    finding->remedy = context_format(context, "%s", remedy->name);
    finding->rule = remedy->is_tuned ? HOTSPOT_RULE : context_format(context, "%s", remedy->rule);
    finding->title = words.title;
    finding->evidence = chief->calls > 1
                            ? context_format(context, "%s The file counts %lld calls of %s.",
                                             words.evidence, (long long)chief->calls,
                                             name_of_function(context->profile, chief->called))
                            : words.evidence;
    finding->advice = words.advice;
    finding->is_hotspot = remedy->is_tuned;
    finding->gain = remedy->is_tuned || remedy->speeds_up_more ? GAIN_UNKNOWN : GAIN_TIME;
    finding->kept_fraction = remedy->ceiling ? 1 / remedy->ceiling : 0;
}

static struct error *apply_entries(struct rule_context *context, bool are_general) {
    SCOPED(choosing_deinit) struct choosing choosing = {context, .matcher.frames.context = context};
    sites_divide(context, &choosing.sites);
    sites_add_calling(context, &choosing.sites);
    choosing.is_taken = NEW_ARRAY(bool, context->selection->profile_node_count);
    vector_for_each (remedy, &context->catalogue->remedies)
        if ((remedy->priority < 0 || remedy->is_tuned) == are_general &&
            remedy->metrics & KIND(selection_kind(context->selection)))
            apply(&choosing, remedy);
    return TAKE(choosing.matcher.error);
}

static struct error *evaluate_particular(struct rule_context *context) {
    return apply_entries(context, false);
}

static struct error *evaluate_general(struct rule_context *context) {
    return apply_entries(context, true);
}

const struct rule particular_remedies_rule = {.name = "",
                                              .evaluate = evaluate_particular,
                                              .evaluate_table = evaluate_particular,
                                              .metrics = KINDS_OF_COMPUTING | KINDS_OF_MEMORY};
const struct rule general_remedies_rule = {.name = "",
                                           .evaluate = evaluate_general,
                                           .evaluate_table = evaluate_general,
                                           .metrics = KINDS_OF_COMPUTING | KINDS_OF_MEMORY};
