#include "analysis/ranks/rank_stacks.h"

#include "base/launcher.h"
#include "profile/model/facts.h"
#include "profile/model/roles.h"

#define NO_PROCESS UINT32_MAX

// Why a process might be the one that does its rank's work; the later reason is the better.
enum claim { CLAIM_NONE, CLAIM_OWN_CODE, CLAIM_COMMUNICATION, CLAIM_MPI_CALL };

struct job_process {
    process_id parent;
    uint32_t depth;
    enum claim claim;
    bool is_launcher;
};

// The nodes of one stack that tell where it is. Each is VIEW_ROOT if there is none.
struct landmarks {
    view_id own;   // the innermost frame of the user's
    view_id call;  // inside that: the outermost with one of MPI's names, else of its library
    view_id named; // the innermost that is not libc's or the kernel's
};

struct job_snapshot {
    const struct selection *selection;
    struct rank_stacks *stacks;
    VECTOR(struct sample) samples;
    struct job_process *processes;
    const struct idle_stack *idle_stacks;
    struct id_map leader_of_rank, group_of_key;
};

static void snapshot_deinit(struct job_snapshot *job) {
    vector_deinit(&job->samples);
    free(job->processes);
    id_map_deinit(&job->leader_of_rank);
    id_map_deinit(&job->group_of_key);
}

void rank_stacks_deinit(struct rank_stacks *stacks) {
    vector_for_each (group, &stacks->groups) {
        vector_deinit(&group->lines);
        vector_deinit(&group->tracks);
        vector_deinit(&group->ranks);
    }
    vector_deinit(&stacks->groups);
    vector_deinit(&stacks->ranks);
    vector_deinit(&stacks->unseen_ranks);
    vector_deinit(&stacks->repeated_ranks);
    vector_deinit(&stacks->launchers);
}

bool profile_has_ranked_job(const struct profile *profile) {
    vector_for_each (process, &profile->processes)
        if (process->rank != NO_RANK)
            return profile_fact_number(profile, FACT_RANK_COUNT) != 1;
    return false;
}

static void keep_sample(const struct sample *sample, void *job) {
    vector_push(&((struct job_snapshot *)job)->samples, *sample);
}

static role_set view_roles(const struct selection *selection, view_id node) {
    return node ? function_roles(selection->profile, view_function_id(selection, node)) : 0;
}

static struct landmarks landmarks_of(const struct selection *selection, view_id node) {
    struct landmarks marks = {0};
    for (; node && !marks.own; node = selection->nodes.items[node].parent) {
        role_set roles = view_roles(selection, node);
        const struct function *function = view_function(selection, node);
        role_set inner = view_roles(selection, marks.call) & (ROLE_COMMUNICATION | ROLE_MPI_CALL);
        // PyTorch's all_reduce says more than the Work::wait inside it.
        bool wraps_call =
            view_layer(selection, node) == LAYER_PYTHON_LIBRARY && inner == ROLE_COMMUNICATION;
        // An MPI that is linked statically is in the user's own file.
        if (roles & ROLE_MPI_CALL || (roles & ROLE_COMMUNICATION && !(inner & ROLE_MPI_CALL)) ||
            wraps_call)
            marks.call = node;
        else if (view_layer(selection, node) == LAYER_USER && !(roles & ROLE_COMMUNICATION))
            marks.own = node;
        if (!marks.named && !(roles & ROLE_SUPPORT) && function->language != LANGUAGE_MARKER)
            marks.named = node;
    }
    return marks;
}

static enum program_kind kind_of(const struct profile *profile, const struct process *process) {
    // A script has its own name, but its command begins with its shell's.
    const char *command = profile_string(profile, process->command);
    SCOPED_FREE char *program = string_copy_bytes(command, strcspn(command, " "));
    return program_kind_of(path_base_name(program))
               ?: program_kind_of(profile_string(profile, process->name));
}

static void find_launchers(struct job_snapshot *job) {
    const struct profile *profile = job->selection->profile;
    const struct process *all = profile->processes.items;
    size_t count = profile->processes.count;
    SCOPED(id_map_deinit) struct id_map by_pid = {0}, hosts = {0};
    for (process_id id = 0; id < count; id++) {
        id_map_set(&by_pid, key_of_pair(all[id].host, all[id].pid), id);
        if (all[id].rank != NO_RANK)
            id_map_set(&hosts, all[id].host, 0);
    }
    job->stacks->host_count = hosts.count;
    for (process_id id = 0; id < count; id++) {
        job->processes[id] = (struct job_process){
            NO_PROCESS, .is_launcher = kind_of(profile, &all[id]) == PROGRAM_LAUNCHER};
        id_map_get(&by_pid, key_of_pair(all[id].host, all[id].parent_pid),
                   &job->processes[id].parent);
    }
    for (process_id id = 0; id < count; id++) {
        struct job_process *process = &job->processes[id];
        for (process_id above = process->parent;
             all[id].rank != NO_RANK && above != NO_PROCESS && process->depth < count;
             above = job->processes[above].parent, process->depth++)
            job->processes[above].is_launcher |=
                all[above].rank != all[id].rank || kind_of(profile, &all[above]);
    }
}

static void weigh_claims(struct job_snapshot *job) {
    const struct selection *selection = job->selection;
    vector_for_each (sample, &job->samples) {
        struct landmarks marks = landmarks_of(selection, selection->view_of_node[sample->node]);
        enum claim claim = view_roles(selection, marks.call) & ROLE_MPI_CALL ? CLAIM_MPI_CALL
                           : marks.call                                      ? CLAIM_COMMUNICATION
                           : marks.own                                       ? CLAIM_OWN_CODE
                                                                             : CLAIM_NONE;
        struct job_process *process =
            &job->processes[selection->profile->tracks.items[sample->track].process];
        process->claim = MAX(process->claim, claim);
    }
}

// A rank's children, and the `tee` after it, have its number too.
static void choose_leaders(struct job_snapshot *job) {
    const struct profile *profile = job->selection->profile;
    struct rank_stacks *stacks = job->stacks;
    for (process_id id = 0, other; id < profile->processes.count; id++) {
        const struct job_process *process = &job->processes[id];
        int32_t rank = profile->processes.items[id].rank;
        if (process->is_launcher)
            vector_push(&stacks->launchers, id);
        if (process->is_launcher || rank == NO_RANK)
            continue;
        rank_list_add(&stacks->ranks, rank);
        if (id_map_get(&job->leader_of_rank, rank, &other)) {
            const struct job_process *rival = &job->processes[other];
            if (MIN(process->claim, rival->claim) == CLAIM_MPI_CALL)
                rank_list_add(&stacks->repeated_ranks, rank);
            if ((COMPARE(process->claim, rival->claim) ?: COMPARE(rival->depth, process->depth)) <=
                0)
                continue;
        }
        id_map_set(&job->leader_of_rank, rank, id);
    }
    rank_list_normalize(&stacks->ranks);
    rank_list_normalize(&stacks->repeated_ranks);
}

static void find_unseen_ranks(const struct profile *profile, struct rank_stacks *stacks) {
    double count = profile_fact_number(profile, FACT_RANK_COUNT);
    int32_t next = 0;
    vector_for_each (range, &stacks->ranks) {
        if (range->first > next)
            vector_push(&stacks->unseen_ranks, (struct rank_range){next, range->first - 1});
        next = range->last + 1;
    }
    if (count > next && count < INT32_MAX)
        vector_push(&stacks->unseen_ranks, (struct rank_range){next, (int32_t)count - 1});
}

// The ways in which a library waits when nothing is amiss.
static bool is_routine_wait(enum thread_state state) {
    return state == STATE_CONDITION || state == STATE_NETWORK || state == STATE_SLEEP;
}

static bool is_helper(const struct job_snapshot *job, const struct sample *sample,
                      struct landmarks marks) {
    struct idle_stack stack = job->idle_stacks[sample->node];
    if (view_roles(job->selection, marks.call) & ROLE_MPI_CALL || stack.has_own_code)
        return false;
    return is_routine_wait(sample->state) || stack.spin || stack.is_in_queue ||
           (stack.is_communicating && sample->state == STATE_RUNNING);
}

// Keeps of the group's lines what this stack has too. The first stack gives them all.
static void share_lines(const struct selection *selection, struct stack_group *group,
                        view_id node) {
    SCOPED_VECTOR(view_id) path = {0};
    for (; node; node = selection->nodes.items[node].parent)
        vector_push(&path, node);
    size_t depth = 0;
    for (bool is_same = true; is_same && depth < path.count; depth++) {
        struct stack_line line = stack_line_of(selection, path.items[path.count - 1 - depth]);
        if (!group->tracks.count)
            vector_push(&group->lines, line);
        if (depth == group->lines.count || group->lines.items[depth].function != line.function)
            break;
        is_same = group->lines.items[depth].line == line.line;
        if (!is_same)
            group->lines.items[depth].line = 0;
    }
    group->lines.count = depth;
}

static void add_thread(struct job_snapshot *job, struct sample sample) {
    const struct selection *selection = job->selection;
    const struct profile *profile = selection->profile;
    const struct track *track = &profile->tracks.items[sample.track];
    const struct process *process = &profile->processes.items[track->process];
    if (job->processes[track->process].is_launcher)
        return;
    if (sample.state == STATE_RUNNABLE)
        sample.state = STATE_RUNNING;
    view_id node = selection->view_of_node[sample.node];
    struct landmarks marks = landmarks_of(selection, node);
    if (track->tid != process->pid && is_helper(job, &sample, marks)) {
        job->stacks->helper_count++;
        return;
    }
    process_id leader = NO_PROCESS;
    id_map_get(&job->leader_of_rank, process->rank, &leader);
    view_id place = marks.call ?: marks.own ?: marks.named ?: node;
    struct stack_group fresh = {
        .is_leading = leader == track->process && track->tid == process->pid,
        .sample = sample,
        .function = view_function_id(selection, place),
        .is_communicating = marks.call != VIEW_ROOT,
        .hides_state =
            marks.call && (sample.state == STATE_RUNNING || is_routine_wait(sample.state)),
        .own_line = stack_line_of(selection, marks.own)};
    // That frame's line is left out of the key: there the thread is on the move.
    view_id moving = fresh.hides_state || sample.state == STATE_RUNNING ? place : VIEW_ROOT;
    uint64_t key = hash_combine(fresh.is_leading, fresh.hides_state ? STATE_COUNT : sample.state);
    for (view_id at = moving ?: node; at; at = selection->nodes.items[at].parent)
        key = hash_combine(key, key_of_pair(view_function_id(selection, at),
                                            at == moving ? 0 : view_frame(selection, at)->line));
    uint32_t index = job->stacks->groups.count;
    if (!id_map_get(&job->group_of_key, key, &index)) {
        id_map_set(&job->group_of_key, key, index);
        vector_push(&job->stacks->groups, fresh);
        job->stacks->leading_count += fresh.is_leading;
    }
    struct stack_group *group = &job->stacks->groups.items[index];
    share_lines(selection, group, fresh.hides_state ? marks.call : node);
    if (group->own_line.line != fresh.own_line.line)
        group->own_line.line = 0;
    vector_push(&group->tracks, sample.track);
    if (process->rank != NO_RANK)
        rank_list_add(&group->ranks, process->rank);
}

// Of two groups of one size, that outside MPI is more likely what the other waits for.
static int compare_groups(const void *left, const void *right) {
    const struct stack_group *a = left, *b = right;
    return COMPARE(b->is_leading, a->is_leading)
               ?: COMPARE(a->tracks.count, b->tracks.count)
               ?: COMPARE(a->hides_state, b->hides_state)
               ?: COMPARE(a->ranks.count ? a->ranks.items->first : INT32_MAX,
                          b->ranks.count ? b->ranks.items->first : INT32_MAX)
               ?: COMPARE(a->sample.track, b->sample.track);
}

struct error *rank_stacks_find(struct selection *selection, struct rank_stacks *stacks) {
    const struct profile *profile = selection->profile;
    SCOPED(snapshot_deinit)
    struct job_snapshot job = {.selection = selection,
                               .stacks = stacks,
                               .processes = NEW_ARRAY(struct job_process, profile->processes.count),
                               .idle_stacks = selection_idle_stacks(selection)};
    TRY(selection_visit_all_samples(selection, keep_sample, &job));
    find_launchers(&job);
    weigh_claims(&job);
    choose_leaders(&job);
    find_unseen_ranks(profile, stacks);
    vector_for_each (sample, &job.samples)
        add_thread(&job, *sample);
    vector_for_each (group, &stacks->groups)
        rank_list_normalize(&group->ranks);
    vector_sort(&stacks->groups, compare_groups);
    return NULL;
}
