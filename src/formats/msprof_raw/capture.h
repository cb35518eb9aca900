// What msprof's collector wrote for one process on an Atlas A2 (910B) in single-operator mode, with
// its records joined. Times are nanoseconds since 1970, and a string is an id in `strings`.
#pragma once

#include "base/error.h"
#include "base/string_pool.h"
#include "base/text.h"

#define NO_INDEX UINT32_MAX
#define NO_CONTEXT UINT32_MAX

enum { MAX_CANN_DEVICES = 1 << 12 };

enum cann_level {
    LEVEL_RUNTIME = 5000,
    LEVEL_HCCL = 5500,
    LEVEL_NODE = 10000,
    LEVEL_MODEL = 15000,
    LEVEL_ACL = 20000,
};

struct cann_call {
    int64_t start_ns, end_ns;
    uint32_t thread;
    string_id type, item;
    uint16_t level;
};

enum tensor_property { TENSOR_FORMATS, TENSOR_TYPES, TENSOR_SHAPES, TENSOR_PROPERTY_COUNT };

// What a node-level call launched: a kernel or a collective.
struct cann_operator {
    uint32_t call;
    string_id name, type, core;
    uint16_t block_count, mix_ratio;
    bool allows_hf32;
    string_id tensors[2][TENSOR_PROPERTY_COUNT]; // inputs, outputs; each a list with `;` between
    uint32_t collective;                         // or NO_INDEX
};

struct cann_collective {
    int64_t start_ns, end_ns; // both 0 if none of its steps ran
    uint64_t group_hash, element_count;
    uint32_t operation; // in `operators`
    uint32_t rank_count;
    string_id name, group, algorithm;
    uint16_t device;
    uint8_t data_type, relay_and_retry;
};

// One step of a collective. The numbers are those of msprof's enumerations.
struct cann_transfer {
    uint64_t notify, size_bytes;
    string_id name;
    uint32_t source_rank, target_rank, plane;
    uint32_t data_type, link_type, transport_type, rdma_type;
};

// A task as the host put it in a stream.
struct cann_launch {
    int64_t time_ns;
    string_id type, kernel;
    uint32_t call, hccl_call, operation, copy; // indexes, or NO_INDEX
    uint16_t device, stream, task;
    bool has_run, has_subtasks;
};

struct cann_copy {
    uint64_t size_bytes;
    uint16_t direction;
};

enum cann_role {
    CANN_NO_WORK, // it waits or signals
    CANN_FRAME,   // around sub-tasks, which have the time
    CANN_KERNEL,
    CANN_COPY,
    CANN_STEP, // of a collective
};

// A task or sub-task as the device ran it.
struct cann_task {
    int64_t start_ns, end_ns;
    uint32_t context;          // of a sub-task, or NO_CONTEXT
    uint32_t launch, transfer; // indexes, or NO_INDEX
    uint16_t device, stream, task;
    uint8_t hardware_type; // of the task or the sub-task, which are numbered apart
    uint8_t role;
};

enum capture_loss {
    LOSS_DAMAGED,
    LOSS_UNPAIRED,
    LOSS_UNLAUNCHED,
    LOSS_NOT_RUN,
    LOSS_OUTSIDE_A_CALL,
    LOSS_UNNAMED,
    LOSS_COUNT
};

struct capture {
    bool wants_tensors; // set before reading: only an export shows them
    struct string_pool strings;
    int32_t pid, rank;
    string_id host, host_uid;
    int64_t start_ns, end_ns;
    VECTOR(uint16_t) devices;
    VECTOR(struct cann_call) calls;
    VECTOR(struct cann_operator) operators;
    VECTOR(struct cann_collective) collectives;
    VECTOR(struct cann_transfer) transfers;
    VECTOR(struct cann_copy) copies;
    VECTOR(struct cann_launch) launches;
    VECTOR(struct cann_task) tasks; // in the order of their starts
    struct id_map transfer_of_step; // by HCCL-level call and context
    size_t losses[LOSS_COUNT];
};

void capture_deinit(struct capture *capture);
#define SCOPED_CAPTURE SCOPED(capture_deinit) struct capture

// A warning with the count of each kind of loss; NULL if there is none.
char *capture_describe_losses(const struct capture *capture, const char *folder);

static inline const char *capture_string(const struct capture *capture, string_id id) {
    return string_pool_get(&capture->strings, id);
}

static inline string_id cann_call_name(const struct cann_call *call) {
    return call->level == LEVEL_HCCL && call->item ? call->item : call->type;
}

// NULL if it has none.
const struct cann_launch *task_launch(const struct capture *capture, const struct cann_task *task);
const struct cann_operator *task_operator(const struct capture *capture,
                                          const struct cann_task *task);
// As the runtime, or else the hardware, names it: KERNEL_AICORE, EVENT_WAIT, SDMA.
const char *task_type_name(const struct capture *capture, const struct cann_task *task);
// Of its operator, or else of its kernel, or else of its type.
const char *task_name(const struct capture *capture, const struct cann_task *task);
// AI_CORE, AI_VECTOR_CORE, ...; its type where the capture's level leaves that out.
const char *task_core_name(const struct capture *capture, const struct cann_task *task);

// Of a collective's step. The collective lasts as long as these do.
static inline bool task_is_on_main_stream(const struct capture *capture,
                                          const struct cann_task *step) {
    uint32_t call = capture->launches.items[step->launch].hccl_call;
    return !string_equals(capture_string(capture, capture->calls.items[call].type), "slave");
}
