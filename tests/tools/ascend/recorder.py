"""Turns one rank's calls and tasks into the records that msprof's collector writes."""

from __future__ import annotations

import argparse
import hashlib
import random
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .operations import (ALL_REDUCE_COUNT, FORMAT_ND, GROUP, HCCL_FP32, SQE_OF_TASK, Core, Operator,
                         Task, Transfer)

# Simulated time is in nanoseconds since collection began, always a multiple of DEVICE_TICK_NS.
EPOCH_US = 1_750_000_000_000_000
HOST_TICK_NS = 10
DEVICE_TICK_NS = 20
SYNC_AT_NS = 200_000  # when the host and device counters were read together
SYNC_DIFF_TICKS = 1_500

HOST_MAGIC = 0x5A5A
STARS_MAGIC = 0x6BD3
NO_CONTEXT = 0xFFFF_FFFF
UNSET = 0xFFFF_FFFF
LAST_TASK_ID = 65_534

ACL, NODE, HCCL, RUNTIME = 20_000, 10_000, 5_500, 5_000


@dataclass(frozen=True)
class Truth:
    """What a correct reader must recover for one device interval."""

    stream: int
    task: int
    batch: int
    context: int
    host_type: str
    name: str
    op_type: str
    thread: int
    start_ns: int
    duration_ns: int


@dataclass
class Stream:
    """Numbering and occupancy of one device stream."""

    next_id: int
    batch: int = 0
    free_at: int = 0


class Recorder:
    """Keeps one rank's clocks, and accumulates the contents of its data files."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.rank: int = options.rank
        self.device: int = options.rank % 8
        self.pid = 41_000 + 100 * self.rank
        self.random = random.Random(f"{options.seed}/{self.rank}")
        self.monotonic_base = 876_000_000_000_000 + self.rank * 3_000_000_000
        self.host_base = 91_000_000_000_000 + self.rank * 700_000_003
        self.device_base = 7_500_000_000_000 + self.rank * 900_000_007
        self.now = 0
        self.thread = self.pid
        self.remaining: int = options.tasks
        self.streams: dict[int, Stream] = defaultdict(lambda: Stream(options.first_task_id))
        self.host_files: dict[str, list[bytes]] = defaultdict(list)
        self.hashes: dict[str, int] = {}
        self.types = {(RUNTIME, task.name): task.value for task in Task}
        self.logs: list[tuple[int, int, bytes]] = []  # time, first word, bytes 4 onward
        self.flips: list[tuple[int, bytes]] = []
        self.truth: list[Truth] = []

    # Clocks and dictionaries.

    def host_stamp(self, time: int) -> int:
        if self.options.host_clock == "monotonic":
            return self.monotonic_base + time
        return self.host_base + time // HOST_TICK_NS

    def device_stamp(self, time: int) -> int:
        return self.device_base + time // DEVICE_TICK_NS

    def jitter(self, nanos: float) -> int:
        ticks = round(nanos * self.random.uniform(0.9, 1.1) / DEVICE_TICK_NS)
        return max(1, ticks) * DEVICE_TICK_NS

    def hash_of(self, text: str) -> int:
        """Readers treat these ids as opaque, so any 64-bit function of the text will do."""
        if text and text not in self.hashes:
            digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
            self.hashes[text] = int.from_bytes(digest, "little")
        return self.hashes.get(text, 0)

    def type_of(self, level: int, name: str, number: int) -> int:
        return self.types.setdefault((level, name), number)

    # Host records.

    @contextmanager
    def api(self, level: int, name: str, number: int, item: str = "") -> Iterator[None]:
        """Time a host call. It is written when it ends, so inner calls precede outer ones."""
        begin = self.now
        self.now += self.jitter(600)
        yield
        self.now += self.jitter(900)
        if self.options.level > 0 or level in (NODE, HCCL):
            self.host_files["aging.api_event.data"].append(
                struct.pack("<HHIIIQQQ", HOST_MAGIC, level, self.type_of(level, name, number),
                            self.thread, 0, self.host_stamp(begin), self.host_stamp(self.now),
                            self.hash_of(item))
            )
        self.now += self.jitter(200)

    def record(self, file: str, level: int, number: int, body: bytes) -> None:
        """Append a compact or additional record, stamped with the current time and thread."""
        _, family, name = file.split(".")
        head = struct.pack("<HHIIIQ", HOST_MAGIC, level, self.type_of(level, name, number),
                           self.thread, len(body), self.host_stamp(self.now))
        self.host_files[file].append((head + body).ljust(64 if family == "compact" else 256, b"\0"))

    def track(self, stream_id: int, task: Task, kernel: str = "", extra: bytes = b"") -> int:
        """Give the stream's next id to a task and record its submission."""
        stream = self.streams[stream_id]
        task_id, stream.next_id = stream.next_id, stream.next_id + 1
        body = struct.pack("<HHHHQQ16s", self.device, stream_id, task_id, stream.batch, task,
                           self.hash_of(kernel), extra)
        self.record("aging.compact.task_track", RUNTIME, 802, body)
        return task_id

    def describe(self, name: str, op_type: str, core: Core, blocks: int) -> None:
        if self.options.level > 0:
            body = struct.pack("<QIQII", self.hash_of(name), core, self.hash_of(op_type), blocks, 0)
            self.record("aging.compact.node_basic_info", NODE, 0, body)

    def describe_tensors(self, name: str, op: Operator) -> None:
        entries = [
            struct.pack("<11I", direction, FORMAT_ND, data_type, *shape, *[0] * (8 - len(shape)))
            for direction, tensors in enumerate((op.inputs, op.outputs))
            for data_type, shape in tensors
        ]
        for first in range(0, len(entries) if self.options.level > 0 else 0, 5):
            part = entries[first:first + 5]
            body = struct.pack("<QI220s", self.hash_of(name), len(part), b"".join(part))
            self.record("aging.additional.tensor_info", NODE, 1, body)

    def describe_contexts(self, level: int, name: str, ids: tuple[int, ...]) -> None:
        body = struct.pack(f"<QI{len(ids)}I", self.hash_of(name), len(ids), *ids)
        self.record("aging.additional.context_id_info", level, 4, body)

    def describe_transfer(self, step: Transfer, context: int) -> None:
        if self.options.level == 0:
            return
        moves_data = step.task is Task.MEMCPY_ASYNC
        peer = (self.rank + 1) % self.options.ranks if step.remote else self.rank
        body = struct.pack(
            "<3Q6IQ2Id3Q6I",
            self.hash_of(step.name), self.hash_of("AllReduce_" + GROUP), self.hash_of(GROUP),
            self.rank, peer, self.options.ranks, 1, 0, context,
            0 if moves_data else 0x1_0000_0040, 0, 0, float(step.micros or 1),
            0, 0, 4 * ALL_REDUCE_COUNT if moves_data else 0,
            0 if step.name == "Reduce_Inline" else UNSET, HCCL_FP32 if moves_data else UNSET,
            int(step.remote) if moves_data else UNSET, 0 if moves_data else 2, UNSET, 0,
        )
        self.record("aging.additional.hccl_info", HCCL, 0, body)

    # Device records.

    def id_words(self, stream_id: int, task_id: int, task: Task) -> tuple[int, int]:
        """Encode the two id words of a device log, using every form a reader must undo."""
        is_kernel = task.name.startswith("KERNEL")
        if self.options.expanded_streams:
            if is_kernel:
                return 0x8000 | task_id & 0x7FFF, task_id & 0x8000 | stream_id
        elif is_kernel:
            return 0x2000 | task_id & 0x0FFF, task_id & 0xF000 | stream_id
        elif task is Task.EVENT_RECORD:
            return 0x1000 | task_id & 0xE000 | stream_id, task_id & 0x1FFF
        return stream_id, task_id

    def execute(self, stream_id: int, task_id: int, task: Task, span: tuple[int, int],
                name: str = "", op_type: str = "", context: int = NO_CONTEXT,
                subtask_type: int = 0) -> None:
        """Log the start and end of a task or, given a context, of one of its sub-tasks."""
        stream = self.streams[stream_id]
        words = self.id_words(stream_id, task_id, task)
        function, tail = 0, b""
        if context != NO_CONTEXT:
            function, tail = 0x22, struct.pack("<HHHH", subtask_type, context, 4 << 13, 0)
        for is_end, time in enumerate(span):
            rest = struct.pack("<HHQ48s", *words, self.device_stamp(time), tail)
            self.logs.append((time, function + is_end | SQE_OF_TASK.get(task, 0) << 10, rest))
        stream.free_at = max(stream.free_at, span[1])
        self.truth.append(
            Truth(stream_id, task_id, stream.batch, context, task.name, name, op_type, self.thread,
                  EPOCH_US * 1000 + span[0], span[1] - span[0])
        )

    def earliest_start(self, stream_id: int) -> int:
        return max(self.now + self.jitter(12_000),
                   self.streams[stream_id].free_at + self.jitter(1_200))

    def finish_task(self, stream_id: int) -> None:
        """Count a task; when it took the last id, a flip task opens the stream's next batch."""
        self.remaining -= 1
        stream = self.streams[stream_id]
        if stream.next_id <= LAST_TASK_ID:
            return
        stream.next_id, stream.batch = 0, stream.batch + 1
        self.now += self.jitter(200)
        task_id = self.track(stream_id, Task.FLIP_TASK)
        stream.free_at = self.earliest_start(stream_id)
        flip = struct.pack("<BBHIQHHHH16x", 1, 0x0E, 40, 0, self.device_stamp(stream.free_at),
                           stream_id, stream.batch, 0, task_id)
        self.flips.append((stream.free_at, flip))
