// Apart from profiled.c, which may then be a library that brings the profiler with it.
int run_case(const char *name);

int main(int argc, char **argv) {
    return argc == 2 ? run_case(argv[1]) : 2;
}
