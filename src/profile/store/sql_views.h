// What profile.db offers to SQL. The views' names and columns are a promise to users' scripts.
#pragma once

#include "profile/store/tables.h"
#include "profile/store/totals.h"

// The tables of totals, and the views over them. Each is false when SQLite fails.
bool sql_views_create(struct table_writer *writer);
bool sql_views_fill(struct table_writer *writer, const struct totals *totals);
