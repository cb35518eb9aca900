#include "unit.h"

#include "base/demangle.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/safe/clock.h"
#include "symbols/elf_file.h"
#include "symbols/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>

enum { ADDRESS_COUNT = 400, FIRST_ADDRESS = 0x1000, ADDRESS_STEP = 3 };

static char folder[] = "/tmp/auger-symbols-XXXXXX";
static char *sample_path, *packed_path;
static uint64_t addresses[ADDRESS_COUNT];

static int build_samples(UNUSED void **state) {
    for (size_t i = 0; i < ADDRESS_COUNT; i++)
        addresses[i] = FIRST_ADDRESS + ADDRESS_STEP * i;
    if (!mkdtemp(folder))
        return -1;
    sample_path = path_join(folder, "shapes");
    packed_path = path_join(folder, "packed");
    SCOPED_FREE char *command =
        string_format("g++ -O2 -g -fPIE -pie -o %s '%s/programs/symbols/shapes.cc' && "
                      "objcopy --compress-debug-sections %s %s",
                      sample_path, TESTS_FOLDER, sample_path, packed_path);
    return system(command);
}

static int remove_samples(UNUSED void **state) {
    unlink(sample_path);
    unlink(packed_path);
    return rmdir(folder);
}

static struct symbol_request request_for(const char *path) {
    return (struct symbol_request){.binary = {.path = path, .build_id = ""},
                                   .held_fd = -1,
                                   .addresses = addresses,
                                   .address_count = ADDRESS_COUNT};
}

// Checks what every result must hold, and returns how many frames have that name.
static size_t count_named(struct symbol_request request, enum binary_status *status,
                          const char *name) {
    SCOPED(symbol_result_deinit) struct symbol_result result;
    symbols_resolve(&request, &result);
    *status = result.status;
    assert_int_equal(result.first_frame.count, request.address_count + 1);
    for (size_t i = 0; i < request.address_count; i++)
        assert_true(result.first_frame.items[i] < result.first_frame.items[i + 1]);
    size_t count = 0;
    vector_for_each (frame, &result.frames) {
        assert_true(frame->name[0] && frame->signature[0] && frame->file && frame->definition_file);
        assert_true(result.status == BINARY_FOUND || frame->is_unnamed);
        count += string_equals(frame->name, name);
    }
    return count;
}

static void assert_status(struct symbol_request request, enum binary_status expected) {
    enum binary_status status;
    assert_int_equal(count_named(request, &status, "main") > 0, expected == BINARY_FOUND);
    assert_int_equal(status, expected);
}

static void names_are_readable(UNUSED void **state) {
    static const char *const cases[][3] = {
        {"malloc@@GLIBC_2.2.5", "malloc"},
        {"solve.constprop.0.isra.0.cold", "solve"},
        {"step.lto_priv.3", "step"},
        {"nested.2", "nested"},
        {"main._omp_fn.1", "main._omp_fn.1"},
        {"_Z4stepi._omp_fn.0.cold", "step._omp_fn.0", "step(int)._omp_fn.0"},
        {"_Z4stepi@plt", "step@plt", "step(int)@plt"},
        {"_Z3maxIiET_S0_S0_.part.0", "max<int>", "int max<int>(int, int)"},
        {"_ZNK1AclEi", "A::operator()", "A::operator()(int) const"},
        {"_ZN1AlsEi", "A::operator<<", "A::operator<<(int)"},
        {"_Znwm", "operator new", "operator new(unsigned long)"},
        {"_ZN1A4nameB5cxx11Ev", "A::name", "A::name[abi:cxx11]()"},
        {"_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f", "(anonymous namespace)::f()"},
        {"_ZZNK1A1fEiENKUldE0_clEd", "A::f::{lambda#2}::operator()",
         "A::f(int) const::{lambda(double)#2}::operator()(double) const"},
        {"_ZNSt8functionIFviEE4swapEv", "std::function<void (int)>::swap",
         "std::function<void (int)>::swap()"},
        {"_ZThn8_N1A1fEi", "non-virtual thunk to A::f", "non-virtual thunk to A::f(int)"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.1234", "core::fmt::write"},
        {"_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"},
        {"__heat_flow_MOD_step", "heat_flow::step"},
        {"heat_flow_mp_step_", "heat_flow::step"},
        {"_QMheat_flowPstep", "heat_flow::step"},
        {"_QMheatFstepPinner", "heat::step::inner"},
        {"gmp_mp_init", "gmp_mp_init"},
        {"dgemm_", "dgemm_"},
        {"main.(*Grid).Step.func1", "main.(*Grid).Step.func1"},
        {"runtime.memmove.abi0", "runtime.memmove"},
        {"gopkg.in/yaml%2ev3.init.0", "gopkg.in/yaml.v3.init.0"},
        {"_Znonsense", "_Znonsense"},
        {"", ""},
    };
    SCOPED_TEXT name = {0};
    SCOPED_TEXT signature = {0};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        demangle(cases[i][0], &name, &signature);
        assert_string_equal(text_string(&name), cases[i][1]);
        assert_string_equal(text_string(&signature), cases[i][2] ?: cases[i][1]);
    }
}

static void huge_names_are_bounded(UNUSED void **state) {
    SCOPED_TEXT symbol = {0};
    SCOPED_TEXT name = {0};
    SCOPED_TEXT signature = {0};
    text_append(&symbol, "_Z1f");
    for (int i = 0; i < 400; i++)
        text_append(&symbol, "5Point");
    assert_true(demangle(symbol.bytes, &name, &signature));
    assert_true(string_ends_with(signature.bytes, "Point, Point)"));

    // Each parameter is a pair of the one before it.
    text_truncate(&symbol, 0);
    text_append(&symbol, "_Z1f1PIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
        text_printf(&symbol, "S_IS%c_S%c_E", *digit, *digit);
    assert_true(demangle(symbol.bytes, &name, &signature));
    assert_string_equal(signature.bytes, "f");
}

static void only_the_build_that_ran_gives_names(UNUSED void **state) {
    struct stat status;
    assert_int_equal(stat(sample_path, &status), 0);
    struct symbol_request request = request_for(sample_path);
    request.binary.size_bytes = status.st_size;
    request.binary.mtime_ns = timespec_to_ns(status.st_mtim);
    assert_status(request, BINARY_FOUND);
    request.binary.mtime_ns++;
    assert_status(request, BINARY_CHANGED);
    request.binary.build_id = "0123";
    assert_status(request, BINARY_CHANGED);

    SCOPED(elf_file_deinit) struct elf_file file;
    assert_true(elf_file_from_fd(&file, open_regular_file(sample_path)));
    SCOPED_FREE char *build_id = elf_file_build_id(&file);
    request.binary.build_id = build_id;
    assert_status(request, BINARY_FOUND);
    assert_true(binary_matches(&request.binary, file.fd));
    request.binary.path = "/no/such/file";
    assert_status(request, BINARY_MISSING);
    request.held_fd = file.fd;
    assert_status(request, BINARY_FOUND);
}

static void special_files_do_not_block(UNUSED void **state) {
    SCOPED_FREE char *fifo = path_join(folder, "fifo");
    assert_int_equal(mkfifo(fifo, 0600), 0);
    const char *paths[] = {fifo, folder, "/dev/zero", TESTS_FOLDER "/programs/symbols/shapes.cc"};
    for (size_t i = 0; i < ARRAY_COUNT(paths); i++)
        assert_status(request_for(paths[i]), BINARY_UNREADABLE);
    unlink(fifo);
}

static void the_vdso_is_named_from_its_image(UNUSED void **state) {
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!image || !vdso)
        skip();
    const uint8_t *code = dlsym(vdso, "__vdso_clock_gettime");
    uint64_t address = code - (const uint8_t *)image;
    struct symbol_request request = {.binary = {.path = "[vdso]", .build_id = ""},
                                     .held_fd = -1,
                                     .image = image,
                                     .image_size =
                                         image->e_shoff + image->e_shnum * image->e_shentsize,
                                     .addresses = &address,
                                     .address_count = 1};
    enum binary_status status;
    assert_int_equal(count_named(request, &status, "__vdso_clock_gettime"), 1);
    struct cursor jump = cursor_over(code, 5);
    if (cursor_u8(&jump) == 0xe9) {
        address += 5 + (int32_t)cursor_u32(&jump);
        assert_int_equal(count_named(request, &status, "__vdso_clock_gettime"), 1);
    }
}

static void damaged_files_never_crash(UNUSED void **state) {
    uint64_t seed = 1;
    const char *rounds = getenv("AUGER_DAMAGE_ROUNDS") ?: "600";
    for (int round = 0; round < atoi(rounds); round++) {
        SCOPED_TEXT bytes = {0};
        assert_true(read_file(round % 8 ? sample_path : packed_path, &bytes));
        for (uint64_t i = 1 + random_below(&seed, 200); i > 0; i--)
            bytes.bytes[random_below(&seed, bytes.length)] = (char)random_next(&seed);
        struct symbol_request request = request_for("damaged");
        request.image = bytes.bytes;
        request.image_size = round % 5 ? bytes.length : random_below(&seed, bytes.length);
        enum binary_status status;
        count_named(request, &status, "main");
    }
}

static void count_in_thread(size_t index, void *counts) {
    enum binary_status status;
    ((size_t *)counts)[index] =
        count_named(request_for(index % 2 ? sample_path : packed_path), &status, "geometry::twice");
}

static void threads_get_the_same_answer(UNUSED void **state) {
    size_t counts[32];
    parallel_for(ARRAY_COUNT(counts), count_in_thread, counts);
    for (size_t i = 0; i < ARRAY_COUNT(counts); i++)
        assert_true(counts[i] > 0 && counts[i] == counts[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_readable),
        cmocka_unit_test(huge_names_are_bounded),
        cmocka_unit_test(only_the_build_that_ran_gives_names),
        cmocka_unit_test(special_files_do_not_block),
        cmocka_unit_test(the_vdso_is_named_from_its_image),
        cmocka_unit_test(damaged_files_never_crash),
        cmocka_unit_test(threads_get_the_same_answer),
    };
    return cmocka_run_group_tests(tests, build_samples, remove_samples);
}
