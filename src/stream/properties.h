// The keys of ENTRY_PROPERTY. A number is written in decimal; of equal keys the last counts. Plain
// data, used in the signal handler: no lock, no allocation, no exit.
#pragma once

// In any stream.
#define PROPERTY_HOST "host"
#define PROPERTY_COMMAND "command"
#define PROPERTY_NOTE_PREFIX "note:" // and the note's kind; the value is for the user

// In a process's stream.
#define PROPERTY_PROCESS_NAME "name"
#define PROPERTY_THREAD_NAME_PREFIX "thread:" // and its entry's id; a name from Python or ITT
#define PROPERTY_VARIABLE_PREFIX "env:"       // and one of these, by which launchers tell a rank
// clang-format off
#define LAUNCHER_VARIABLES \
    "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_SIZE", \
    "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_ID", "SLURM_PTY_PORT", \
    "RANK", "WORLD_SIZE", "LOCAL_RANK", "PMI_ID", "PMI_JOBID", "MPI_LOCALNRANKS", \
    "FLUX_TASK_RANK", "FLUX_JOB_SIZE"
// Or one of these, which say how many threads libraries use and how they wait.
#define THREAD_VARIABLES \
    "OMP_NUM_THREADS", "OMP_WAIT_POLICY", "OMP_SCHEDULE", "OMP_PROC_BIND", "GOMP_SPINCOUNT", \
    "KMP_BLOCKTIME", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", \
    "NUMBA_NUM_THREADS", "POLARS_MAX_THREADS"
// clang-format on

// In the run's stream, at its start.
#define PROPERTY_WORKING_FOLDER "working_folder"
#define PROPERTY_STREAM_FOLDER "stream_folder" // where the streams grow, if that is not raw/
#define PROPERTY_RAW_FOLDER "raw_folder"       // and then, where they are to go
#define PROPERTY_COMMAND_PID "command_pid"
#define PROPERTY_RATE_HZ "rate_hz"
#define PROPERTY_TIMER_REASON "timer_reason" // why no perf events are used, as a clause
#define PROPERTY_SIGNAL_NS "signal_ns"       // what the kernel takes to deliver one
#define PROPERTY_CPU_COUNT "cpu_count"
#define PROPERTY_MACHINE_CPU_COUNT "machine_cpu_count"
#define PROPERTY_VECTOR_BITS "vector_bits"
#define PROPERTY_DURATION_NS "duration_ns" // after which sampling stops
#define PROPERTY_SAMPLES_WAITS "samples_waits"
#define PROPERTY_SAMPLES_ALLOCATIONS "samples_allocations"
#define PROPERTY_MEMORY_LIMIT_BYTES "memory_limit_bytes"
#define PROPERTY_ADDRESS_LIMIT_BYTES "address_limit_bytes" // written once a process is near it
#define PROPERTY_COUNTER "counter" // the name of an event of -e; all of these count, in order
#define PROPERTY_IS_SNAPSHOT "is_snapshot"
#define PROPERTY_IGNORES_CHILDREN "ignores_children"
#define PROPERTY_NO_PYTHON "no_python" // leave Python frames out of the profile
#define PROPERTY_MINE "mine" // a word of --mine; all of these and the next count, in order
#define PROPERTY_LIBRARY "library"
#define PROPERTY_NO_SOURCE "no_source" // keep the text of source files out of the database

// In the run's stream, under a launcher.
#define PROPERTY_RANK "rank"
#define PROPERTY_RANK_COUNT "rank_count"
#define PROPERTY_JOB "job"
#define PROPERTY_RECORDED_RANKS "recorded_ranks"

// In the run's stream, at its end.
#define PROPERTY_EXIT_STATUS "exit_status"
#define PROPERTY_EXIT_SIGNAL "exit_signal"
#define PROPERTY_USER_NS "user_ns"
#define PROPERTY_SYSTEM_NS "system_ns"
#define PROPERTY_PEAK_MEMORY_BYTES "peak_memory_bytes"
#define PROPERTY_MEMORY_KILLS "memory_kills"
#define PROPERTY_MACHINE_BUSY_NS "machine_busy_ns"
#define PROPERTY_MACHINE_STOLEN_NS "machine_stolen_ns"
#define PROPERTY_QUEUED_NS "queued_ns"
#define PROPERTY_CPU_QUOTA_NS "cpu_quota_ns"     // of CPU time in each second
#define PROPERTY_VISITED_FOLDER "visited_folder" // a process worked there; all of these count
