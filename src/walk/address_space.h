// A program as the walker sees it: its memory, its modules, and its Python. The agent provides one
// from inside and `record` from outside. Runs in the signal handler: no lock, no allocation, no
// exit.
#pragma once

#include "base/safe/program_memory.h"
#include "base/safe/python_operands.h"
#include "base/safe/stack.h"
#include "walk/native/eh_frame.h"
#include "walk/word_cache.h"

struct code_module {
    uint64_t load_bias;
    struct python_runtime *python; // if this module is the interpreter
    struct eh_frame tables;
    bool is_go; // frame pointers throughout, and no .eh_frame
};

// The rule last used at each place in one thread's stack. Its outer frames seldom change, and here
// their rules can be loaded before their return addresses. Zeroed, it is empty.
struct recent_rules {
    struct recent_rule {
        uint64_t key, word;
    } at[512];
};

struct jit_object;
struct notebook_cell;

struct address_space {
    struct memory *memory;

    // Indexed by id. The entry of GENERATED_CODE is zeroed.
    const struct code_module *modules;
    // The id of the module at `address`, below MAX_MODULES, or GENERATED_CODE. Asked only when the
    // cache has no rule, so this is the moment to note a module that is new.
    uint32_t (*find_module)(struct address_space *space, uint64_t address);
    // Optional. Unwind tables for code in no module, or NULL.
    const struct eh_frame *(*find_generated_tables)(const struct address_space *space,
                                                    uint64_t address);
    // Optional: see python/cells.h.
    struct notebook_cells *notebook_cells;
    void (*define_cell)(struct address_space *space, const struct notebook_cell *cell);
    // Optional: see jit_objects.h.
    struct jit_objects *jit_objects;
    void (*find_jit_compilers)(struct address_space *space);
    void (*define_jit_object)(struct address_space *space, const struct jit_object *object);
    // Optional. Guessing follows stale pointers, so no module may be unloaded while it goes on. If
    // `begin_guessing` cannot promise that, it returns false.
    bool (*begin_guessing)(struct address_space *space);
    void (*end_guessing)(struct address_space *space);

    // Unwind rules by address; NULL to go without. Change the generation to forget them all.
    struct word_cache *rule_cache;
    uint64_t rule_generation;
    struct recent_rules *recent_rules; // optional; the walked thread's own

    // The interpreter, for a stack whose native walk fails before it shows one; or NULL.
    struct python_runtime *python;
    // Ids and lines of code objects. For one that is not there, `define_code` gives a new id below
    // MAX_CODE_OBJECTS, or 0 on failure.
    struct word_cache *code_cache;
    uint32_t (*define_code)(struct address_space *space, const struct python_code *code);
    // Keeps more about the code object of that id: the pieces, end to end.
    void (*attach)(struct address_space *space, enum code_detail detail, uint32_t code_id,
                   const struct byte_span *pieces, size_t piece_count);
};
