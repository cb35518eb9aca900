// From addresses in one binary to functions, inlined frames and lines.
//
// Gather all of a module's addresses first and resolve them in one call, or give the calls one
// cache: then the module is indexed once. Separate calls may run on separate threads.
#pragma once

#include "base/arena.h"
#include "base/vector.h"

// Which build of a binary ran. A file that does not match is never used for names.
struct binary_identity {
    const char *path;
    const char *build_id; // in hexadecimal, or ""
    int64_t size_bytes;   // these two decide where there is no build id; 0 if unknown
    int64_t mtime_ns;
};

enum { MAX_TAIL_CALLS = 4 };

// Two neighbouring frames of a stack. An address is 0 if that frame is in another module.
struct native_call {
    uint64_t caller, callee;
    const char *import; // the name by which a caller in another module called
    // An address in each function that ran between the two, and left the stack by a tail call.
    uint64_t passed[MAX_TAIL_CALLS];
    uint8_t passed_count;
};

// The fractions of all samples that were at an address, and below it. It may come several times.
struct address_heat {
    uint64_t address;
    float self, total;
};

// Keeps binaries open between requests. It must outlive their results.
struct binary_cache *binary_cache_create(void);
void binary_cache_destroy(struct binary_cache *cache);
// Frees all but the results' strings. No request may be under way.
void binary_cache_close_files(struct binary_cache *cache);

struct symbol_request {
    struct binary_identity binary;
    int held_fd;       // the file, opened while the program ran and left open here; or -1
    const void *image; // the whole ELF image where there is no file (the vDSO); or NULL
    size_t image_size;
    const char *const *debug_folders; // searched before /usr/lib/debug
    size_t debug_folder_count;
    // ELF virtual addresses (less the load bias), in any order. Each lies inside an
    // instruction: the caller has taken 1 from return addresses.
    const uint64_t *addresses;
    size_t address_count;
    struct native_call *calls; // whose `passed` is filled in
    size_t call_count;
    const struct address_heat *heat; // for the code of hot functions; may be empty
    size_t heat_count;
    struct binary_cache *cache;   // or NULL
    uint64_t most_unpacked_bytes; // DWARF that needs more memory is left unread; 0 for no limit
};

// No string is NULL; an unknown one is "" and an unknown line is 0.
struct symbol_frame {
    const char *name;      // readable, without parameters, return type or clone suffix (.cold)
    const char *signature; // the whole demangled name
    const char *definition_file;
    const char *file;  // of `line`
    const char *twins; // "a and b" if they share this code; else NULL
    uint32_t definition_line;
    uint32_t line;       // executing; in an outer frame, the line of the inlined call
    bool is_unnamed;     // no symbol covers it: `name` is module+0xSTART
    bool is_unoptimized; // its compile unit was built at -O0
    bool is_split_part;  // f.part.0: what is left of f after the tests that gcc inlines
};

enum binary_status {
    BINARY_FOUND,
    BINARY_MISSING,
    BINARY_CHANGED,   // rebuilt since the run
    BINARY_UNREADABLE // no permission, or not ELF
};

struct hot_function {
    uint64_t address;
    const char *digits; // its bytes, in hexadecimal
    uint16_t elf_machine;
};

struct hot_instruction {
    uint64_t address;
    const char *callee; // "" unless it calls a known function
};

struct symbol_result {
    enum binary_status status; // unless found, every address is unnamed
    // Rising: the request's, those that its calls passed, and those of hot instructions.
    VECTOR(uint64_t) addresses;
    VECTOR(bool) is_on_stack; // for each of them
    // Address i has frames[first_frame[i]] up to frames[first_frame[i + 1]], at least one: the real
    // function, then what was inlined into it, outermost first.
    VECTOR(struct symbol_frame) frames;
    VECTOR(uint32_t) first_frame;
    VECTOR(struct hot_function) functions;
    VECTOR(struct hot_instruction) instructions;
    struct arena strings; // empty where the cache has them
};

// Only sets `import` in the calls that leave the module. The names go into `names`.
void symbols_name_imports(const struct symbol_request *request, struct arena *names);
void symbols_resolve(const struct symbol_request *request, struct symbol_result *result);
// Only fills the cache, for a list of addresses that grows. Of the result, only `frames` means
// anything: those that are new.
void symbols_work_ahead(const struct symbol_request *request, struct symbol_result *result);
void symbol_result_deinit(struct symbol_result *result);

// Whether the open file is that build.
bool binary_matches(const struct binary_identity *binary, int fd);
