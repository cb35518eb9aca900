// Stores a vector of structs in profile.db, and reads it back, from a description of its columns.
#pragma once

#include "profile/model/data.h"
#include "profile/store/sqlite_file.h"

enum { MAX_COLUMNS = 24 };

enum field_type {
    FIELD_U8,
    FIELD_U16,
    FIELD_U32,
    FIELD_I32,
    FIELD_I64,
    FIELD_DOUBLE,
    FIELD_FUNCTION_OF_NODE, // for SQL's users alone: never read back
};

// What a value is, and so what it must be below.
enum bound {
    BOUND_NONE,
    BOUND_STRING,
    BOUND_MODULE,
    BOUND_FUNCTION,
    BOUND_EXPRESSION,
    BOUND_TRANSFER,
    BOUND_FRAME,
    BOUND_NODE,
    BOUND_PROCESS,
    BOUND_TRACK,
    BOUND_METRIC,
    BOUND_BOOL,
    BOUND_LANGUAGE,
    BOUND_TRACK_KIND,
    BOUND_OWNER,
    BOUND_OPERATION,
    BOUND_OPERAND_ROLE,
    BOUND_GAUGE,
    BOUND_PARENT,      // an earlier row; the first is its own parent
    BOUND_SPAN_PARENT, // an earlier row, or NO_SPAN
    BOUND_COUNT
};

struct stored_column {
    const char *name; // NULL ends a list
    size_t offset;
    enum field_type type;
    enum bound bound;
    int added_in_version; // a file of an earlier version lacks it, and it reads as zero
};

// clang-format off
#define FIELD_TYPE_OF(value) \
    _Generic((value), bool: FIELD_U8, uint8_t: FIELD_U8, uint16_t: FIELD_U16, \
             uint32_t: FIELD_U32, int32_t: FIELD_I32, int64_t: FIELD_I64, \
             uint64_t: FIELD_I64, double: FIELD_DOUBLE)
// clang-format on
#define NAMED_COLUMN(name, type, field, ...)                                                       \
    { name, offsetof(struct type, field), FIELD_TYPE_OF(((struct type *)0)->field), __VA_ARGS__ }
#define COLUMN(type, field, ...) NAMED_COLUMN(#field, type, field, __VA_ARGS__)

struct stored_table {
    const char *name;
    const struct stored_column *columns;
    size_t row_bytes;
    size_t vector_offset; // of its VECTOR, in the struct that holds it
    enum bound bound;     // what its ids are called in other tables
    bool is_packed;       // kept in blocks instead of an SQL table: a tenth of the size and time
    int added_in_version;
};

#define TABLE(holder, vector, row_columns, ...)                                                    \
    {                                                                                              \
        .name = #vector, .columns = row_columns,                                                   \
        .row_bytes = sizeof *((struct holder *)0)->vector.items,                                   \
        .vector_offset = offsetof(struct holder, vector), __VA_ARGS__                              \
    }

// A run of rows in auger_blocks.
struct block_range {
    int64_t first;
    int64_t count;
};

static inline bool block_range_is_sane(struct block_range range) {
    return (uint64_t)range.first < UINT32_MAX && (uint64_t)range.count < UINT32_MAX;
}

// A table's row in auger_contents.
struct table_entry {
    uint64_t row_count;
    uint64_t checksum;         // of the values in an SQL table
    struct block_range blocks; // of a packed one
};

// The checksums are part of the format: a change to hash_u64() or hash_bytes() needs a new version.
static inline uint64_t block_checksum(int64_t id, const void *bytes, size_t size) {
    return hash_combine(hash_bytes(bytes, size), id);
}

static inline uint64_t checksum_add(uint64_t checksum, uint64_t value) {
    return hash_u64(checksum + value);
}

static inline uint64_t table_entry_seal(const char *name, struct table_entry entry) {
    return hash_combine(hash_string(name), hash_bytes(&entry, sizeof entry));
}

// SQLite keeps neither the sign of a zero nor the payload of a NaN.
static inline uint64_t bits_of_double(double value) {
    double kept = isnan(value) ? NAN : value + 0.0;
    uint64_t bits;
    memcpy(&bits, &kept, sizeof bits);
    return bits;
}

static inline double double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline bool column_is_read(const struct stored_column *column, int file_version) {
    return column->type != FIELD_FUNCTION_OF_NODE && column->added_in_version <= file_version;
}

// Any VECTOR, seen without its type.
struct stored_rows {
    char *items;
    size_t count;
    size_t capacity;
};

static inline struct stored_rows table_rows(const struct stored_table *table, const void *holder) {
    struct stored_rows rows;
    memcpy(&rows, (const char *)holder + table->vector_offset, sizeof rows);
    return rows;
}

// Writing. Each returns false when SQLite fails.

struct table_writer {
    sqlite3 *database;
    const struct profile *profile; // the caller sets it before it writes rows
    sqlite3_stmt *insert_block;
    sqlite3_stmt *insert_entry;
    int64_t block_count;
};

bool table_writer_init(struct table_writer *writer, sqlite3 *database);
void table_writer_deinit(struct table_writer *writer);
// Its id is the block_count before the call.
bool table_write_block(struct table_writer *writer, const void *bytes, size_t size);
bool table_create(struct table_writer *writer, const struct stored_table *table);
bool table_write(struct table_writer *writer, const struct stored_table *table, const void *holder);
bool table_write_strings(struct table_writer *writer, const struct string_pool *strings);

// Reading. Each returns false if anything is not as it was written, or is out of bounds.

struct table_reader {
    sqlite3 *database;
    int version;
    uint64_t bounds[BOUND_COUNT];
    sqlite3_stmt *select_block;
    sqlite3_stmt *select_entry;
};

bool table_reader_init(struct table_reader *reader, sqlite3 *database, int version);
void table_reader_deinit(struct table_reader *reader);
bool table_read_block(struct table_reader *reader, int64_t id, struct text *compressed);
// Replaces the rows in `holder`.
bool table_read(struct table_reader *reader, const struct stored_table *table, void *holder);
bool table_read_strings(struct table_reader *reader, struct string_pool *strings);
