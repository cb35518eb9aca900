// Accounts for the resident memory at the peak: first the touched part of each block in use, then
// rows in brackets for the rest, so that the total is what the kernel counted.
#include "ingest/memory/parts.h"

#include <math.h>

enum {
    MEASURED_FROM_BYTES = 128 * 1024,
    // glibc gives a larger block its own mapping, which it returns when the block is freed.
    LARGEST_HEAP_BLOCK_BYTES = 32 << 20,
};

// A block in use. It is known to have between `bytes` and `most_bytes` resident.
struct holding {
    const struct held_block *block;
    double bytes, most_bytes;
};

struct peak_account {
    struct process_memory *process;
    struct memory_point point;
    VECTOR(struct holding) holdings;
    double rest; // of its anonymous memory; below 0 if others have a share in its blocks
};

// With the allocator's rounding and header, as pymalloc and glibc have them.
static double footprint(const struct held_block *block) {
    uint64_t size = MIN(block->sample.request_bytes, UINT64_C(1) << 62);
    uint64_t taken = block->allocator == ALLOCATOR_PYTHON   ? align_up(size, 16)
                     : block->allocator == ALLOCATOR_MALLOC ? MAX(align_up(size + 8, 16), 32)
                                                            : size;
    return (double)block->sample.weight * (double)taken / (double)size;
}

// Pages are looked at only in snapshots. At any other time the block lies between two readings.
static struct holding bound_holding(const struct held_block *block, int64_t time_ns, bool is_fresh,
                                    int64_t earlier_snapshot_ns) {
    double whole = footprint(block), scale = whole / (double)block->sample.request_bytes;
    if (block->sample.request_bytes < MEASURED_FROM_BYTES)
        return (struct holding){block, whole, whole};
    const struct touch *before = NULL, *after = NULL;
    vector_for_each (touch, &block->touches) {
        before = touch->time_ns <= time_ns ? touch : before;
        after = touch->time_ns > time_ns && !after ? touch : after;
    }
    double least = before ? scale * before->bytes : 0;
    bool was_filling = !before || (before->bytes > 0 && before->time_ns > earlier_snapshot_ns &&
                                   (before > block->touches.items ||
                                    before->bytes > 0.01 * (double)block->sample.request_bytes));
    double most = before && is_fresh ? least
                  : after            ? scale * after->bytes
                  : was_filling      ? whole
                                     : least;
    return (struct holding){block, least, fmax(least, most)};
}

static int64_t last_snapshot_but_one_ns(const struct process_memory *process, int64_t time_ns) {
    int64_t times_ns[2] = {0};
    vector_for_each (point, &process->points) {
        if (point->is_snapshot && point->time_ns <= time_ns) {
            times_ns[0] = times_ns[1];
            times_ns[1] = point->time_ns;
        }
    }
    return times_ns[0];
}

static bool is_measured(const struct held_block *block) {
    return block->sample.request_bytes >= MEASURED_FROM_BYTES &&
           (uint64_t)block->sample.weight == block->sample.request_bytes;
}

static void gather_holdings(struct peak_account *account, int64_t time_ns) {
    bool is_fresh = account->point.is_snapshot && account->point.time_ns == time_ns;
    int64_t earlier_snapshot_ns = last_snapshot_but_one_ns(account->process, time_ns);
    double least = 0, most = 0, measured = 0, anonymous = account->point.resident.anonymous;
    vector_for_each (block, &account->process->blocks) {
        if (block->sample.time_ns > time_ns || block->freed_ns <= time_ns)
            continue;
        vector_push(&account->holdings,
                    bound_holding(block, time_ns, is_fresh, earlier_snapshot_ns));
        least += vector_last(&account->holdings)->bytes;
        measured += is_measured(block) ? vector_last(&account->holdings)->bytes : 0;
        most += vector_last(&account->holdings)->most_bytes;
    }
    double fill = most > least ? fmin(fmax((anonymous - least) / (most - least), 0), 1) : 0;
    // If the blocks come to more than is resident, the error is first of all in the sampled ones.
    double measured_scale = measured > anonymous ? anonymous / measured : 1;
    double sampled_scale =
        least > fmax(anonymous, measured) ? fmax(anonymous - measured, 0) / (least - measured) : 1;
    account->rest = account->process->forked_from ? account->point.share.anonymous : anonymous;
    vector_for_each (holding, &account->holdings) {
        double scale = is_measured(holding->block) ? measured_scale : sampled_scale;
        holding->bytes = scale * (holding->bytes + fill * (holding->most_bytes - holding->bytes));
        account->rest -= holding->bytes;
    }
}

struct heap_change {
    int64_t time_ns;
    double bytes;
};

static int compare_changes(const void *left, const void *right) {
    const struct heap_change *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns);
}

// By how much the heap's blocks had fallen from their own peak: the most that it can have kept.
static double heap_fall_bytes(const struct process_memory *process, int64_t time_ns) {
    SCOPED_VECTOR(struct heap_change) changes = {0};
    vector_for_each (block, &process->blocks) {
        if (block->allocator > ALLOCATOR_PYTHON ||
            block->sample.request_bytes > LARGEST_HEAP_BLOCK_BYTES)
            continue;
        vector_push(&changes, (struct heap_change){block->sample.time_ns, footprint(block)});
        vector_push(&changes, (struct heap_change){block->freed_ns, -footprint(block)});
    }
    vector_sort(&changes, compare_changes);
    double bytes = 0, most = 0;
    for (size_t i = 0; i < changes.count && changes.items[i].time_ns <= time_ns; i++)
        most = fmax(most, bytes += changes.items[i].bytes);
    return most - bytes;
}

static frame_id innermost_own_frame(const struct profile *profile, node_id node) {
    while (node != ROOT_NODE && profile_node_function(profile, node)->owner != OWNER_USER)
        node = profile->nodes.items[node].parent;
    return profile->nodes.items[node].frame;
}

// Takes out of the growth under each of the user's operations what its own blocks explain, the
// latest first.
static void discount_growth(const struct profile *profile, const struct peak_account *account) {
    SCOPED_FREE double *explained = NEW_ARRAY(double, profile->frames.count);
    vector_for_each (holding, &account->holdings)
        if (!is_pool(profile, &holding->block->sample, holding->block->allocator))
            explained[innermost_own_frame(profile, holding->block->sample.node)] += holding->bytes;
    for (size_t i = account->process->growth.count; i-- > 0;) {
        struct sample *growth = &account->process->growth.items[i];
        if (growth->time_ns > account->point.time_ns)
            continue;
        double *left = &explained[innermost_own_frame(profile, growth->node)];
        int64_t taken = (int64_t)fmin(*left, (double)growth->weight);
        growth->weight -= taken;
        *left -= (double)taken;
    }
}

struct pool_rise {
    int64_t time_ns;
    double bytes;
    const struct held_block *pool;
};
typedef VECTOR(struct pool_rise) pool_rises;

static int compare_pool_rises(const void *left, const void *right) {
    const struct pool_rise *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns);
}

// Going back from the peak, so that what the pool gave back meanwhile is left out.
static void list_pool_rises(const struct holding *holding, int64_t peak_ns, pool_rises *rises) {
    const struct held_block *pool = holding->block;
    double level = holding->bytes;
    int64_t time_ns = peak_ns;
    for (size_t i = pool->touches.count; i-- > 0;) {
        struct touch touch = pool->touches.items[i];
        if (touch.time_ns > peak_ns)
            continue;
        if (touch.bytes < level)
            vector_push(rises, (struct pool_rise){time_ns, level - touch.bytes, pool});
        level = fmin(level, touch.bytes);
        time_ns = touch.time_ns;
    }
    vector_push(rises, (struct pool_rise){time_ns, level, pool});
}

// Each rise of a pool goes to the stacks under which the process grew just before.
static void add_pools(struct profile *profile, const struct peak_account *account,
                      pool_rises *rises) {
    enum { TICK_SLACK_NS = 4 * NS_PER_MS };
    discount_growth(profile, account);
    vector_sort(rises, compare_pool_rises);
    SCOPED_VECTOR(struct sample) unclaimed = {0};
    size_t next = 0;
    vector_for_each (rise, rises) {
        for (; next < account->process->growth.count &&
               account->process->growth.items[next].time_ns <= rise->time_ns + TICK_SLACK_NS;
             next++)
            vector_push(&unclaimed, account->process->growth.items[next]);
        const char *marker =
            rise->pool->allocator == ALLOCATOR_STATIC ? MARKER_STATIC : MARKER_POOL;
        while (rise->bytes >= 1 && unclaimed.count &&
               vector_last(&unclaimed)->time_ns >= rise->pool->sample.time_ns) {
            struct sample sample = *vector_last(&unclaimed);
            double taken = fmin(rise->bytes, (double)sample.weight);
            sample.node = profile_marker_under(profile, sample.node, marker);
            add_bytes(profile, sample, METRIC_PEAK, taken);
            rise->bytes -= taken;
            vector_last(&unclaimed)->weight -= (int64_t)ceil(taken);
            unclaimed.count -= vector_last(&unclaimed)->weight <= 0;
        }
        // A long fault or system call is sampled only at its end.
        if (rise < vector_last(rises) && rise[1].pool->allocator == rise->pool->allocator &&
            rise->bytes < rise[1].bytes)
            rise[1].bytes += rise->bytes;
        else
            add_bytes(profile, remainder_of(profile, account->process, marker, rise->time_ns),
                      METRIC_PEAK, rise->bytes);
    }
}

static double add_holdings(struct profile *profile, const struct peak_account *account,
                           int64_t time_ns) {
    SCOPED_LIST(pool_rises) rises = {0};
    double total = 0;
    vector_for_each (holding, &account->holdings) {
        const struct held_block *block = holding->block;
        total += holding->bytes;
        if (is_pool(profile, &block->sample, block->allocator)) {
            list_pool_rises(holding, time_ns, &rises);
            continue;
        }
        add_bytes(profile, block->sample, METRIC_PEAK, holding->bytes);
        if (block->touches.count && holding->bytes < 0.9 * (double)block->sample.weight)
            add_bytes(profile, block->sample, METRIC_UNTOUCHED,
                      (double)block->sample.weight - holding->bytes);
    }
    if (rises.count)
        add_pools(profile, account, &rises);
    return total;
}

static double add_row(struct profile *profile, const struct peak_account *account,
                      const char *marker, int64_t time_ns, double bytes) {
    if (bytes > 0)
        add_bytes(profile, remainder_of(profile, account->process, marker, time_ns), METRIC_PEAK,
                  bytes);
    return fmax(bytes, 0);
}

static double add_rest(struct profile *profile, const struct peak_account *account,
                       struct peak_moment peak) {
    double kept = fmin(account->rest, heap_fall_bytes(account->process, peak.time_ns));
    kept = kept > 0.02 * resident_sum(account->point.resident) ? kept : 0;
    bool is_copy = account->process->forked_from && !peak.sole_process;
    return add_row(profile, account, MARKER_KEPT, peak.time_ns, kept) +
           add_row(profile, account, is_copy ? MARKER_COPIED : MARKER_UNEXPLAINED, peak.time_ns,
                   account->rest - kept) +
           add_row(profile, account, MARKER_FILES, peak.time_ns, account->point.share.file) +
           add_row(profile, account, MARKER_SHARED, peak.time_ns, account->point.share.shared);
}

// A process that was killed went on growing after its last reading.
static void take_whole_peak(struct peak_account *account, double peak_bytes) {
    struct memory_point *point = &account->point;
    double missing = peak_bytes - resident_sum(point->resident);
    double last_bytes = resident_sum(vector_last(&account->process->points)->resident);
    if (!account->process->stream->header.end_ns &&
        last_bytes >= 0.9 * resident_sum(point->resident) && missing > 0.01 * peak_bytes) {
        point->resident.anonymous += missing;
        point->is_snapshot = false;
    }
    point->share = point->resident;
}

double peak_add_samples(struct ingest *ingest, struct peak_moment peak) {
    struct profile *profile = ingest->profile;
    SCOPED_VECTOR(struct peak_account) accounts = {0};
    // A parent answers for all of its pages, so its children do not for their shares of them.
    double counted_twice = 0, childrens_rest = 0;
    vector_for_each (process, &ingest->memory->processes) {
        const struct memory_point *point = curve_point_at(process, peak.time_ns);
        if (!point ||
            (peak.sole_process ? process != peak.sole_process : process->end_ns < peak.time_ns))
            continue;
        struct peak_account account = {process, *point};
        if (peak.sole_process)
            take_whole_peak(&account, peak.bytes);
        gather_holdings(&account, peak.time_ns);
        counted_twice += process->forked_from
                             ? fmax(-account.rest, 0)
                             : account.point.resident.anonymous - account.point.share.anonymous;
        childrens_rest += process->forked_from ? fmax(account.rest, 0) : 0;
        vector_push(&accounts, account);
    }
    double total = 0;
    vector_for_each (account, &accounts) {
        if (account->process->forked_from)
            account->rest =
                fmax(account->rest, 0) * fmax(1 - counted_twice / fmax(childrens_rest, 1), 0);
        total += add_holdings(profile, account, peak.time_ns) + add_rest(profile, account, peak);
        vector_deinit(&account->holdings);
    }
    if (accounts.count)
        total +=
            add_row(profile, accounts.items, MARKER_UNEXPLAINED, peak.time_ns, peak.bytes - total);
    return total;
}
