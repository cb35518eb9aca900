#include "profile/store/schema.h"

static const struct stored_column module_columns[] = {
    COLUMN(module, path, BOUND_STRING),
    COLUMN(module, build_id, BOUND_STRING),
    COLUMN(module, size_bytes, BOUND_NONE),
    COLUMN(module, mtime_ns, BOUND_NONE),
    {0},
};

static const struct stored_column function_columns[] = {
    COLUMN(function, name, BOUND_STRING),
    COLUMN(function, signature, BOUND_STRING),
    COLUMN(function, module, BOUND_MODULE),
    COLUMN(function, file, BOUND_STRING),
    COLUMN(function, line, BOUND_NONE),
    COLUMN(function, language, BOUND_LANGUAGE),
    COLUMN(function, flags, BOUND_NONE),
    COLUMN(function, owner, BOUND_OWNER, .added_in_version = 2),
    {0},
};

#define DIMENSION_COLUMNS(i)                                                                       \
    NAMED_COLUMN("shape" #i, operand, shape[i], BOUND_NONE),                                       \
        NAMED_COLUMN("stride" #i, operand, strides_bytes[i], BOUND_NONE)

static const struct stored_column operand_columns[] = {
    COLUMN(operand, type, BOUND_STRING),
    COLUMN(operand, item_type, BOUND_STRING),
    COLUMN(operand, name, BOUND_STRING),
    COLUMN(operand, role, BOUND_OPERAND_ROLE),
    COLUMN(operand, flags, BOUND_NONE),
    COLUMN(operand, dimension_count, BOUND_NONE),
    COLUMN(operand, item_bytes, BOUND_NONE),
    COLUMN(operand, length, BOUND_NONE),
    COLUMN(operand, smallest_length, BOUND_NONE),
    COLUMN(operand, largest_length, BOUND_NONE),
    DIMENSION_COLUMNS(0),
    DIMENSION_COLUMNS(1),
    DIMENSION_COLUMNS(2),
    DIMENSION_COLUMNS(3),
    {0},
};

static const struct stored_column expression_columns[] = {
    COLUMN(expression, function, BOUND_FUNCTION),
    COLUMN(expression, line, BOUND_NONE),
    COLUMN(expression, end_line, BOUND_NONE),
    COLUMN(expression, column, BOUND_NONE),
    COLUMN(expression, end_column, BOUND_NONE),
    COLUMN(expression, operation, BOUND_OPERATION),
    COLUMN(expression, symbol, BOUND_STRING),
    COLUMN(expression, loop_depth, BOUND_NONE),
    COLUMN(expression, is_in_comprehension, BOUND_BOOL),
    COLUMN(expression, loop_line, BOUND_NONE),
    COLUMN(expression, loop_end_line, BOUND_NONE),
    COLUMN(expression, outer_loop_line, BOUND_NONE),
    COLUMN(expression, outer_loop_end_line, BOUND_NONE),
    COLUMN(expression, first_operand, BOUND_NONE),
    COLUMN(expression, operand_count, BOUND_NONE),
    COLUMN(expression, reading_count, BOUND_NONE),
    {0},
};

static const struct stored_column transfer_columns[] = {
    COLUMN(transfer, file, BOUND_STRING),
    COLUMN(transfer, bytes, BOUND_NONE),
    COLUMN(transfer, is_write, BOUND_BOOL),
    {0},
};

static const struct stored_column frame_columns[] = {
    COLUMN(frame, address, BOUND_NONE),
    COLUMN(frame, function, BOUND_FUNCTION),
    COLUMN(frame, file, BOUND_STRING),
    COLUMN(frame, line, BOUND_NONE),
    COLUMN(frame, inline_depth, BOUND_NONE),
    COLUMN(frame, caller_guessed, BOUND_BOOL),
    COLUMN(frame, expression, BOUND_EXPRESSION, .added_in_version = 2),
    COLUMN(frame, transfer, BOUND_TRANSFER, .added_in_version = 2),
    {0},
};

static const struct stored_column node_columns[] = {
    COLUMN(node, parent, BOUND_PARENT),
    COLUMN(node, frame, BOUND_FRAME),
    {0},
};

static const struct stored_column process_columns[] = {
    COLUMN(process, pid, BOUND_NONE),
    COLUMN(process, parent_pid, BOUND_NONE),
    COLUMN(process, rank, BOUND_NONE),
    COLUMN(process, host, BOUND_STRING),
    COLUMN(process, name, BOUND_STRING),
    COLUMN(process, command, BOUND_STRING),
    COLUMN(process, start_ns, BOUND_NONE),
    COLUMN(process, end_ns, BOUND_NONE),
    {0},
};

static const struct stored_column track_columns[] = {
    COLUMN(track, process, BOUND_PROCESS), COLUMN(track, tid, BOUND_NONE),
    COLUMN(track, name, BOUND_STRING),     COLUMN(track, kind, BOUND_TRACK_KIND),
    COLUMN(track, start_ns, BOUND_NONE),   COLUMN(track, end_ns, BOUND_NONE),
    COLUMN(track, cpu_ns, BOUND_NONE),     {0},
};

static const struct stored_column metric_columns[] = {
    COLUMN(metric, name, BOUND_STRING),
    NAMED_COLUMN("unit", metric, unit_name, BOUND_STRING),
    COLUMN(metric, sample_counts_known, BOUND_BOOL),
    COLUMN(metric, parts, BOUND_NONE),
    {0},
};

static const struct stored_column region_columns[] = {
    COLUMN(region, parent, BOUND_PARENT),
    COLUMN(region, name, BOUND_STRING),
    COLUMN(region, entries, BOUND_NONE),
    {0},
};

static const struct stored_column edge_columns[] = {
    COLUMN(edge, caller, BOUND_FUNCTION), COLUMN(edge, callee, BOUND_FUNCTION),
    COLUMN(edge, metric, BOUND_METRIC),   COLUMN(edge, calls, BOUND_NONE),
    COLUMN(edge, cost, BOUND_NONE),       {0},
};

static const struct stored_column function_cost_columns[] = {
    COLUMN(function_cost, function, BOUND_FUNCTION), COLUMN(function_cost, metric, BOUND_METRIC),
    COLUMN(function_cost, calls, BOUND_NONE),        COLUMN(function_cost, self, BOUND_NONE),
    COLUMN(function_cost, total, BOUND_NONE),        {0},
};

static const struct stored_column fact_columns[] = {
    NAMED_COLUMN("name", fact, key, BOUND_STRING),
    COLUMN(fact, text, BOUND_STRING),
    COLUMN(fact, number, BOUND_NONE),
    {0},
};

static const struct stored_column note_columns[] = {
    COLUMN(note, kind, BOUND_STRING),
    COLUMN(note, message, BOUND_STRING),
    {0},
};

static const struct stored_column input_columns[] = {
    COLUMN(input, name, BOUND_STRING),
    COLUMN(input, length_bytes, BOUND_NONE),
    COLUMN(input, fingerprint, BOUND_NONE),
    {0},
};

static const struct stored_column source_file_columns[] = {
    COLUMN(source_file, path, BOUND_STRING),
    COLUMN(source_file, text, BOUND_STRING),
    {0},
};

static const struct stored_column gauge_reading_columns[] = {
    COLUMN(gauge_reading, process, BOUND_PROCESS),
    COLUMN(gauge_reading, gauge, BOUND_GAUGE),
    COLUMN(gauge_reading, time_ns, BOUND_NONE),
    COLUMN(gauge_reading, value, BOUND_NONE),
    {0},
};

static const struct stored_column machine_code_columns[] = {
    COLUMN(machine_code, module, BOUND_MODULE),
    COLUMN(machine_code, architecture, BOUND_NONE),
    COLUMN(machine_code, address, BOUND_NONE),
    COLUMN(machine_code, bytes, BOUND_STRING),
    {0},
};

static const struct stored_column instruction_line_columns[] = {
    COLUMN(instruction_line, module, BOUND_MODULE),
    COLUMN(instruction_line, address, BOUND_NONE),
    COLUMN(instruction_line, function, BOUND_STRING),
    COLUMN(instruction_line, file, BOUND_STRING),
    COLUMN(instruction_line, line, BOUND_NONE),
    COLUMN(instruction_line, callee, BOUND_STRING),
    {0},
};

const struct stored_table profile_tables[] = {
    TABLE(profile, modules, module_columns, .bound = BOUND_MODULE),
    TABLE(profile, functions, function_columns, .bound = BOUND_FUNCTION),
    TABLE(profile, operands, operand_columns, .is_packed = true, .added_in_version = 2),
    TABLE(profile, expressions, expression_columns, .bound = BOUND_EXPRESSION, .is_packed = true,
          .added_in_version = 2),
    TABLE(profile, transfers, transfer_columns, .bound = BOUND_TRANSFER, .is_packed = true,
          .added_in_version = 2),
    TABLE(profile, frames, frame_columns, .bound = BOUND_FRAME, .is_packed = true),
    TABLE(profile, nodes, node_columns, .bound = BOUND_NODE, .is_packed = true),
    TABLE(profile, processes, process_columns, .bound = BOUND_PROCESS),
    TABLE(profile, tracks, track_columns, .bound = BOUND_TRACK),
    TABLE(profile, metrics, metric_columns, .bound = BOUND_METRIC),
    TABLE(profile, regions, region_columns),
    TABLE(profile, edges, edge_columns),
    TABLE(profile, function_costs, function_cost_columns),
    TABLE(profile, facts, fact_columns),
    TABLE(profile, notes, note_columns),
    TABLE(profile, inputs, input_columns, .is_packed = true),
    TABLE(profile, source_files, source_file_columns),
    TABLE(profile, gauge_readings, gauge_reading_columns, .is_packed = true, .added_in_version = 2),
    TABLE(profile, instruction_lines, instruction_line_columns, .is_packed = true,
          .added_in_version = 2),
    TABLE(profile, machine_code, machine_code_columns, .is_packed = true, .added_in_version = 2),
    {0},
};

static const struct stored_column run_columns[] = {
    COLUMN(run_row, default_metric, BOUND_NONE),
    COLUMN(run_row, start_realtime_ns, BOUND_NONE),
    COLUMN(run_row, end_ns, BOUND_NONE),
    COLUMN(run_row, has_stacks, BOUND_BOOL),
    COLUMN(run_row, has_untimed_sums, BOUND_BOOL),
    COLUMN(run_row, has_events, BOUND_BOOL),
    {0},
};

static const struct stored_column node_sum_columns[] = {
    COLUMN(node_sum_row, metric, BOUND_METRIC),
    COLUMN(node_sum_row, node, BOUND_NODE),
    NAMED_COLUMN("weight", node_sum_row, amount.weight, BOUND_NONE),
    NAMED_COLUMN("weight_squares", node_sum_row, amount.weight_squares, BOUND_NONE),
    NAMED_COLUMN("samples", node_sum_row, amount.samples, BOUND_NONE),
    {0},
};

static const struct stored_column track_blocks_columns[] = {
    NAMED_COLUMN("first_sum_block", track_blocks_row, sums.first, BOUND_NONE),
    NAMED_COLUMN("sum_block_count", track_blocks_row, sums.count, BOUND_NONE),
    NAMED_COLUMN("first_sample_block", track_blocks_row, samples.first, BOUND_NONE),
    NAMED_COLUMN("sample_block_count", track_blocks_row, samples.count, BOUND_NONE),
    COLUMN(track_blocks_row, shift_ns, BOUND_NONE),
    {0},
};

const struct stored_table measurement_tables[] = {
    TABLE(measurements, run, run_columns),
    TABLE(measurements, node_sums, node_sum_columns, .is_packed = true),
    TABLE(measurements, track_blocks, track_blocks_columns, .is_packed = true),
    {0},
};

static const struct stored_column span_columns[] = {
    COLUMN(span, start_ns, BOUND_NONE),
    COLUMN(span, duration_ns, BOUND_NONE),
    COLUMN(span, correlation, BOUND_NONE),
    COLUMN(span, track, BOUND_TRACK),
    COLUMN(span, node, BOUND_NODE),
    COLUMN(span, parent, BOUND_SPAN_PARENT),
    COLUMN(span, metric, BOUND_METRIC),
    {"function", offsetof(struct span, node), FIELD_FUNCTION_OF_NODE},
    {0},
};

const struct stored_table span_table = TABLE(profile_data, spans, span_columns);

void measurements_deinit(struct measurements *measurements) {
    vector_deinit(&measurements->run);
    vector_deinit(&measurements->node_sums);
    vector_deinit(&measurements->track_blocks);
}
