// The raw stream, as docs/internals/streams.md describes it. Plain data, used in the signal
// handler: no lock, no allocation, no exit.
//
// A stream is a header and then entries, each a multiple of 8 bytes. Every number here is stored in
// results, which all later versions must read: add, never renumber or reorder.
#pragma once

#include "base/safe/stack.h"

#define STREAM_MAGIC "AUGERRAW"
#define STREAM_SUFFIX ".stream"
#define RAW_FOLDER_NAME "raw"
#define DATABASE_FILE_NAME "profile.db" // beside that folder
// So that `git add -A` leaves a result alone, but not the program's files if they are beside it.
#define GIT_IGNORE_NAME ".gitignore"
#define GIT_IGNORE_TEXT "/.gitignore\n/.ranks-*\n/" RAW_FOLDER_NAME "/\n/" DATABASE_FILE_NAME "*\n"
// `record`'s own stream, which holds only properties.
#define RUN_STREAM_NAME "run" STREAM_SUFFIX
// Standing in for gperftools: FILE.auger is the result, and FILE ends with a line of this mark and
// the run's start_realtime_ns.
#define FULL_RESULT_SUFFIX ".auger"
#define FULL_RESULT_MARK "auger_run="

enum { STREAM_VERSION = 2, STREAM_ALIGNMENT = 8, STREAM_ENTRY_MARK = 0xa6e7 };

enum stream_flag {
    STREAM_USED_PERF = 1 << 0,
    STREAM_PERF_REFUSED = 1 << 1,       // for at least one thread
    STREAM_HAS_GENERATED_CODE = 1 << 2, // so a JIT's map files are worth looking for
    STREAM_WAS_PAUSED = 1 << 3,         // some CPU time was left out on purpose
    STREAM_USED_PTRACE = 1 << 4,        // written from outside the process
    STREAM_HOLDS_NAMES = 1 << 5,        // only symbols, for the stream with the same pid and start
    STREAM_IS_UNLOCKED = 1 << 7,        // its file system gave the writer no flock
    // Without STREAM_USED_PTRACE it has nothing else, and its regions are those of the agent's.
    STREAM_HAS_WAITS = 1 << 8,
    STREAM_HAS_CALLERS = 1 << 9, // only SAMPLED_STACK_ALONE, for the agent's stream of that image
    STREAM_COUNTER_REFUSED = 1 << 12, // for at least one thread
    STREAM_COUNTER_SCALED = 1 << 13,  // an event ran for only part of the time
};

// Times are CLOCK_MONOTONIC unless they say otherwise. The writer keeps updating it in place.
struct stream_header {
    char magic[8];
    uint32_t version;
    uint32_t header_bytes;
    uint64_t used_bytes;
    int32_t pid;
    int32_t parent_pid;
    int64_t start_ns;
    int64_t start_realtime_ns;
    int64_t end_ns;  // 0 unless the process ended in an orderly way
    int64_t tick_ns; // the kernel's
    uint32_t flags;
    int32_t stop_errno; // why the stream could not grow, or 0
    uint64_t thread_count;
    int64_t unlisted_cpu_ns; // of threads that ended without an entry
    uint64_t image_id;       // with the pid, it pairs the watcher's stream with the agent's
    uint32_t page_bytes;     // this and the next are 0 in version 1
    uint32_t architecture;   // as ELF's e_machine
    uint64_t packed_bytes;   // the file's size if it has been packed (see packing.h), else 0
    uint64_t reserved;
};

// From the auxiliary vector's AT_RANDOM and AT_ENTRY, which an exec changes.
static inline uint64_t stream_image_id(uint64_t random_bytes_address, uint64_t entry_address) {
    return random_bytes_address ^ entry_address << 16;
}

enum stream_entry_kind {
    ENTRY_UNFINISHED = 0,
    ENTRY_PROPERTY = 1, // a key and a value, each ending in NUL
    ENTRY_MODULE = 2,
    ENTRY_CODE = 3,
    ENTRY_THREAD = 4,
    ENTRY_SAMPLES = 5,
    ENTRY_SYMBOL = 6,
    ENTRY_REGION = 7,
    ENTRY_LABEL_FAULTS = 8, // a 64-bit count for each enum label_fault, updated in place
    ENTRY_CONTROL = 9,      // see control.h
    ENTRY_ATTACHMENT = 10,
    ENTRY_READING = 11,
};

// `kind` is written last, so an entry that was cut short by a kill is passed over.
struct stream_entry_header {
    uint32_t size_bytes; // this header included
    uint16_t mark;
    uint16_t kind;
};

enum stream_module_flag {
    MODULE_IS_AGENT = 1 << 0,
    MODULE_IS_PYTHON = 1 << 1,
    MODULE_WAS_DELETED = 1 << 2, // before it was first seen, so size and mtime are unknown
    MODULE_IS_UNKNOWN_PYTHON = 1 << 3,
};

// Followed by the build id, the ELF image (the vDSO's only), and the path with its NUL.
struct stream_module {
    uint32_t id;
    uint32_t flags;
    uint64_t load_bias;
    int64_t size_bytes;
    int64_t mtime_ns;
    uint32_t build_id_bytes;
    uint32_t image_bytes;
    uint32_t python_version; // as PY_VERSION_HEX
    uint32_t reserved;
};

// A Python code object. Followed by its name and its file, in characters of the widths given.
struct stream_code {
    uint32_t id;
    uint32_t first_line;
    uint32_t name_bytes;
    uint32_t file_bytes;
    uint16_t name_character_bytes;
    uint16_t file_character_bytes;
};

// A name for code whose file may be gone or never existed. Followed by the name with its NUL.
struct stream_symbol {
    uint64_t start; // as a frame's place
    uint64_t size_bytes;
    uint32_t module;
    uint32_t reserved;
    int64_t valid_from_ns; // for generated code, whose addresses are reused; 0 if unknown
};

// Followed by its name with its NUL. Its parent stands before it. Several entries may have one
// parent and name: their counts add up.
struct stream_region {
    uint32_t id;
    uint32_t parent;      // or 0
    uint64_t entry_count; // updated in place
};

// Bytes that outlive the program. Beside each kind: its key; its name; its contents.
enum attachment_kind {
    ATTACHMENT_CELL = 0,       // its number; its file, as code objects give it; its text
    ATTACHMENT_JIT_OBJECT = 1, // its code's address; its compiler; ELF with load addresses
    ATTACHMENT_FILE_NAME = 3,  // an ATTRIBUTE_FILE; the path; none
    ATTACHMENT_BYTECODE = 4,   // the code object's id; none; its instructions and tables
    ATTACHMENT_OPERANDS = 5,   // the code object's id; none; what one instruction worked on
};

// Followed by its name with its NUL, and its contents.
struct stream_attachment {
    uint32_t kind;
    uint32_t contents_bytes;
    uint64_t key;
    int64_t time_ns; // or 0
};

// What was so at one instant, without a stack. Beside each kind: its values.
enum reading_kind {
    // In the run's stream: a pid; its anonymous, file and shared resident bytes; its swapped bytes;
    // its highest resident bytes so far.
    READING_MEMORY = 0,
    READING_FREED = 1,   // an ATTRIBUTE_BLOCK that has had a READING_HELD
    READING_TOUCHED = 2, // the same; how many of its bytes are resident
    // In the run's stream: a pid; its resident bytes; its proportional set size; of that, files and
    // shared memory.
    READING_SHARES = 3,
    // A sampled block that is in use: its ATTRIBUTE_BLOCK; the ATTRIBUTE_LINK of a sample with its
    // stack; its bytes; those that it stands for; when it was allocated; its enum allocator; its
    // event, or INT64_MIN.
    READING_HELD = 4,
    // Resident bytes, anonymous and other, at a new peak. All blocks in use have had a
    // READING_HELD.
    READING_SNAPSHOT = 5,
    READING_WORK_ENDED = 6, // none: from here on the interpreter frees everything
};

enum allocator {
    ALLOCATOR_MALLOC = 0, // or new
    ALLOCATOR_PYTHON = 1,
    ALLOCATOR_MMAP = 2,
    ALLOCATOR_STATIC = 3,  // the program's own zeroed variables, with no stack
    ALLOCATOR_REFUSED = 4, // the request failed
};

// Processes that use less together have no READING_SHARES.
enum { SHARES_FROM_BYTES = 32 << 20 };

enum { MAX_READING_VALUES = 8 };

// Only the first `value_count` values are stored, and the others read as 0.
struct stream_reading {
    uint32_t kind;
    uint32_t value_count;
    int64_t time_ns;
    uint64_t values[MAX_READING_VALUES];
};

enum label_fault {
    FAULT_STRAY_REGION_END = 0,
    FAULT_UNENDED_REGION = 1,
    FAULT_STRAY_EVENT_END = 2,
    FAULT_UNENDED_EVENT = 3,
    FAULT_UNRECORDED_REGION = 4,
    LABEL_FAULT_COUNT
};

enum label_flag {
    LABEL_IN_EVENT = 1 << 0,         // else the thread's `event` means nothing
    LABEL_IN_CHOSEN_REGION = 1 << 1, // one that `record --region` names, or inside one
};

// Updated in place while the thread lives.
struct stream_thread {
    uint32_t id;
    int32_t tid;
    int64_t start_ns;
    int64_t end_ns;      // the last time that it was known to be alive
    int64_t cpu_ns;      // by its exact clock, while sampling was on
    int64_t perf_cpu_ns; // the part of that during which a perf event sampled its user time
    int64_t handler_ns;
    uint64_t pthread;
    uint64_t stack_start;
    uint64_t stack_end;
    int64_t event;
    uint32_t region;
    uint16_t has_ended;
    uint16_t label_flags;
    char name[16];
    int32_t creator_tid; // 0 if unknown. From here on, not in version 1.
    uint32_t signal_count;
};

// A block of one thread's samples, which follow it. `used_bytes` grows after each is written.
struct stream_block {
    uint32_t thread;
    uint32_t used_bytes;
};

// A sample is these varints: flags; microseconds since the sample before (in a block's first, since
// the stream's start); its weight, if flagged; state, region, event, wait object and holder, if
// flagged; a bit for each attribute and then those attributes, if flagged; how many frames it keeps
// of the stack before, counted from the root; how many it adds; and for each of those, owner << 2 |
// kind, then its place. Weight and labels that are not flagged are as in the sample before; each
// block starts from an empty stack and zeros.
enum stream_sample_flag {
    SAMPLE_IN_KERNEL = 1 << 0,
    SAMPLE_INCOMPLETE = 1 << 1,
    SAMPLE_COLLECTING = 1 << 2,
    SAMPLE_HOLDS_GIL = 1 << 3,
    SAMPLE_WITHOUT_PERF = 1 << 4, // outside the thread's perf_cpu_ns
    SAMPLE_HAS_WEIGHT = 1 << 5,
    SAMPLE_HAS_LABELS = 1 << 6,
    SAMPLE_IN_EVENT = 1 << 7, // else `event` means nothing
    // It waited for a CPU, and has no frames: those of the nearest sample of CPU time stand in.
    SAMPLE_BORROWS_STACK = 1 << 8,
    SAMPLE_HAS_ATTRIBUTES = 1 << 9,
};

// What a sample's weight measures. It stands in the flags.
enum sample_metric {
    SAMPLED_TIME = 0, // nanoseconds
    // From 1: a count of the event that the run's PROPERTY_COUNTER of that number defines.
    SAMPLED_LAST_COUNTER = 7,
    SAMPLED_ALLOCATION = 9,   // bytes that a sampled block stands for
    SAMPLED_STACK_ALONE = 11, // nanoseconds for which a thread stood there; adds to no metric
};

enum { SAMPLE_METRIC_SHIFT = 12, SAMPLE_METRIC_MASK = 63 };

// What few samples have. One that is 0 is not stored.
enum sample_attribute {
    ATTRIBUTE_BYTES = 0, // of an allocation, or that a system call moved, or waits to move
    ATTRIBUTE_BLOCK = 1, // numbers an allocation in its process
    ATTRIBUTE_ALLOCATOR = 3,
    ATTRIBUTE_FILE = 4, // of a system call: the key of an ATTACHMENT_FILE_NAME
    ATTRIBUTE_LINK = 5, // by which a reading of a block refers to this stack
    ATTRIBUTE_COUNT
};

// Numbered as the profile's enum thread_state.
enum wait_state {
    WAIT_NONE = 0,
    WAIT_FOR_CPU = 1,
    WAIT_LOCK = 2,
    WAIT_GIL = 3,
    WAIT_CONDITION = 4,
    WAIT_FILE = 5,
    WAIT_NETWORK = 6,
    WAIT_SLEEP = 7,
    WAIT_CHILD = 8,
    WAIT_OTHER = 9,
};

// A kind from FRAME_KIND_ESCAPE up is stored as that, and a varint of the excess before the place.
enum { FRAME_KIND_BITS = 2, FRAME_KIND_ESCAPE = 3 };

struct sample_labels {
    uint32_t state; // enum wait_state
    uint32_t region;
    int64_t event;
    uint64_t wait_object; // the address of a futex
    uint32_t holder;      // the tid that holds it, if it is a pthread mutex
};

// A sample as the writer takes it and the reader gives it.
struct stream_sample {
    uint32_t flags;
    int64_t time_ns; // since the stream's start
    int64_t weight;  // above 0, in the unit of its metric
    struct sample_labels labels;
    uint64_t attributes[ATTRIBUTE_COUNT];
    const struct stack_frame *frames; // from the root
    size_t frame_count;
};

static inline enum sample_metric sample_metric_of(const struct stream_sample *sample) {
    return sample->flags >> SAMPLE_METRIC_SHIFT & SAMPLE_METRIC_MASK;
}
