// What the page says but does not work out itself: findings, the verdict, and the comparison.
#include "report/page/parts.h"

#include "report/output/wording.h"
#include "report/pictures/drawing.h"
#include "report/text/diff.h"
#include "report/text/findings.h"
#include "report/text/run.h"
#include "report/text/trust.h"

#include <math.h>

enum { MOST_CHANGES = 10000, MOST_FILTERED_CHANGES = 200 };

// Writes the text as a member, and empties it.
static void write_text(struct json *json, const char *key, struct text *text) {
    json_string(json, key, text_string(text));
    text_truncate(text, 0);
}

static void write_places(struct page *page, struct json *json, const struct finding *finding) {
    enum { MOST_PLACES = 6 };
    json_begin_array(json, "places");
    for (size_t i = 0; i < MIN(finding->place_count, MOST_PLACES); i++) {
        const struct place *place = &finding->places[i];
        if (!place->line)
            continue;
        json_begin_object(json, NULL);
        json_number(json, "fn", number_of(&page->functions, place->function));
        json_number(json, "file", number_of(&page->files, place->file));
        json_number(json, "line", place->line);
        json_number(json, "pct", finding->share.pct * place->weight / finding->amount.weight);
        json_end_object(json);
    }
    json_end_array(json);
    json_number(json, "unlistedPlaceCount",
                finding->place_count - MIN(finding->place_count, MOST_PLACES));
}

static void write_examples(const struct page *page, struct json *json) {
    json_begin_array(json, "examples");
    vector_for_each (index, &page->remedies.ids) {
        const struct remedy *remedy = &page->catalogue.remedies.items[*index];
        json_begin_object(json, NULL);
        json_string(json, "setup", remedy->setup);
        json_string(json, "slow", remedy->slow);
        json_string(json, "mended", remedy->mended);
        SCOPED_FREE char *how =
            string_format("%s %s", remedy->mended_environment, remedy->mended_flags);
        json_string(json, "mendedWith", how);
        json_number(json, "gain", remedy->gain);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_finding(struct page *page, struct json *json, struct source_text *sources,
                          const struct finding *finding) {
    const struct profile *profile = page->selection->profile;
    SCOPED_TEXT words = {0};
    json_begin_object(json, NULL);
    text_append_short_name(&words, finding->title);
    write_text(json, "title", &words);
    text_append_short_name(&words, finding->evidence);
    write_text(json, "evidence", &words);
    text_append(&words, finding->advice);
    if (*finding->advice)
        text_append_gain(&words, finding);
    write_text(json, "advice", &words);
    text_printf(&words, "%s%s", finding->relation, *finding->relation ? " " : "");
    size_t before_place = words.length;
    text_append_place(&words, profile, finding->file, finding->line,
                      profile->functions.items[finding->function].module);
    json_string(json, "place", words.length > before_place ? words.bytes : "");
    json_string(json, "source", finding->source);
    json_number(json, "weight", finding->amount.weight);
    json_number(json, "pct", finding->share.pct);
    json_number(json, "margin", share_margin(finding->share));
    json_number(json, "fn", number_of(&page->functions, finding->function));
    json_number(json, "file", number_of(&page->files, finding->file));
    json_number(json, "line", finding->line);
    if (finding->expression && finding->expression->line == finding->line)
        write_underline(json, "underline", sources, finding->expression);
    write_places(page, json, finding);
    vector_for_each (remedy, &page->catalogue.remedies)
        if (string_equals(remedy->name, finding->remedy) && !remedy->is_tuned && *remedy->slow)
            json_number(json, "example",
                        number_of(&page->remedies, remedy - page->catalogue.remedies.items));
    json_end_object(json);
}

static void write_notes(const struct page *page, struct json *json) {
    const struct digest *digest = &page->digest;
    SCOPED_TEXT words = {0};
    json_begin_array(json, "reductions");
    if (digest->omitted_pct) {
        text_printf(&words,
                    "This profile has over %s stacks, so branches under %g %% show " MARKER_OMITTED
                    ". Self is exact; totals can be too low.",
                    words_for_count(digest->limits.node_count).text, digest->omitted_pct);
        write_text(json, NULL, &words);
    }
    if (digest->lanes.count < digest->tracks.count) {
        text_printf(&words, "Its %s are joined into %s.",
                    words_for_count_of(digest->tracks.count, "thread").text,
                    words_for_count_of(digest->lanes.count, "group").text);
        write_text(json, NULL, &words);
    }
    if (digest->is_binned && digest->step_ns) {
        text_printf(&words, "The timeline is binned in steps of %s, without events or calls.",
                    words_for_seconds((double)digest->step_ns / NS_PER_SECOND).text);
        write_text(json, NULL, &words);
    } else if (digest->is_binned) {
        json_string(json, NULL, "The timeline is left out, for its size.");
    }
    json_end_array(json);
    json_begin_array(json, "notes");
    vector_for_each (note, &digest->profile->notes)
        json_string(json, NULL, profile_string(digest->profile, note->message));
    json_end_array(json);
    json_string(json, "warnings", page->options.warnings);
    json_string(json, "baseWarnings", page->options.base_warnings);
}

static void write_change(struct json *json, const struct diff *diff, const struct diff_row *row) {
    const struct string_pool *strings = &diff->strings;
    SCOPED_TEXT words = {0};
    json_begin_object(json, NULL);
    json_string(json, "name", string_pool_get(strings, row->name));
    text_append_short_name(&words, string_pool_get(strings, row->name));
    write_text(json, "label", &words);
    text_append(&words, string_pool_get(strings, row->place ? row->place : row->module));
    if (row->place && row->line)
        text_printf(&words, ":%u", row->line);
    write_text(json, "place", &words);
    json_number(json, "layer", row->layer);
    json_number(json, "old", row->self.mean[SIDE_OLD]);
    json_number(json, "new", row->self.mean[SIDE_NEW]);
    json_number(json, "margin", row->self.margin);
    json_string(json, "verdict", change_key(row->self.verdict));
    json_end_object(json);
}

static void write_changes(struct json *json, const char *key, const struct diff *diff,
                          size_t most) {
    json_begin_array(json, key);
    for (size_t i = 0; i < MIN(diff->rows.count, most); i++)
        write_change(json, diff, &diff->rows.items[i]);
    json_end_array(json);
}

static void write_comparison(const struct page *page, struct json *json,
                             const struct page_variant *variant,
                             const struct selection *selection) {
    const struct diff *diff = &variant->tables.functions;
    size_t most = variant == page->options.variants->items ? MOST_CHANGES : MOST_FILTERED_CHANGES;
    SCOPED_TEXT words = {0};
    json_begin_object(json, "comparison");
    struct diff_options names = {{page->options.base_path, "this run"}};
    text_append_diff_totals(&words, selection, diff, names);
    write_text(json, "totals", &words);
    text_append_diff_contention(&words, diff, names);
    write_text(json, "contention", &words);
    json_boolean(json, "leadsWithOwn",
                 diff_overview(&variant->tables) == &variant->tables.own_code);
    text_append_diff_tally(&words, diff);
    write_text(json, "tally", &words);
    text_append_diff_tally(&words, &variant->tables.own_code);
    write_text(json, "ownTally", &words);
    if (diff_has_repeats(diff))
        text_append(&words, "Verdicts rest on the spread between the runs.");
    else if (!diff->lacks_sample_counts)
        text_append(&words, "With one run a side, only a large change can be told from chance.");
    if (diff->rows.count > most)
        text_printf(&words, " Only the %s largest changes are here.", words_for_count(most).text);
    write_text(json, "basis", &words);
    write_changes(json, "rows", diff, most);
    write_changes(json, "ownRows", &variant->tables.own_code, most);
    json_end_object(json);
}

// -1 for all lanes; -2 for a track that has no lane of its own.
static double lane_of_variant(const struct digest *digest, const struct page_variant *variant) {
    vector_for_each (lane, &digest->lanes)
        if (variant->thread && lane->track_count == 1 &&
            digest->tracks.items[lane->first_track] == variant->track)
            return lane - digest->lanes.items;
    return variant->thread ? -2 : -1;
}

static struct error *write_variant(struct page *page, struct json *json,
                                   const struct page_variant *variant,
                                   struct selection *selection) {
    SCOPED(trust_deinit) struct trust trust = {0};
    SCOPED_FINDINGS findings = {0};
    SCOPED_TEXT words = {0};
    TRY(trust_assess(selection, 1, &trust));
    SCOPED_SOURCE_TEXT sources = {.profile = selection->profile};
    TRY(findings_collect_with(selection, &page->catalogue, &findings));
    json_begin_object(json, NULL);
    json_number(json, "metric", selection->metric);
    json_boolean(json, "showsAllFrames", variant->all_frames);
    json_number(json, "rank", variant->rank);
    json_number(json, "lane", lane_of_variant(&page->digest, variant));
    json_string(json, "region", variant->region ? variant->region : "");
    json_string(json, "verdict", verdict_key(trust.verdict));
    text_append_trust(&words, selection, &trust);
    write_text(json, "trust", &words);
    text_append_findings_headline(&words, &findings, 0);
    write_text(json, "headline", &words);
    json_begin_array(json, "findings");
    vector_for_each (finding, &findings.list)
        write_finding(page, json, &sources, finding);
    json_end_array(json);
    if (page->options.base_path && !variant->is_incomparable)
        write_comparison(page, json, variant, selection);
    write_page_reports(page, json, selection, variant == page->options.variants->items);
    json_end_object(json);
    return NULL;
}

// As `auger report` has them, so without idle threads. The first must be there.
static struct error *write_variants(struct page *page, struct json *json) {
    const page_variants *variants = page->options.variants;
    struct filters filters = *page->selection->filters;
    filters.omits_idle_threads = true;
    json_begin_array(json, "variants");
    vector_for_each (variant, variants) {
        SCOPED_VARIANT_VIEW view = {0};
        if (variant == variants->items && !page->digest.idle.count) {
            TRY(write_variant(page, json, variant, page->selection));
            continue;
        }
        SCOPED_ERROR struct error *unanswerable =
            variant_view_open(variant, page->selection->profile, &filters, &view);
        if (!unanswerable)
            TRY(write_variant(page, json, variant, view.selection));
        else if (variant == variants->items)
            return TAKE(unanswerable);
    }
    json_end_array(json);
    return NULL;
}

struct error *write_page_summary(struct page *page, struct json *json) {
    const struct selection *selection = page->selection;
    SCOPED_TEXT words = {0};
    text_append_subject(&words, selection->profile, page->options.profile_path);
    write_text(json, "subject", &words);
    text_append_run(&words, selection->profile);
    write_text(json, "run", &words);
    if (amount_is_empty(selection->total))
        text_append_why_empty(&words, selection);
    write_text(json, "whyEmpty", &words);
    json_string(json, "filterWords", page->options.filter_words);
    write_notes(page, json);
    TRY(write_variants(page, json));
    write_examples(page, json);
    return NULL;
}
