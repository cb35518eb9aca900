// From the instruction that a Python frame stood at to the profile's expression.
#pragma once

#include "ingest/python/bytecode.h"
#include "ingest/steps.h"

// One code object's bytecode, which any number of processes may have run.
struct known_bytecode {
    function_id function;
    struct byte_span attached;
    bool is_decoded;
    struct bytecode code;
};

// Once the streams' definitions have been read.
void ingest_list_bytecode(struct ingest *ingest);
void ingest_free_bytecode(struct ingest *ingest);

// NULL if there is no instruction at that offset. `index` is one of ingest->bytecodes.
const struct bytecode_unit *ingest_instruction(const struct ingest *ingest, uint32_t index,
                                               uint64_t unit);
// 0 if the instruction stands for no text.
expression_id ingest_expression(const struct ingest *ingest, uint32_t index, uint64_t unit);
