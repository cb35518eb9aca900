#include "random_profile.h"

#include "unit.h"

#include "profile/model/facts.h"
#include "profile/model/notes.h"

#include <inttypes.h>
#include <math.h>

static string_id random_name(struct profile *profile, uint64_t *seed) {
    static const char *const stems[] = {"f", "std::map<int, \"x\">", "\xff\xfe", "é;'", "1"};
    SCOPED_FREE char *name =
        string_format("%s%d", stems[random_below(seed, 5)], (int)random_below(seed, 20));
    return profile_intern(profile, name);
}

static expression_id random_expression(struct profile *profile, uint64_t *seed,
                                       function_id function) {
    struct expression expression = {.function = function,
                                    .line = random_below(seed, 9),
                                    .end_column = random_below(seed, 80),
                                    .operation = random_below(seed, OPERATION_COUNT),
                                    .symbol = random_name(profile, seed),
                                    .loop_line = 2};
    expression_id id = profile_intern_expression(profile, expression);
    struct operand operands[2] = {{.type = random_name(profile, seed), .length = UNKNOWN_COUNT},
                                  {.shape = {3, 1, 4, 1}, .strides_bytes = {[3] = -8}}};
    profile_offer_operands(profile, id, operands, random_below(seed, 3), random_below(seed, 9));
    return id;
}

static void add_names(struct profile *profile, uint64_t *seed, size_t size) {
    for (size_t i = 0; i < 4 + size / 8; i++) {
        struct module module = {.path = random_name(profile, seed), .mtime_ns = -1};
        struct function function = {.name = random_name(profile, seed),
                                    .module = profile_intern_module(profile, module),
                                    .line = random_below(seed, 3),
                                    .language = random_below(seed, LANGUAGE_MARKER + 1)};
        profile_intern_function(profile, function);
        struct frame frame = {.address = random_next(seed),
                              .function = 1 + random_below(seed, profile->functions.count - 1),
                              .file = random_name(profile, seed),
                              .line = random_below(seed, 9),
                              .inline_depth = random_below(seed, 2),
                              .caller_guessed = random_below(seed, 2)};
        if (i % 2) {
            frame.address = 0;
            frame.expression = random_expression(profile, seed, frame.function);
        }
        profile_intern_frame(profile, frame);
        for (int j = 0; j < 3; j++) {
            node_id parent = random_below(seed, profile->nodes.count);
            profile_intern_node(profile, parent, 1 + random_below(seed, profile->frames.count - 1));
        }
    }
    for (int i = 0; i < 3; i++)
        profile_intern_region(profile, (struct region){random_below(seed, profile->regions.count),
                                                       random_name(profile, seed), i});
}

static void add_run(struct profile *profile, uint64_t *seed) {
    string_id seconds = profile_intern(profile, unit_name(UNIT_SECONDS));
    profile_add_metric(profile, (struct metric){profile_intern(profile, "cpu"), seconds, true});
    profile_add_metric(profile, (struct metric){profile_intern(profile, "wait"), seconds, true});
    profile->default_metric = profile_add_metric(
        profile, (struct metric){profile_intern(profile, "wall"), seconds, true, .parts = 3});
    for (int i = 0; i < 4; i++) {
        struct process process = {.pid = 7 + i, .rank = NO_RANK, .end_ns = 99};
        process.host = random_name(profile, seed);
        struct track track = {.process = profile_add_process(profile, process), .tid = i};
        track.name = random_name(profile, seed);
        profile_add_track(profile, track);
    }
    profile->start_realtime_ns = (int64_t)random_below(seed, NS_PER_SECOND) + 1;
    profile_set_fact_text(profile, FACT_COMMAND, "a 'b'");
    profile_set_fact_number(profile, FACT_ELAPSED_SECONDS, 0.1);
    profile_add_note(profile, NOTE_MERGE, "%d", (int)random_below(seed, 2));
    vector_push(&profile->inputs, (struct input){random_name(profile, seed), 5, UINT64_MAX});
    struct source_file source = {profile_intern(profile, "a.py"), profile_intern(profile, "1\n2")};
    vector_push(&profile->source_files, source);
    vector_push(&profile->gauge_readings, (struct gauge_reading){2, GAUGE_FILE, 77, 4096});
    vector_push(&profile->machine_code,
                (struct machine_code){1, 62, 64, random_name(profile, seed)});
    profile_add_edge(profile, (struct edge){1, 2, 0, UNKNOWN_COUNT, NAN});
    profile_add_function_cost(profile, (struct function_cost){1, 0, 3, 0.5, INFINITY});
}

struct profile *random_profile(uint64_t seed, size_t size) {
    struct profile *profile = profile_create();
    add_names(profile, &seed, size);
    add_run(profile, &seed);
    uint32_t last_span = NO_SPAN;
    for (size_t i = 0; i < size; i++) {
        // The last track stays empty.
        struct sample sample = {.track = random_below(&seed, profile->tracks.count - 1)};
        sample.time_ns = (int64_t)(i * 1000 + random_below(&seed, 5000));
        sample.weight = 1000 * (int64_t)(1 + random_below(&seed, 2));
        sample.event = random_below(&seed, 2) ? NO_EVENT : (int64_t)random_next(&seed);
        sample.node = random_below(&seed, profile->nodes.count);
        sample.metric = random_below(&seed, 2);
        sample.state = sample.metric ? random_below(&seed, STATE_COUNT) : STATE_RUNNING;
        sample.region = random_below(&seed, profile->regions.count);
        sample.lock = sample.state == STATE_LOCK ? random_next(&seed) : 0;
        sample.lock_holder = (uint32_t)sample.lock;
        sample.traits = i % 5 == 0 ? TRAIT_SHORT_LIVED : 0;
        sample.request_bytes = i % 7 == 0 ? i : 0;
        sample.holds_gil = i % 3 == 0;
        sample.is_remainder = !random_below(&seed, 9);
        profile_add_sample(profile, &sample);
        if (i % 16 == 0)
            profile_add_sum(profile, &(struct track_sum){sample.track, sample.node, 0, 0, {.25}});
        struct span span = {sample.time_ns, 50, (int64_t)i, sample.track, sample.node, last_span};
        if (i % 16 == 1) {
            last_span = profile_add_span(profile, &span);
            profile_add_span_self(profile, &span, 20);
        }
    }
    profile_finish(profile);
    return profile;
}

static void describe_amount(struct text *out, struct amount amount) {
    text_printf(out, " %a %a %" PRIu64 "\n", amount.weight, amount.weight_squares, amount.samples);
}

static void describe_sum(const struct track_sum *sum, void *out) {
    text_printf(out, "sum %u %u %u %u", sum->track, sum->node, sum->metric, sum->state);
    describe_amount(out, sum->amount);
}

static void describe_sample(const struct sample *s, void *out) {
    text_printf(out, "sample %ld %ld %ld %u %u %u %u %u %u %lu %u %u\n", s->time_ns, s->weight,
                s->event, s->track, s->node, s->metric, s->region, s->state, s->is_remainder,
                s->lock, s->lock_holder, s->holds_gil);
    text_printf(out, "details %u %lu\n", s->traits, s->request_bytes);
}

static void describe_names(const struct profile *profile, struct text *out) {
    for (string_id id = 0; id < string_pool_count(&profile->strings); id++)
        text_printf(out, "string %s\n", profile_string(profile, id));
    vector_for_each (m, &profile->modules)
        text_printf(out, "module %u %u %ld %ld\n", m->path, m->build_id, m->size_bytes,
                    m->mtime_ns);
    vector_for_each (f, &profile->functions)
        text_printf(out, "function %u %u %u %u %u %u %u\n", f->name, f->signature, f->module,
                    f->file, f->line, f->language, f->flags);
    vector_for_each (f, &profile->frames)
        text_printf(out, "frame %lu %u %u %u %u %u %u\n", f->address, f->function, f->file, f->line,
                    f->inline_depth, f->caller_guessed, f->expression);
    vector_for_each (e, &profile->expressions)
        text_printf(out, "expression %u %u %u %u %u %u %u %u %u\n", e->function, e->line,
                    e->end_column, e->operation, e->symbol, e->loop_line, e->first_operand,
                    e->operand_count, e->reading_count);
    vector_for_each (o, &profile->operands)
        text_printf(out, "operand %u %ld %ld %ld\n", o->type, o->length, o->shape[2],
                    o->strides_bytes[3]);
    vector_for_each (node, &profile->nodes)
        text_printf(out, "node %u %u\n", node->parent, node->frame);
    vector_for_each (region, &profile->regions)
        text_printf(out, "region %u %u %ld\n", region->parent, region->name, region->entries);
}

static void describe_run(const struct profile *profile, struct text *out) {
    text_printf(out, "run %u %ld %ld %d %d %d\n", profile->default_metric,
                profile->start_realtime_ns, profile_end_ns(profile), profile->has_stacks,
                profile_has_times(profile), profile_has_events(profile));
    vector_for_each (p, &profile->processes)
        text_printf(out, "process %d %d %d %u %u %u %ld %ld\n", p->pid, p->parent_pid, p->rank,
                    p->host, p->name, p->command, p->start_ns, p->end_ns);
    vector_for_each (t, &profile->tracks)
        text_printf(out, "track %u %ld %u %u %ld %ld %ld\n", t->process, t->tid, t->name, t->kind,
                    t->start_ns, t->end_ns, t->cpu_ns);
    vector_for_each (m, &profile->metrics)
        text_printf(out, "metric %u %u %d %lu\n", m->name, m->unit_name, m->sample_counts_known,
                    m->parts);
    vector_for_each (e, &profile->edges)
        text_printf(out, "edge %u %u %u %ld %a\n", e->caller, e->callee, e->metric, e->calls,
                    e->cost);
    vector_for_each (c, &profile->function_costs)
        text_printf(out, "cost %u %u %ld %a %a\n", c->function, c->metric, c->calls, c->self,
                    c->total);
    vector_for_each (fact, &profile->facts)
        text_printf(out, "fact %u %u %a\n", fact->key, fact->text, fact->number);
    vector_for_each (note, &profile->notes)
        text_printf(out, "note %u %u\n", note->kind, note->message);
    vector_for_each (i, &profile->inputs)
        text_printf(out, "input %u %ld %lu\n", i->name, i->length_bytes, i->fingerprint);
    vector_for_each (source, &profile->source_files)
        text_printf(out, "source %u %u\n", source->path, source->text);
    vector_for_each (r, &profile->gauge_readings)
        text_printf(out, "gauge %u %u %ld %ld\n", r->process, r->gauge, r->time_ns, r->value);
    vector_for_each (c, &profile->machine_code)
        text_printf(out, "code %u %u %lu %u\n", c->module, c->architecture, c->address, c->bytes);
}

struct error *describe_profile(struct profile *profile, struct text *description) {
    describe_names(profile, description);
    describe_run(profile, description);
    for (metric_id metric = 0; metric < profile->metrics.count; metric++) {
        SCOPED_FREE struct amount *amounts = NEW_ARRAY(struct amount, profile->nodes.count);
        TRY(profile_read_node_sums(profile, metric, amounts));
        for (node_id node = 0; node < profile->nodes.count; node++)
            describe_amount(description, amounts[node]);
    }
    for (track_id track = 0; track < profile->tracks.count; track++) {
        TRY(profile_visit_track_sums(profile, track, describe_sum, description));
        TRY(profile_visit_samples(profile, track, describe_sample, description));
    }
    const struct span *spans;
    size_t count;
    TRY(profile_read_spans(profile, &spans, &count));
    for (size_t i = 0; i < count; i++)
        text_printf(description, "span %ld %ld %ld %u %u %u %u\n", spans[i].start_ns,
                    spans[i].duration_ns, spans[i].correlation, spans[i].track, spans[i].node,
                    spans[i].parent, spans[i].metric);
    return NULL;
}
