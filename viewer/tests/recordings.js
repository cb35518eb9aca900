// Profiles that several tests look at. Each is made when it is first asked for.
import { auger, build, program, recordStages, run, save, AUGER } from "./harness.js";

export function once(name, make) {
  let isMade = false;
  return () => {
    if (!isMade) make(name);
    isMade = true;
    return name;
  };
}

export const stages = once("stages", (name) => recordStages(name, ["--wall"]));

export function recordScript(name, text, options = []) {
  const script = save(`${name}.py`, text);
  auger(["record", "-q", "-o", name, ...options, "--", "/usr/bin/python3", "-B", script]);
  return name;
}

/** Threads that queue for one lock, in update_shared. */
export const locked = once("locked", (name) => {
  const shapes = build("cc", program("threads/shapes.c"), "-pthread");
  auger(["record", "-q", "-o", name, "--wall", "--", shapes, "locked"]);
});

/** Three ranks of Open MPI, of which rank 1 computes three times as long. */
export const job = once("ranks", (name) => {
  const ranks = build("mpicc.openmpi", program("uneven_ranks.c"));
  const launch = `--allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader
    --mca btl_vader_single_copy_mechanism none --mca mpi_yield_when_idle 1 -np 3`;
  run("mpirun.openmpi", [
    ...launch.split(/\s+/),
    AUGER,
    "record",
    "-q",
    "-o",
    name,
    "--wall",
    "--",
    ranks,
  ]);
});

/** A Chrome trace. Times are in microseconds. */
export const saveTrace = (name, events) => save(name, JSON.stringify({ traceEvents: events }));
export const span = (name, ts, dur, tid = 1, more = {}) => ({
  ph: "X",
  pid: 1,
  tid,
  name,
  ts,
  dur,
  ...more,
});

/** A step that launches two kernels, and waits for them. */
export const training = once("training.json", (name) => {
  const call = (title, ts, dur, correlation) =>
    span(title, ts, dur, 1, { cat: "cuda_runtime", args: { correlation } });
  const kernel = (title, ts, dur, correlation) =>
    span(title, ts, dur, 7, { pid: 0, cat: "kernel", args: { correlation, stream: 7 } });
  saveTrace(name, [
    span("step", 0, 14090),
    span("forward", 1000, 2000),
    span("forward", 3000, 2000),
    call("cudaLaunchKernel", 1500, 500, 1),
    call("cudaLaunchKernel", 3500, 500, 2),
    call("cudaDeviceSynchronize", 6000, 7000, 3),
    kernel("multiply", 4000, 3000, 1),
    kernel("normalize", 8000, 4000, 2),
  ]);
});
