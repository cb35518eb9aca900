// Gives each expression the operands that most of its readings found.
#pragma once

#include "ingest/steps.h"

// After ingest_list_bytecode().
void ingest_add_operands(struct ingest *ingest);
