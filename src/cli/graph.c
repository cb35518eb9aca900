#include "cli/graph.h"

#include "base/file.h"
#include "cli/output_file.h"
#include "cli/picture_files.h"

#include <errno.h>
#include <spawn.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/wait.h>

static const struct command_option options[] = {
    {"output", 'o', "FILE",
     "write here: a .pdf, .svg, .png or .dot (default: PROFILE.graph.svg); - prints dot"},
    {"color", 0, "self|total", "what makes a box darker (default: self)"},
    {"nodes", 'n', "N", "draw at most N functions, up to 500 (default: 30)", .alias = "--limit"},
    {"min-pct", 0, "PCT", "leave out functions with a total under this share (default: 0.5)"},
    {"min-edge-pct", 0, "PCT", "leave out calls under this share (default: 0.5)"},
    {"full-names", 0, NULL, "show whole names, with templates and parameters"},
    {0},
};

static struct error *save_dot(const struct selection *selection, struct dot_options how,
                              const char *path) {
    SCOPED_OUTPUT_FILE output = {0};
    TRY(output_file_open(path, &output));
    write_dot(output.file, selection, how);
    return output_file_commit(&output);
}

static const char *extension_of(const char *path) {
    const char *dot = strrchr(path_base_name(path), '.');
    return dot ? dot : path + strlen(path);
}

static struct error *do_without_graphviz(const struct selection *selection, struct dot_options how,
                                         const char *format, const char *path) {
    if (!path || string_equals(path, "-"))
        path = "graph";
    SCOPED_FREE char *dot_path = string_format("%.*s.dot", (int)(extension_of(path) - path), path);
    TRY(save_dot(selection, how, dot_path));
    return error_create("Graphviz's `dot` is missing, so the graph is in %s, not a %s: install the "
                        "package graphviz (apt, dnf or conda), or try `auger flame`",
                        dot_path, format);
}

// Returns 0, or the errno of starting it.
static int run_dot(const char *format, const int streams[3], int *status) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
    SCOPED_FREE char *flag = string_format("-T%s", format);
    pid_t pid;
    int failure = posix_spawnp(&pid, "dot", &actions, NULL, (char *[]){"dot", flag, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!failure && waitpid(pid, status, 0) < 0 && errno == EINTR)
        continue;
    return failure;
}

static bool read_from_start(int fd, struct text *contents) {
    return lseek(fd, 0, SEEK_SET) == 0 && read_to_end(fd, contents);
}

struct error *draw_graph(const struct selection *selection, struct dot_options how,
                         const char *format, const char *path) {
    if (string_equals(format, "dot"))
        return save_dot(selection, how, path);
    SCOPED_OUTPUT_FILE output = {0};
    TRY(output_file_open(path, &output));
    if (isatty(fileno(output.file)) && !string_equals(format, "svg"))
        return error_usage("%s is not text: send it to a file", format);
    SCOPED_FILE FILE *source = fdopen(memfd_create("graph", MFD_CLOEXEC), "w+");
    SCOPED_FD int picture_fd = memfd_create("picture", MFD_CLOEXEC);
    SCOPED_FD int complaints_fd = memfd_create("complaints", MFD_CLOEXEC);
    if (!source || picture_fd < 0 || complaints_fd < 0)
        return error_create("cannot pass the graph to Graphviz (%s): ask for a .dot file",
                            strerror(errno));
    write_dot(source, selection, how);
    rewind(source);
    int status = 0;
    if (run_dot(format, (int[]){fileno(source), picture_fd, complaints_fd}, &status) != 0)
        return do_without_graphviz(selection, how, format, path);
    SCOPED_TEXT bytes = {0};
    if (status != 0 || !read_from_start(picture_fd, &bytes) || !bytes.length) {
        text_truncate(&bytes, 0);
        read_from_start(complaints_fd, &bytes);
        const char *said = bytes.length ? bytes.bytes : "it gave no reason";
        return error_create(
            "Graphviz's `dot` failed (%.*s): draw fewer nodes, or ask for a .svg or "
            ".dot file",
            (int)MIN(strcspn(said, "\n"), 100), said);
    }
    fwrite(bytes.bytes, 1, bytes.length, output.file);
    return output_file_commit(&output);
}

static struct error *format_of_path(const char *path, const char **format) {
    static const char *const formats[] = {"svg", "pdf", "png", "dot"};
    const char *extension = extension_of(path);
    *format = string_equals(path, "-") || string_equals(extension, ".gv") ? "dot" : NULL;
    for (size_t i = 0; *extension && i < ARRAY_COUNT(formats); i++)
        if (strcasecmp(extension + 1, formats[i]) == 0)
            *format = formats[i];
    if (!*format)
        return error_usage("cannot tell what kind of picture %s is: end its name with .pdf, .svg, "
                           ".png or .dot",
                           path);
    return NULL;
}

static struct error *run(struct invocation *call) {
    int64_t node_count = 30;
    double node_pct = 0.5, edge_pct = 0.5;
    const char *format = "svg";
    TRY(option_integer(call, "nodes", 1, MOST_GRAPH_NODES, &node_count));
    TRY(option_number(call, "min-pct", 0, 100, &node_pct));
    TRY(option_number(call, "min-edge-pct", 0, 100, &edge_pct));
    if (option_given(call, "output"))
        TRY(format_of_path(option_value(call, "output"), &format));
    SCOPED_READING reading = {.filters.omits_idle_threads = true};
    SCOPED_FREE char *path = NULL;
    TRY(reading_open(call, operand_at(call, 0), &reading));
    TRY(choose_picture_path(call, &reading, ".graph.svg", &path));
    struct dot_options how = {.limits = {node_count, node_pct / 100, edge_pct / 100},
                              .color_by = option_choice(call, "color") ? ORDER_TOTAL : ORDER_SELF,
                              .full_names = option_given(call, "full-names"),
                              .profile_path = reading.path};
    TRY(draw_graph(reading.selection, how, format, path));
    print_picture_path(path);
    return NULL;
}

const struct command graph_command = {
    .name = "graph",
    .summary = "draw the call graph, as PDF, SVG or PNG",
    .operands = "[PROFILE]",
    .description = "Draws who calls whom, with one box for each function that matters and the "
                   "heaviest path in red. It needs Graphviz, except for a .dot file.",
    .max_operands = 1,
    .examples = {{"auger graph -o calls.pdf", "the newest result"},
                 {"auger graph model.prof --focus solve -n 60 -o solve.png",
                  "more of one part, from cProfile's file"}},
    .option_groups = {{"Options", options}, READING_GROUPS},
    .run = run,
};
