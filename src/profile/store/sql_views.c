#include "profile/store/sql_views.h"

static const struct stored_column metric_total_columns[] = {
    COLUMN(metric_total, total, BOUND_NONE),
    COLUMN(metric_total, samples, BOUND_NONE),
    {0},
};

static const struct stored_column function_total_columns[] = {
    COLUMN(function_total, metric, BOUND_METRIC), COLUMN(function_total, function, BOUND_FUNCTION),
    COLUMN(function_total, self, BOUND_NONE),     COLUMN(function_total, total, BOUND_NONE),
    COLUMN(function_total, calls, BOUND_NONE),    {0},
};

static const struct stored_column line_total_columns[] = {
    COLUMN(line_total, metric, BOUND_METRIC), COLUMN(line_total, file, BOUND_STRING),
    COLUMN(line_total, line, BOUND_NONE),     COLUMN(line_total, self, BOUND_NONE),
    COLUMN(line_total, total, BOUND_NONE),    {0},
};

static const struct stored_column call_total_columns[] = {
    COLUMN(call_total, metric, BOUND_METRIC),   COLUMN(call_total, caller, BOUND_FUNCTION),
    COLUMN(call_total, callee, BOUND_FUNCTION), COLUMN(call_total, total, BOUND_NONE),
    COLUMN(call_total, calls, BOUND_NONE),      {0},
};

static const struct stored_column track_total_columns[] = {
    COLUMN(track_total, metric, BOUND_METRIC),
    COLUMN(track_total, track, BOUND_TRACK),
    COLUMN(track_total, total, BOUND_NONE),
    COLUMN(track_total, samples, BOUND_NONE),
    {0},
};

static const struct stored_table total_tables[] = {
    TABLE(totals, metric_totals, metric_total_columns),
    TABLE(totals, function_totals, function_total_columns),
    TABLE(totals, line_totals, line_total_columns),
    TABLE(totals, call_totals, call_total_columns),
    TABLE(totals, track_totals, track_total_columns),
};

// The text of a string id; NULL for the empty string.
#define TEXT(id) "(SELECT text FROM auger_strings WHERE id = nullif(" id ", 0))"
#define FUNCTION_NAME(function) TEXT("(SELECT name FROM auger_functions WHERE id = " function ")")
#define METRIC_COLUMNS "m.metric, m.unit"
#define JOIN_METRIC " JOIN auger_units m ON m.id = t.metric"
#define SELF_AND_TOTAL                                                                             \
    "t.self / m.scale AS self, t.total / m.scale AS total, "                                       \
    "100 * t.self / m.whole AS self_pct, 100 * t.total / m.whole AS total_pct"

struct view {
    const char *name;
    const char *query;
    // NAME_by_metric has every metric, and NAME only the default one: its rows can be added up.
    bool has_metrics;
};

// clang-format off
static const struct view views[] = {
    {"auger_units",
     "SELECT m.id, " TEXT("m.name") " AS metric, " TEXT("m.unit") " AS unit, "
     "CASE " TEXT("m.unit") " WHEN 'seconds' THEN 1e9 ELSE 1.0 END AS scale, t.total AS whole, "
     "t.samples, m.sample_counts_known, m.id = (SELECT default_metric FROM auger_run) AS is_default "
     "FROM auger_metrics m JOIN auger_metric_totals t USING (id)"},
    {"metrics",
     "SELECT metric, unit, whole / scale AS total, "
     "CASE WHEN sample_counts_known THEN samples END AS samples, is_default FROM auger_units"},
    {"functions",
     "SELECT " TEXT("f.name") " AS function, " SELF_AND_TOTAL ", nullif(t.calls, -1) AS calls, "
     TEXT("o.path") " AS module, " TEXT("f.file") " AS file, nullif(f.line, 0) AS line, "
     "CASE f.language WHEN 1 THEN 'native' WHEN 2 THEN 'python' WHEN 3 THEN 'jit' "
     "WHEN 4 THEN 'device' WHEN 5 THEN 'marker' WHEN 6 THEN 'cython' WHEN 7 THEN 'numba' END AS language, "
     TEXT("f.signature") " AS signature, f.id AS function_id, " METRIC_COLUMNS
     " FROM auger_function_totals t" JOIN_METRIC " JOIN auger_functions f ON f.id = t.function "
     "JOIN auger_modules o ON o.id = f.module", true},
    {"lines",
     "SELECT " TEXT("t.file") " AS file, t.line, " SELF_AND_TOTAL ", " METRIC_COLUMNS
     " FROM auger_line_totals t" JOIN_METRIC, true},
    {"call_edges",
     "SELECT " FUNCTION_NAME("t.caller") " AS caller, " FUNCTION_NAME("t.callee") " AS callee, "
     "t.total / m.scale AS total, 100 * t.total / m.whole AS total_pct, "
     "nullif(t.calls, -1) AS calls, t.caller AS caller_id, t.callee AS callee_id, " METRIC_COLUMNS
     " FROM auger_call_totals t" JOIN_METRIC, true},
    {"processes",
     "SELECT " TEXT("p.name") " AS process, nullif(p.pid, 0) AS pid, "
     "nullif(p.parent_pid, 0) AS parent_pid, nullif(p.rank, -1) AS rank, "
     TEXT("p.host") " AS host, " TEXT("p.command") " AS command, "
     "p.start_ns / 1e9 AS start_seconds, nullif(p.end_ns, 0) / 1e9 AS end_seconds, "
     "p.id AS process_id FROM auger_processes p"},
    {"threads",
     "SELECT " TEXT("k.name") " AS thread, k.tid, t.total / m.scale AS total, "
     "100 * t.total / m.whole AS total_pct, "
     "CASE WHEN m.sample_counts_known THEN t.samples END AS samples, "
     "CASE k.kind WHEN 1 THEN 'device' ELSE 'thread' END AS kind, p.process, p.pid, p.rank, p.host, "
     "k.start_ns / 1e9 AS start_seconds, nullif(k.end_ns, 0) / 1e9 AS end_seconds, "
     "k.id AS thread_id, p.process_id, " METRIC_COLUMNS
     " FROM auger_track_totals t" JOIN_METRIC " JOIN auger_tracks k ON k.id = t.track "
     "JOIN processes p ON p.process_id = k.process", true},
    {"spans",
     "SELECT " FUNCTION_NAME("t.function") " AS function, t.start_ns / 1e9 AS start_seconds, "
     "t.duration_ns / 1e9 AS seconds, nullif(t.correlation, 0) AS correlation, t.id AS span_id, "
     "nullif(t.parent, 4294967295) AS parent_id, t.track AS thread_id, t.function AS function_id, "
     "m.metric FROM auger_spans t" JOIN_METRIC},
    {"facts",
     "SELECT " TEXT("f.name") " AS name, coalesce(f.number, " TEXT("f.text") ") AS value "
     "FROM auger_facts f"},
    {"notes",
     "SELECT " TEXT("n.kind") " AS kind, " TEXT("n.message") " AS message FROM auger_notes n"},
};
// clang-format on

bool sql_views_fill(struct table_writer *writer, const struct totals *totals) {
    for (size_t i = 0; i < ARRAY_COUNT(total_tables); i++)
        if (!table_write(writer, &total_tables[i], totals))
            return false;
    return true;
}

bool sql_views_create(struct table_writer *writer) {
    for (size_t i = 0; i < ARRAY_COUNT(total_tables); i++)
        if (!table_create(writer, &total_tables[i]))
            return false;
    SCOPED_TEXT sql = {0};
    for (const struct view *view = views; view < views + ARRAY_COUNT(views); view++) {
        text_printf(&sql, "CREATE VIEW %s%s AS %s;", view->name,
                    view->has_metrics ? "_by_metric" : "", view->query);
        if (view->has_metrics)
            text_printf(&sql,
                        "CREATE VIEW %s AS SELECT * FROM %s_by_metric WHERE metric = "
                        "(SELECT metric FROM auger_units WHERE is_default);",
                        view->name, view->name);
    }
    return sqlite3_exec(writer->database, sql.bytes, NULL, NULL, NULL) == SQLITE_OK;
}
