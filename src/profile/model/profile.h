// The one model. Recordings and other profilers' files all become a `struct profile`, and every
// report is computed from one.
//
// It has names (modules, functions, frames), one call tree, tracks, metrics, and up to three kinds
// of data: samples (samples.h), spans, and edges. An id is an index into the matching vector. Read
// the vectors directly; add to them only through the functions here.
#pragma once

#include "base/error.h"
#include "base/string_pool.h"
#include "profile/model/amounts.h"
#include "profile/model/expressions.h"
#include "profile/model/metrics.h"

typedef uint32_t module_id;   // 0: none
typedef uint32_t function_id; // 0: the root's
typedef uint32_t frame_id;    // 0: the root's
typedef uint32_t node_id;     // 0: the root, which stands for the empty stack
typedef uint32_t transfer_id; // 0: none
typedef uint32_t process_id;
typedef uint32_t track_id;
typedef uint32_t metric_id;
typedef uint32_t region_id; // 0: outside every region

enum { ROOT_NODE = 0, MAX_METRICS = 64, NO_RANK = -1, NO_THREAD = -1, UNKNOWN_COUNT = -1 };
#define NO_EVENT INT64_MIN
#define NO_SPAN UINT32_MAX

// The numbers of these enums are stored in profile.db: add to them, never renumber.

enum language {
    LANGUAGE_UNKNOWN = 0,
    LANGUAGE_NATIVE = 1,
    LANGUAGE_PYTHON = 2,
    LANGUAGE_JIT = 3,    // named by a runtime: JavaScript, Java, Racket
    LANGUAGE_DEVICE = 4, // a GPU or NPU kernel
    LANGUAGE_MARKER = 5, // no code: one of the bracketed names below
    LANGUAGE_CYTHON = 6, // these two are Python, compiled to native code
    LANGUAGE_NUMBA = 7,
    LANGUAGE_COUNT
};

#define MARKER_KERNEL "[kernel]"                 // leaf: in the kernel on behalf of its caller
#define MARKER_UNSAMPLED "[unsampled]"           // under the root: CPU time that no sample explains
#define MARKER_INCOMPLETE "[incomplete]"         // under the root: the outer callers are unknown
#define MARKER_COLLECTION "[garbage collection]" // under the line that set it off
#define MARKER_GENERATED "[generated code]"      // code in no file and without a name
// Of the peak of memory. Leaves, under the stack that first touched it:
#define MARKER_POOL "[library's own pool]"
#define MARKER_STATIC "[static arrays]"
// Under the root:
#define MARKER_KEPT "[freed but kept]"
#define MARKER_FILES "[mapped files]"
#define MARKER_SHARED "[shared memory]"
#define MARKER_COPIED "[copied after fork]"
#define MARKER_UNEXPLAINED "[unexplained]"

enum function_flag {
    FUNCTION_INTERPRETER = 1 << 0,   // the interpreter's own code: folded away without --all-frames
    FUNCTION_STARTUP = 1 << 1,       // what stands above main or a thread's routine (_start, clone)
    FUNCTION_UNNAMED = 1 << 2,       // stripped: the name is module+0xSTART
    FUNCTION_UNOPTIMIZED = 1 << 3,   // DWARF says that it was compiled without optimization
    FUNCTION_COMMUNICATION = 1 << 4, // a device task that the file calls a collective
};

// Whose code a function is.
enum owner { OWNER_UNKNOWN = 0, OWNER_USER = 1, OWNER_LIBRARY = 2, OWNER_COUNT };

enum thread_state {
    STATE_RUNNING = 0,
    STATE_RUNNABLE = 1, // waiting for a CPU
    STATE_LOCK = 2,
    STATE_GIL = 3,
    STATE_CONDITION = 4, // or a join
    STATE_FILE_IO = 5,
    STATE_NETWORK = 6, // or a pipe
    STATE_SLEEP = 7,
    STATE_CHILD = 8,
    STATE_OTHER_WAIT = 9,
    STATE_COUNT
};

enum track_kind { TRACK_THREAD = 0, TRACK_DEVICE = 1 };

// One build of one binary: the same path rebuilt during a run is two modules.
struct module {
    string_id path;
    string_id build_id; // in hexadecimal, or ""
    int64_t size_bytes; // 0 if unknown
    int64_t mtime_ns;   // since 1970; 0 if unknown
};

// Identified by name, signature, module, file, line and language.
struct function {
    string_id name;      // demangled and without parameters, or Python's qualified name
    string_id signature; // the whole name; if 0 when interned, it becomes `name`
    module_id module;    // 0 for Python
    string_id file;
    uint32_t line; // where it is defined; 0 if unknown
    uint8_t language;
    uint8_t flags; // enum function_flag; interning a function again adds its flags
    uint8_t owner; // enum owner
};

// A system call that reads or writes. Identified by all its fields.
struct transfer {
    string_id file; // a path, or such as "[pipe]"; 0 if unknown
    uint32_t bytes; // 0 if unknown
    bool is_write;
};

// A place in a function. Identified by all its fields.
struct frame {
    uint64_t address; // in the module's file (less its load bias), inside the instruction; or 0
    function_id function;
    string_id file;           // of `line`; if 0 when interned, it becomes the function's
    uint32_t line;            // the executing line; 0 if unknown
    uint16_t inline_depth;    // 0: a real frame; n: inlined into the frame of depth n - 1 above it
    bool caller_guessed;      // no unwind rule led from here to the caller
    expression_id expression; // in Python: the operation of `line` that runs
    transfer_id transfer;     // only in a leaf: the kernel, or the call that waits
};

// A stack: `frame` called from the stack `parent`. A parent's id is below its children's.
struct node {
    node_id parent;
    frame_id frame;
};

// One program image: a pid that execs is several. Here and below, times are nanoseconds since the
// profile's start, and 0 means unknown in every field that says nothing else.
struct process {
    int32_t pid;
    int32_t parent_pid;
    int32_t rank; // or NO_RANK
    string_id host;
    string_id name;    // short, as `ps` shows it
    string_id command; // the whole command line
    int64_t start_ns;
    int64_t end_ns;
};

struct track {
    process_id process;
    int64_t tid; // or the number of a device's queue; NO_THREAD for time of unknown threads
    string_id name;
    uint8_t kind;
    int64_t start_ns;
    int64_t end_ns;
    int64_t cpu_ns; // the kernel's own count, over the time that it was sampled
};

// A named region inside `parent`. Identified by parent and name.
struct region {
    region_id parent;
    string_id name;
    int64_t entries; // how often it was begun, or UNKNOWN_COUNT; interning again adds to it
};

// A timed task on a device, or a call in a trace.
struct span {
    int64_t start_ns;
    int64_t duration_ns;
    int64_t correlation; // equal in a device task and the host call that launched it; or 0
    track_id track;
    node_id node;    // its stack; the node's function is its name
    uint32_t parent; // the span around it, which was added before; or NO_SPAN
    metric_id metric;
};

// For formats that know callers and callees but no stacks. Both hold the file's own numbers.
struct edge {
    function_id caller;
    function_id callee;
    metric_id metric;
    int64_t calls; // or UNKNOWN_COUNT
    double cost;   // the callee's total under this caller, or NAN
};

// A profile with stacks may have these too, only for their `calls`. In one without, the `total` of
// function 0 is the whole run's, for a listing whose rows do not add up to it.
struct function_cost {
    function_id function;
    metric_id metric;
    int64_t calls; // or UNKNOWN_COUNT
    double self;   // or NAN
    double total;  // or NAN
};

// Something known about the whole run; facts.h lists the keys.
struct fact {
    string_id key;
    string_id text;
    double number; // NAN in a fact that is text
};

// See notes.h.
struct note {
    string_id kind; // the name of an enum note_kind
    string_id message;
};

// A file that the profile was made from, to tell when it is stale.
struct input {
    string_id name;
    int64_t length_bytes;
    uint64_t fingerprint;
};

// The text of one of the user's files, as it was when the program ran.
struct source_file {
    string_id path;
    string_id text;
};

// What a process's memory amounted to, in bytes. Stored: add to them, never renumber.
enum gauge {
    GAUGE_ANONYMOUS = 0, // these three add up to its resident memory
    GAUGE_FILE = 1,
    GAUGE_SHARED = 2,
    GAUGE_SWAPPED = 3,
    GAUGE_PROPORTIONAL = 4, // resident, with each shared page divided among those who map it
    GAUGE_COUNT
};

// One gauge at one instant. A process's readings stand in the order of their times.
struct gauge_reading {
    process_id process;
    uint8_t gauge;
    int64_t time_ns;
    int64_t value;
};

// Hot instructions, kept so that they can be shown where the binary is not.
struct machine_code {
    module_id module;
    uint16_t architecture; // as ELF's e_machine
    uint64_t address;      // as a frame's
    string_id bytes;       // in hexadecimal
};

// Where the instructions of machine_code come from, from this address to the next such.
struct instruction_line {
    module_id module;
    uint64_t address;
    string_id function; // its name; it may be an inlined one
    string_id file;
    uint32_t line;
    string_id callee; // of a call at this very address
};

struct profile {
    struct string_pool strings;
    VECTOR(struct module) modules;
    VECTOR(struct function) functions;
    VECTOR(struct operand) operands;
    VECTOR(struct expression) expressions;
    VECTOR(struct transfer) transfers;
    VECTOR(struct frame) frames;
    VECTOR(struct node) nodes;
    VECTOR(struct process) processes;
    VECTOR(struct track) tracks;
    VECTOR(struct metric) metrics;
    VECTOR(struct region) regions;
    VECTOR(struct edge) edges;
    VECTOR(struct function_cost) function_costs;
    VECTOR(struct fact) facts;
    VECTOR(struct note) notes;
    VECTOR(struct input) inputs;
    VECTOR(struct source_file) source_files;
    VECTOR(struct gauge_reading) gauge_readings;
    VECTOR(struct machine_code) machine_code;
    VECTOR(struct instruction_line) instruction_lines;
    metric_id default_metric;
    int64_t start_realtime_ns; // since 1970; 0 if unknown
    bool has_stacks;           // false: only edges and function_costs. True in a new profile.
    bool is_snapshot;
    struct profile_indexes *indexes;
    VECTOR(uint64_t) *known_roles; // see roles.h
    struct profile_data *data;     // sums, samples and spans: see samples.h
};

// A new profile holds only the entries of id 0: no process, track or metric.
struct profile *profile_create(void);
void profile_destroy(struct profile *profile);
// For another thread, since reports add names and stacks to the profile that they read. It borrows
// the text of the strings, and the measurements, to which neither may add any more.
struct profile *profile_snapshot(const struct profile *profile);
DEFINE_SCOPED_POINTER(struct profile, profile_destroy)
#define SCOPED_PROFILE SCOPED_POINTER(profile_destroy) struct profile

static inline string_id profile_intern(struct profile *profile, const char *string) {
    return string_pool_intern(&profile->strings, string);
}

static inline const char *profile_string(const struct profile *profile, string_id id) {
    return string_pool_get(&profile->strings, id);
}

static inline const struct frame *profile_node_frame(const struct profile *profile, node_id node) {
    return &profile->frames.items[profile->nodes.items[node].frame];
}

static inline struct function *profile_frame_function(const struct profile *profile,
                                                      frame_id frame) {
    return &profile->functions.items[profile->frames.items[frame].function];
}

static inline const struct function *profile_node_function(const struct profile *profile,
                                                           node_id node) {
    return &profile->functions.items[profile_node_frame(profile, node)->function];
}

// Each returns the id of the equal entry, adding it if there is none.
module_id profile_intern_module(struct profile *profile, struct module module);
function_id profile_intern_function(struct profile *profile, struct function function);
// It is added without operands.
expression_id profile_intern_expression(struct profile *profile, struct expression expression);
transfer_id profile_intern_transfer(struct profile *profile, struct transfer transfer);
frame_id profile_intern_frame(struct profile *profile, struct frame frame);
node_id profile_intern_node(struct profile *profile, node_id parent, frame_id frame);
// To save memory. It is made again if a node is added.
void profile_drop_node_index(struct profile *profile);
region_id profile_intern_region(struct profile *profile, struct region region);
// The frame of a MARKER_ name.
frame_id profile_intern_marker(struct profile *profile, const char *marker);
node_id profile_marker_under(struct profile *profile, node_id parent, const char *marker);

// Of several processes that ran one expression, the one with the most readings describes it.
void profile_offer_operands(struct profile *profile, expression_id id,
                            const struct operand *operands, size_t count, uint32_t reading_count);

// For a frame of `from` whose function is already that of `to`: copies its expression, with the
// operands, and its transfer.
void profile_copy_frame_details(struct profile *to, const struct profile *from,
                                struct frame *frame);

static inline const struct operand *profile_operands(const struct profile *profile,
                                                     const struct expression *expression) {
    return expression->operand_count ? &profile->operands.items[expression->first_operand] : NULL;
}

process_id profile_add_process(struct profile *profile, struct process process);
track_id profile_add_track(struct profile *profile, struct track track);
// There must be fewer than MAX_METRICS.
metric_id profile_add_metric(struct profile *profile, struct metric metric);
// Finds or adds the metric of a kind that has a name of its own.
metric_id profile_intern_metric(struct profile *profile, enum metric_kind kind,
                                bool sample_counts_known);
// The first of a kind.
bool profile_find_metric(const struct profile *profile, enum metric_kind kind, metric_id *metric);
bool profile_find_named_metric(const struct profile *profile, const char *name, metric_id *metric);

// Both add to an entry with the same functions and metric, if there is one.
void profile_add_edge(struct profile *profile, struct edge edge);
void profile_add_function_cost(struct profile *profile, struct function_cost cost);

// For a note from a stream or another profile. New ones come from notes.h.
void profile_copy_note(struct profile *profile, const char *kind, const char *message);
