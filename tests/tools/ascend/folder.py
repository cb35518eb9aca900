"""Writes what a Recorder holds as a PROF_ folder."""

import csv
import json
import struct
from dataclasses import astuple, fields
from datetime import datetime, timezone
from pathlib import Path

from .recorder import (DEVICE_TICK_NS, EPOCH_US, HOST_TICK_NS, STARS_MAGIC, SYNC_AT_NS,
                       SYNC_DIFF_TICKS, Recorder, Truth)


def write_file(path: Path, content: bytes) -> None:
    """Write a file and the .done marker that says the collector has closed it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.with_name(path.name + ".done").write_text(f"filesize:{len(content)}\n")


def write_host_slices(stem: Path, records: list[bytes], limit: int) -> None:
    """Host slices end between records (or lines), once they have reached the limit."""
    slices = [bytearray()]
    for record in records:
        if len(slices[-1]) >= limit:
            slices.append(bytearray())
        slices[-1] += record
    for number, content in enumerate(slices):
        write_file(Path(f"{stem}.slice_{number}"), bytes(content))


def write_device_slices(stem: Path, content: bytes, limit: int) -> None:
    """Device slices end at the limit, even in the middle of a record."""
    for number, first in enumerate(range(0, len(content), limit)):
        write_file(Path(f"{stem}.slice_{number}"), content[first:first + limit])


def moment(recorder: Recorder, time: int, edge: str) -> dict[str, str]:
    """The contents of start_info (edge "Begin") or end_info (edge "End")."""
    micros = EPOCH_US + time // 1000
    date = datetime.fromtimestamp(micros // 10**6, timezone.utc).replace(microsecond=micros % 10**6)
    info = {f"collection{what}{side}": "" for what in ("Date", "Time") for side in ("Begin", "End")}
    info[f"collectionDate{edge}"] = date.strftime("%Y-%m-%d %H:%M:%S.%f")
    info[f"collectionTime{edge}"] = str(micros)
    info["clockMonotonicRaw"] = str(recorder.monotonic_base + time)
    return info


def write_metadata(recorder: Recorder, folder: Path, is_device: bool) -> None:
    """Write the JSON and clock files of the host folder or of the device folder."""
    options = recorder.options
    counts_ticks = options.host_clock == "counter"
    device_info = {
        "id": recorder.device, "ai_core_num": 24, "aiv_num": 48, "ai_cpu_core_num": 6,
        "hwts_frequency": str(1000 // DEVICE_TICK_NS), "aic_frequency": "1800",
        "aiv_frequency": "1800",
    }
    devices = str(recorder.device) if is_device else "64"
    info = {
        "version": "1.0", "jobInfo": "NA", "hostname": "node0", "hostUid": "1234567890",
        "pid": str(recorder.pid), "pid_name": "python3", "rank_id": recorder.rank,
        "platform_version": "5", "drvVersion": 0x072400, "cannVersion": "8.2.0", "devices": devices,
        "memoryTotal": 1 << 30, "netCard": [], "netCardNums": 0, "cpuNums": 1, "sysClockFreq": 100,
        "CPU": [{"Id": 0, "Frequency": f"{1000 / HOST_TICK_NS:f}" if counts_ticks else ""}],
        "DeviceInfo": [device_info] if is_device else [],
    }
    sample: dict[str, object] = {"devices": devices, "profLevel": f"l{options.level}",
                                 "llc_profiling": ""}
    for unit in ("ai_core", "aiv"):
        sample[f"{unit}_profiling"] = "off"
        sample[f"{unit}_profiling_mode"] = "task-based"
        sample[f"{unit}_metrics"] = sample[f"{unit}_profiling_events"] = ""
    sample["aicore_sampling_interval"] = sample["aiv_sampling_interval"] = 10

    def clock(monotonic: int, counter: int) -> str:
        return f"clock_monotonic_raw: {monotonic}\ncntvct: {counter}\n"

    suffix = f".{recorder.device}" if is_device else ""
    diff = SYNC_DIFF_TICKS if is_device and counts_ticks else 0
    read_at = SYNC_AT_NS - diff * HOST_TICK_NS
    files = {
        "sample.json": json.dumps(sample),
        "info.json" + suffix: json.dumps(info),
        "start_info" + suffix: json.dumps(moment(recorder, 0, "Begin")),
        "end_info" + suffix: json.dumps(moment(recorder, recorder.now, "End")),
        "host_start.log" + suffix: (f"[Device{recorder.device}]\n" if is_device else "[Host]\n")
        + clock(recorder.monotonic_base + read_at, recorder.host_stamp(read_at))
        + f"cntvct_diff: {diff}\n",
    }
    if is_device:
        counter = recorder.device_stamp(SYNC_AT_NS)
        files["dev_start.log" + suffix] = clock(counter * DEVICE_TICK_NS, counter)
    for name, text in files.items():
        write_file(folder / name, text.encode())


def write_profile(recorder: Recorder, parent: Path) -> Path:
    """Write the PROF_ folder inside `parent`, which must not hold it yet, and return its path."""
    folder = parent / f"PROF_000001_20250615150640000_{recorder.pid:08d}SYNTHETI"
    folder.mkdir(parents=True)
    host, device = folder / "host", folder / f"device_{recorder.device}"
    write_metadata(recorder, host, is_device=False)
    write_metadata(recorder, device, is_device=True)

    limit = recorder.options.slice_bytes
    dictionaries = {
        "unaging.additional.hash_dic": [
            f"{number}:{text}\n".encode() for text, number in recorder.hashes.items()
        ],
        "unaging.additional.type_info_dic": [
            f"{level}_{number}:{name}\n".encode()
            for (level, name), number in recorder.types.items()
        ],
    }
    for name, records in {**recorder.host_files, **dictionaries}.items():
        write_host_slices(host / "data" / name, records, limit)

    logs = b"".join(
        struct.pack("<HH", word | serial % 16 << 6, STARS_MAGIC) + rest
        for serial, (_, word, rest) in enumerate(sorted(recorder.logs))
    )
    flips = b"".join(flip for _, flip in sorted(recorder.flips))
    write_device_slices(device / "data" / f"stars_soc.data.{recorder.device}", logs, limit)
    write_device_slices(device / "data" / f"ts_track.data.{recorder.device}", flips, limit)
    return folder


def write_truth(recorder: Recorder, path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(field.name for field in fields(Truth))
        writer.writerows(map(astuple, sorted(recorder.truth, key=lambda row: row.start_ns)))
