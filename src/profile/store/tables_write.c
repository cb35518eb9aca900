#include "profile/store/tables.h"

#include "profile/store/database.h"

static bool execute(struct table_writer *writer, const char *sql) {
    return sqlite3_exec(writer->database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static bool insert(sqlite3_stmt *statement) {
    return sqlite3_step(statement) == SQLITE_DONE && sqlite3_reset(statement) == SQLITE_OK;
}

bool table_writer_init(struct table_writer *writer, sqlite3 *database) {
    *writer = (struct table_writer){.database = database};
    if (!execute(writer, "CREATE TABLE auger_contents(name TEXT PRIMARY KEY, row_count INTEGER, "
                         "checksum INTEGER, first_block INTEGER, block_count INTEGER, "
                         "seal INTEGER) WITHOUT ROWID;"
                         "CREATE TABLE auger_blocks(id INTEGER PRIMARY KEY, checksum INTEGER, "
                         "bytes BLOB);"
                         "CREATE TABLE auger_strings(id INTEGER PRIMARY KEY, text TEXT)"))
        return false;
    writer->insert_block = sqlite_prepare(database, "INSERT INTO auger_blocks VALUES(?,?,?)");
    writer->insert_entry =
        sqlite_prepare(database, "INSERT INTO auger_contents VALUES(?,?,?,?,?,?)");
    return writer->insert_block && writer->insert_entry;
}

void table_writer_deinit(struct table_writer *writer) {
    sqlite3_finalize(writer->insert_block);
    sqlite3_finalize(writer->insert_entry);
}

bool table_write_block(struct table_writer *writer, const void *bytes, size_t size) {
    int64_t id = writer->block_count++;
    sqlite3_bind_int64(writer->insert_block, 1, id);
    sqlite3_bind_int64(writer->insert_block, 2, (int64_t)block_checksum(id, bytes, size));
    sqlite3_bind_blob64(writer->insert_block, 3, bytes, size, SQLITE_STATIC);
    return insert(writer->insert_block);
}

static bool write_entry(struct table_writer *writer, const char *name, struct table_entry entry) {
    sqlite3_stmt *statement = writer->insert_entry;
    sqlite3_bind_text(statement, 1, name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 2, (int64_t)entry.row_count);
    sqlite3_bind_int64(statement, 3, (int64_t)entry.checksum);
    sqlite3_bind_int64(statement, 4, entry.blocks.first);
    sqlite3_bind_int64(statement, 5, entry.blocks.count);
    sqlite3_bind_int64(statement, 6, (int64_t)table_entry_seal(name, entry));
    return insert(statement);
}

// A field as 64 bits: an integer sign-extended, a double as its bits.
static inline uint64_t load_field(const struct profile *profile, const struct stored_column *column,
                                  const char *row) {
    const void *field = row + column->offset;
    switch (column->type) {
    case FIELD_U8:
        return *(const uint8_t *)field;
    case FIELD_U16:
        return *(const uint16_t *)field;
    case FIELD_U32:
        return *(const uint32_t *)field;
    case FIELD_I32:
        return (uint64_t)(*(const int32_t *)field);
    case FIELD_I64:
        return *(const uint64_t *)field;
    case FIELD_DOUBLE:
        return bits_of_double(*(const double *)field);
    case FIELD_FUNCTION_OF_NODE:
        return profile_node_frame(profile, *(const node_id *)field)->function;
    }
    return 0;
}

// Binds one row's values from `position` on, and adds them to the checksum.
typedef void row_binder(const void *context, size_t id, sqlite3_stmt *statement, int position,
                        uint64_t *checksum);

struct sql_rows {
    const char *table;
    size_t count;
    int column_count; // with the id
    row_binder *bind;
    const void *context;
};

static sqlite3_stmt *prepare_insertion(struct table_writer *writer, struct sql_rows rows,
                                       size_t batch) {
    SCOPED_TEXT sql = {0};
    text_printf(&sql, "INSERT INTO auger_%s VALUES", rows.table);
    for (size_t row = 0; row < batch; row++) {
        text_append(&sql, row ? ",(?" : "(?");
        for (int column = 1; column < rows.column_count; column++)
            text_append(&sql, ",?");
        text_append(&sql, ")");
    }
    return sqlite_prepare(writer->database, sql.bytes);
}

// Running a statement costs as much as storing several rows, so most go in batches.
static bool insert_rows(struct table_writer *writer, struct sql_rows rows, uint64_t *checksum) {
    enum { BATCH_ROWS = 16, FEWEST_BATCHES = 8 };
    for (size_t id = 0; id < rows.count;) {
        size_t batch = rows.count - id >= FEWEST_BATCHES * BATCH_ROWS ? BATCH_ROWS : 1;
        SCOPED_STATEMENT *statement = prepare_insertion(writer, rows, batch);
        if (!statement)
            return false;
        while (id + batch <= rows.count) {
            for (int row = 0; row < (int)batch; row++, id++) {
                int position = 1 + row * rows.column_count;
                if (row == 0) // SQLite numbers the others itself, which spares it a search
                    sqlite3_bind_int64(statement, position, (int64_t)id);
                rows.bind(rows.context, id, statement, position + 1, checksum);
            }
            if (!insert(statement))
                return false;
        }
    }
    return true;
}

struct struct_rows {
    const struct profile *profile;
    const struct stored_table *table;
    const char *items;
};

static void bind_struct(const void *context, size_t id, sqlite3_stmt *statement, int position,
                        uint64_t *checksum) {
    const struct struct_rows *rows = context;
    for (const struct stored_column *column = rows->table->columns; column->name; column++) {
        uint64_t value =
            load_field(rows->profile, column, rows->items + id * rows->table->row_bytes);
        if (column->type == FIELD_DOUBLE)
            sqlite3_bind_double(statement, position++, double_of_bits(value));
        else
            sqlite3_bind_int64(statement, position++, (int64_t)value);
        if (column_is_read(column, DATABASE_SCHEMA_VERSION))
            *checksum = checksum_add(*checksum, value);
    }
}

bool table_create(struct table_writer *writer, const struct stored_table *table) {
    SCOPED_TEXT create = {0};
    text_printf(&create, "CREATE TABLE auger_%s(id INTEGER PRIMARY KEY", table->name);
    for (const struct stored_column *column = table->columns; column->name; column++)
        text_printf(&create, ", %s %s", column->name,
                    column->type == FIELD_DOUBLE ? "REAL" : "INTEGER");
    text_append(&create, ")");
    return table->is_packed || execute(writer, create.bytes);
}

static bool write_as_sql(struct table_writer *writer, const struct stored_table *table,
                         struct stored_rows rows, struct table_entry *entry) {
    struct struct_rows structs = {writer->profile, table, rows.items};
    struct sql_rows all = {table->name, rows.count, 1, bind_struct, &structs};
    for (const struct stored_column *column = table->columns; column->name; column++)
        all.column_count++;
    return insert_rows(writer, all, &entry->checksum);
}

static void pack_rows(const struct profile *profile, const struct stored_table *table,
                      struct stored_rows rows, struct block_store *store, struct series *series) {
    uint64_t previous[MAX_COLUMNS] = {0};
    vector_reserve(&series->open, BLOCK_PLAIN_BYTES);
    for (size_t id = 0; id < rows.count; id++) {
        if (series->open.count + MAX_COLUMNS * VARINT_MAX_BYTES > BLOCK_PLAIN_BYTES)
            series_seal(store, series);
        uint8_t *out = series->open.items + series->open.count;
        for (size_t i = 0; table->columns[i].name; i++) {
            const struct stored_column *column = &table->columns[i];
            uint64_t value = load_field(profile, column, rows.items + id * table->row_bytes);
            // A round number ends in zero bits, which a varint saves only at the other end.
            out = column->type == FIELD_DOUBLE
                      ? put_varint(out, __builtin_bswap64(value))
                      : put_zigzag(out, wrapped_difference(value, previous[i]));
            previous[i] = value;
        }
        series->open.count = out - series->open.items;
    }
    series_close(store, series);
}

static bool write_packed(struct table_writer *writer, const struct stored_table *table,
                         struct stored_rows rows, struct table_entry *entry) {
    SCOPED(block_store_deinit) struct block_store store = {0};
    struct series series = {0};
    pack_rows(writer->profile, table, rows, &store, &series);
    entry->blocks = (struct block_range){writer->block_count, (int64_t)series.blocks.count};
    bool written = true;
    vector_for_each (block, &series.blocks)
        written = written && table_write_block(writer, block->bytes, block->size);
    series_deinit(&store, &series);
    return written;
}

bool table_write(struct table_writer *writer, const struct stored_table *table,
                 const void *holder) {
    struct stored_rows rows = table_rows(table, holder);
    struct table_entry entry = {.row_count = rows.count};
    return (table->is_packed ? write_packed : write_as_sql)(writer, table, rows, &entry) &&
           write_entry(writer, table->name, entry);
}

static bool is_utf8(const char *string) {
    for (uint32_t code_point; *string;) {
        size_t size = (unsigned char)*string < 0x80 ? 1 : utf8_decode(string, &code_point);
        if (!size)
            return false;
        string += size;
    }
    return true;
}

static void bind_string(const void *strings, size_t id, sqlite3_stmt *statement, int position,
                        uint64_t *checksum) {
    const char *string = string_pool_get(strings, id);
    size_t length = strlen(string);
    // Python's sqlite3 fails a whole query on text that is not UTF-8, but takes any blob.
    if (is_utf8(string))
        sqlite3_bind_text64(statement, position, string, length, SQLITE_STATIC, SQLITE_UTF8);
    else
        sqlite3_bind_blob64(statement, position, string, length, SQLITE_STATIC);
    *checksum = checksum_add(*checksum, hash_bytes(string, length));
}

bool table_write_strings(struct table_writer *writer, const struct string_pool *strings) {
    struct table_entry entry = {.row_count = string_pool_count(strings)};
    return insert_rows(writer,
                       (struct sql_rows){"strings", entry.row_count, 2, bind_string, strings},
                       &entry.checksum) &&
           write_entry(writer, "strings", entry);
}
