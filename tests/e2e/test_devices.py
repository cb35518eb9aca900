"""Host and device together: msprof's exports and GPU traces, generated here from one small run."""
import gzip
import json
import shutil
import sqlite3

import pytest

from harness import ask, auger, refusal, stacks, top

EPOCH_US = 1_736_410_576_000_000
PID, MAIN, QUEUE = 500, 500, 501
# Name, operator type, stream, start and duration in microseconds. The first two overlap.
KERNELS = [("aclnnMm_Core_MatMul", "MatMul", 2, 100, 200), ("Add1", "Add", 3, 250, 100),
           ("aclnnMm_Core_MatMul", "MatMul", 2, 900, 100)]
COLLECTIVE = ("hcom_allReduce__7_0_1", "hcom_allReduce_", 300, 400)
SELF_US = {"aclnnMm_Core_MatMul": 300, "Add1": 100, COLLECTIVE[0]: 400}
DEVICE_US = {"computing": 350, "communication_not_overlapped": 350, "communication": 400,
             "idle": 200, "total": 900}


def ns(microseconds):
    return (EPOCH_US + microseconds) * 1000 + 1


def stamp(microseconds):
    return f"{EPOCH_US + microseconds}.001"


def write_database(path, rank=None, slowdown=1, torch=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    strings = {}

    def name(text):
        return strings.setdefault(text, len(strings))

    def task(number, kind, stream, start, duration):
        return dict(startNs=ns(start), endNs=ns(start + duration), deviceId=3, streamId=stream,
                    connectionId=number, globalTaskId=number, taskType=name(kind))

    def call(text, thread, start, duration, connection):
        return dict(startNs=ns(start), endNs=ns(start + duration), globalTid=PID << 32 | thread,
                    name=name(text), connectionId=connection, type=50001)

    kernel, kind, start, duration = COLLECTIVE
    tables = {
        "TASK": [task(i, "KERNEL_AIVEC", *k[2:4], k[4] * slowdown) for i, k in enumerate(KERNELS)]
        + [task(10, "AI_CORE", 4, start, duration), task(11, "Notify Wait", 4, start, 300),
           task(12, "SDMA", 4, start + 300, 100), task(13, "EVENT_WAIT", 2, 300, 600)],
        "COMPUTE_TASK_INFO": 2 * [dict(globalTaskId=i, name=name(k[0]), opType=name(k[1]))
                                  for i, k in enumerate(KERNELS)],
        "COMMUNICATION_TASK_INFO": [dict(globalTaskId=i, name=name(kernel), opId=1)
                                    for i in (11, 12)],
        "COMMUNICATION_OP": [dict(opName=name(kernel), opType=name(kind), opId=1, connectionId=10,
                                  startNs=ns(start), endNs=ns(start + duration))],
        "CANN_API": [call("launch", QUEUE, 50 + 10 * i, 5, i) for i in range(3)],
        "RANK_DEVICE_MAP": [dict(rankId=-1 if rank is None else rank, deviceId=3)],
    }
    if torch:
        tables["PYTORCH_API"] = [call("/home/a/train.py(7): step", MAIN, 0, 40, None),
                                 call("aten::mm", MAIN, 10, 10, 70)]
        tables["CONNECTION_IDS"] = [dict(id=70, connectionId=0), dict(id=70, connectionId=2)]
    tables["STRING_IDS"] = [dict(id=number, value=text) for text, number in strings.items()]
    database = sqlite3.connect(path)
    database.execute("PRAGMA journal_mode = WAL")
    for table, rows in tables.items():
        database.execute(f"CREATE TABLE {table}({','.join(rows[0])})")
        database.executemany(f"INSERT INTO {table} VALUES(:{',:'.join(rows[0])})", rows)
    database.commit()
    database.close()
    return path


def event(name, pid, tid, start, duration, **args):
    return dict(ph="X", name=name, pid=pid, tid=tid, ts=stamp(start), dur=duration, args=args)


def timeline_events():
    kernel, _, start, duration = COLLECTIVE
    events = [event("aten::mm", PID, MAIN, 10, 10), event("Computing", 9, 0, 100, 250),
              event(kernel, 8, 0, start, duration), event("Notify_Wait", 8, 1, start, 300),
              event(kernel, 7, 4, start, duration, **{"Task Type": "FFTS_PLUS"}),
              event("EVENT_WAIT", 7, 2, 300, 600, **{"Task Type": "EVENT_WAIT"}),
              dict(ph="s", cat="async_npu", id=1, pid=PID, tid=MAIN, ts=stamp(10)),
              dict(ph="f", cat="async_npu", id=1, pid=7, tid=2, ts=stamp(100))]
    for i, (name, _, stream, start, duration) in enumerate(KERNELS):
        events += [event(name, 7, stream, start, duration, connection_id=i),
                   event("Node@launch", 6, QUEUE, 50 + 10 * i, 5, connection_id=i)]
    lanes = {PID: "Python", 6: "CANN", 7: "Ascend Hardware", 8: "HCCL", 9: "Overlap Analysis"}
    return events + [dict(ph="M", name="process_name", pid=pid, args={"name": name})
                     for pid, name in lanes.items()] + [
        dict(ph="M", name="thread_name", pid=8, tid=tid, args={"name": name})
        for tid, name in enumerate(["Group 1 Communication", "Plane 0"])]


def kernel_table(header):
    rows = [(name, kind, "AI_CORE", stream, start, duration)
            for name, kind, stream, start, duration in KERNELS]
    rows.append((*COLLECTIVE[:2], "HCCL", "N/A", *COLLECTIVE[2:]))
    return header + ",Input Shapes\r\n" + "".join(
        f'{name},{kind},{core},{stream},"{stamp(start)}\t",{duration}.0,"""2,3;4"""\r\n'
        for name, kind, core, stream, start, duration in rows)


OP_SUMMARY = "Op Name,OP Type,Task Type,Stream ID,Task Start Time(us),Task Duration(us)"
TEXT_EXPORTS = {
    "trace_view.json": json.dumps(timeline_events()),
    "op_summary.csv": kernel_table(OP_SUMMARY),
    "kernel_details.csv": kernel_table(
        "Name,Type,Accelerator Core,Stream ID,Start Time(us),Duration(us)"),
    "task_time.csv": kernel_table(
        "kernel_name,other,kernel_type,stream_id,task_start(us),task_time(us)")
    + f"N/A,,EVENT_WAIT,2,{stamp(300)},600,\r\n",
}


def self_us(profile, *filters):
    return {row["function"]: round(row["self"] * 1e6, 3)
            for row in top(profile, *filters)["rows"] if row["self"]}


def device_us(profile):
    [device] = ask("ranks", profile)["devices"]
    return {key: round(device[key] * 1e6, 3) for key in DEVICE_US}


def folded(profile):
    return {";".join(frames): round(seconds * 1e6) for frames, seconds in stacks(profile)}


@pytest.mark.parametrize("name", ["msprof.db", *TEXT_EXPORTS])
def test_every_export_of_one_run_gives_the_same_times(tmp_path, name):
    path = tmp_path / name
    if name in TEXT_EXPORTS:
        path.write_text(TEXT_EXPORTS[name])
    else:
        write_database(path)
    packed = tmp_path / "packed"
    packed.write_bytes(gzip.compress(path.read_bytes()))
    auger("export", "db", path, "-o", tmp_path / "summary.db")
    for profile in (path, packed, tmp_path / "summary.db", tmp_path):
        assert self_us(profile) == SELF_US
        assert device_us(profile) == DEVICE_US


def test_kernels_hang_under_the_call_that_launched_them(tmp_path):
    assert folded(write_database(tmp_path / "a.db")) == {
        "step (train.py:7);aten::mm;MatMul;aclnnMm_Core_MatMul": 300, "launch;Add;Add1": 100,
        "hcom_allReduce_;hcom_allReduce__7_0_1": 400}
    assert self_us(tmp_path / "a.db", "--metric", "host") == {
        "step": 30, "aten::mm": 10, "launch": 15}
    assert self_us(tmp_path / "a.db", "--time", "0.00095:") == {"aclnnMm_Core_MatMul": 50}
    auger("export", "db", tmp_path / "a.db", "-o", tmp_path / "summary.db")
    assert sqlite3.connect(tmp_path / "summary.db").execute(
        "SELECT DISTINCT task.function, host.function FROM spans task JOIN spans host "
        "USING (correlation) WHERE task.metric = 'device' AND host.metric = 'host' ORDER BY 1"
    ).fetchall() == [("Add1", "launch"), ("aclnnMm_Core_MatMul", "aten::mm")]


def test_threads_shows_the_time_of_the_host(tmp_path):
    write_database(path := tmp_path / "msprof_1.db")
    assert ask("threads", path) == ask("threads", path, "--metric", "host")
    assert ask("threads", path)["total"] > 0


def test_a_folder_is_read_from_its_newest_slices_with_types_from_the_table(tmp_path):
    output = tmp_path / "PROF_000001_x/mindstudio_profiler_output"
    output.mkdir(parents=True)
    events = timeline_events()
    for number, part in enumerate((events[:9], events[9:])):
        for time in (20250101000000, 20250102000000 + number):
            (output / f"msprof_slice_{number}_{time}.json").write_text(json.dumps(part))
    (output / "op_summary_20250102000000.csv").write_text(TEXT_EXPORTS["op_summary.csv"])
    assert folded(output.parent) == {
        "aten::mm;MatMul;aclnnMm_Core_MatMul": 200, "Node@launch;MatMul;aclnnMm_Core_MatMul": 100,
        "Node@launch;Add;Add1": 100, "hcom_allReduce_;hcom_allReduce__7_0_1": 400}


def test_tables_of_totals_keep_host_and_device_apart(tmp_path):
    (tmp_path / "op_statistic_1.csv").write_text(
        "Device_id,OP Type,Core Type,Count,Total Time(us)\n"
        "0,Add,AI_CORE,3,30.5\n0,Add,AI_CPU,1,9\n")
    (tmp_path / "api_statistic_1.csv").write_text(
        "Level,API Name,Time(us),Count\nacl,aclrtSynchronize,1000,2\n")
    [row] = top(tmp_path)["rows"]
    assert (row["function"], row["self"], row["calls"]) == ("Add", 39.5e-6, 4)
    assert self_us(tmp_path, "--metric", "host") == {"aclrtSynchronize": 1000}
    refusal("top", tmp_path, "--time", "0:1")


def test_a_table_saved_by_a_spreadsheet_keeps_its_totals(tmp_path):
    rows = [f"{name};{kind};AI_CORE;{stream};1,73641E+15;{duration},0"
            for name, kind, stream, _, duration in KERNELS]
    rows.append("Total;;;;;400,0")
    (tmp_path / "a.csv").write_text("\n".join([OP_SUMMARY.replace(",", ";"), *rows, ""]),
                                    encoding="utf-8-sig")
    assert self_us(tmp_path / "a.csv") == {"aclnnMm_Core_MatMul": 300, "Add1": 100}
    assert "no device timeline" in refusal("ranks", tmp_path / "a.csv")
    (tmp_path / "b.csv").write_text(f"{OP_SUMMARY.replace(',', ';')}\n"
                                    f'a;"A\nof two lines";AI_CORE;2;{stamp(0)};53,741\n'
                                    f"b;B;AI_CORE;2;{stamp(60)};6,5\n")
    assert self_us(tmp_path / "b.csv") == {"a": 53.741, "b": 6.5}


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns)
            for path in folder.rglob("*") if path.is_file()}


def test_a_parent_folder_is_a_cluster_and_is_never_written_to(tmp_path):
    write_database(tmp_path / "PROF_a/msprof_20250101000000.db", rank=1, slowdown=3)
    write_database(tmp_path / "b_ascend_pt/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_0.db")
    write_database(tmp_path / "b_ascend_pt/PROF_b/msprof_20250101000000.db", torch=False)
    (tmp_path / "PROF_c/device_0/data").mkdir(parents=True)
    before = contents(tmp_path)
    assert self_us(tmp_path, "--rank", "0") == SELF_US
    assert self_us(tmp_path)["Add1"] == 400
    assert "PROF_c is left out" in auger("top", tmp_path).stderr
    assert ask("ranks", tmp_path)["slowest_rank"] == 1
    assert contents(tmp_path) == before
    auger("import", "--cluster", "-dir", tmp_path)
    assert set(contents(tmp_path).items()) > set(before.items())
    shutil.rmtree(tmp_path / "PROF_a")
    assert self_us(tmp_path) == SELF_US


def test_what_cannot_be_read_gets_one_line(tmp_path):
    (tmp_path / "PROF_1/host/data").mkdir(parents=True)
    for folder in (tmp_path, tmp_path / "PROF_1"):
        assert f"msprof --export=on --output={tmp_path}/PROF_1" in refusal("top", folder)
    path = write_database(tmp_path / "a.db")
    whole = path.read_bytes()
    for length in (100, 5000, len(whole) // 2, len(whole) - 4096, len(whole) - 1):
        path.write_bytes(whole[:length])
        assert "damaged" in refusal("top", path)
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE t(a)")
    assert "another program" in refusal("top", tmp_path / "other.db")


def test_a_gpu_trace_gets_the_same(tmp_path):
    def gpu_event(category, name, pid, tid, start, duration, **args):
        return dict(ph="X", cat=category, name=name, pid=pid, tid=tid, ts=start, dur=duration,
                    args=args)

    events = [gpu_event("python_function", "train.py(7): step", PID, MAIN, 0, 60),
              gpu_event("cpu_op", "aten::mm", PID, MAIN, 0, 50),
              gpu_event("cuda_runtime", "cudaLaunchKernel", PID, MAIN, 10, 5, correlation=8),
              gpu_event("gpu_user_annotation", "step", 0, 7, 100, 900),
              gpu_event("kernel", "void gemm<float>(int)", 0, 7, 100, 250, correlation=8),
              gpu_event("kernel", "ncclDevKernel_AllReduce(int)", 0, 9, 300, 400, stream=9),
              gpu_event("gpu_memcpy", "Memcpy DtoH (Device -> Pinned)", 0, 7, 700, 0, stream=7),
              gpu_event("kernel", "add", 0, 7, 900, 100, stream=7)]
    path = tmp_path / "trace.json"
    path.write_text(json.dumps({"distributedInfo": {"rank": 5}, "traceEvents": events}))
    assert folded(path) == {"step (train.py:7);aten::mm;cudaLaunchKernel;gemm<float>": 250,
                            "ncclDevKernel_AllReduce": 400, "add": 100}
    assert device_us(path) == DEVICE_US
    assert top(path, "--metric", "wall", "--rank", "5")["total"] == 60e-6
