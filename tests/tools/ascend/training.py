"""Simulates one rank of a training job."""

import struct

from .operations import (ALL_REDUCE, ALL_REDUCE_COUNT, GROUP, HCCL_FP32, OPERATORS, SUBTASK_MIX_AIC,
                         TASK_OF_CORE, Core, Operator, Task, Transfer)
from .recorder import ACL, DEVICE_TICK_NS, HCCL, NO_CONTEXT, NODE, RUNTIME, Recorder

STEP_NS = 4_000_000
RENDEZVOUS_NS = 3_400_000  # offset in a step at which every rank has joined the AllReduce
COMPUTE_STREAM, COPY_STREAM, COMM_STREAM = 2, 5, 11


class Training(Recorder):
    def kernel(self, op: Operator) -> None:
        if not self.remaining:
            return
        name = f"{op.api}_{op.op_type}"
        task = TASK_OF_CORE[op.core]
        ratio = 2 if op.core is Core.MIX_AIC else 0
        with self.api(ACL, op.api, 0x5_0001 + OPERATORS.index(op)), \
                self.api(NODE, "launch", 5, name):
            with self.api(RUNTIME, "KernelLaunch", 1006):
                extra = struct.pack("<HHB", op.blocks, 64, ratio)
                task_id = self.track(COMPUTE_STREAM, task, f"{op.op_type}_high_performance", extra)
            self.describe(name, op.op_type, op.core, ratio << 16 | op.blocks)
            self.describe_tensors(name, op)
            if ratio:
                self.describe_contexts(NODE, name, (0,))
        start = self.earliest_start(COMPUTE_STREAM)
        end = start + self.jitter(op.micros * 1000 * (1 + 0.15 * (self.rank % 4)))
        if ratio:  # the operator's time is that of sub-task 0, inside a nameless outer task
            self.execute(COMPUTE_STREAM, task_id, task, (start, end + 800))
            self.execute(COMPUTE_STREAM, task_id, task, (start + 400, end + 400), name, op.op_type,
                         0, SUBTASK_MIX_AIC)
        else:
            self.execute(COMPUTE_STREAM, task_id, task, (start, end), name, op.op_type)
        self.finish_task(COMPUTE_STREAM)

    def memcpy(self, size: int) -> None:
        if not self.remaining:
            return
        with self.api(ACL, "aclrtMemcpyAsync", 0x3_0021), self.api(RUNTIME, "MemcpyAsync", 1030):
            task_id = self.track(COPY_STREAM, Task.MEMCPY_ASYNC)
            self.record("aging.compact.memcpy_info", RUNTIME, 801,
                        struct.pack("<QQH", size, 1 << 26, 1))
        start = self.earliest_start(COPY_STREAM)
        self.execute(COPY_STREAM, task_id, Task.MEMCPY_ASYNC,
                     (start, start + self.jitter(size / 20)))
        self.finish_task(COPY_STREAM)

    def order(self, first: int, then: int) -> None:
        """Make stream `then` wait for the work already submitted to stream `first`."""
        for stream_id, task, api, number in (
            (first, Task.EVENT_RECORD, "aclrtRecordEvent", 0x3_0011),
            (then, Task.EVENT_WAIT, "aclrtStreamWaitEvent", 0x3_0016),
        ):
            if not self.remaining:
                return
            with self.api(ACL, api, number):
                task_id = self.track(stream_id, task)
            start = self.earliest_start(stream_id)
            end = max(start, self.streams[first].free_at) + DEVICE_TICK_NS
            self.execute(stream_id, task_id, task, (start, end))
            self.finish_task(stream_id)

    def transfer_span(self, step: Transfer, start: int, rendezvous: int) -> tuple[int, int]:
        if step.micros is None:
            return start, max(start + DEVICE_TICK_NS, rendezvous)
        return start, start + self.jitter(step.micros * 1000)

    def transfers_as_tasks(self, rendezvous: int) -> None:
        for step in ALL_REDUCE:
            with self.api(HCCL, "master", 0x1_0001, step.name):
                task_id = self.track(COMM_STREAM, step.task)
                self.describe_transfer(step, NO_CONTEXT)
            span = self.transfer_span(step, self.earliest_start(COMM_STREAM), rendezvous)
            self.execute(COMM_STREAM, task_id, step.task, span, step.name, "hcom_allReduce_")
            self.finish_task(COMM_STREAM)

    def transfers_as_subtasks(self, rendezvous: int) -> None:
        with self.api(HCCL, "master", 0x1_0001, "hcom_allReduce_"):
            task_id = self.track(COMM_STREAM, Task.FFTS_PLUS)
            self.describe_contexts(HCCL, "hcom_allReduce_", (0, len(ALL_REDUCE) - 1))
            for context, step in enumerate(ALL_REDUCE):
                self.describe_transfer(step, context)
        start = end = self.earliest_start(COMM_STREAM)
        for context, step in enumerate(ALL_REDUCE):
            span = self.transfer_span(step, end + 400, rendezvous)
            self.execute(COMM_STREAM, task_id, Task.FFTS_PLUS, span, step.name, "hcom_allReduce_",
                         context, step.subtask_type)
            end = span[1]
        self.execute(COMM_STREAM, task_id, Task.FFTS_PLUS, (start, end + 400))
        self.finish_task(COMM_STREAM)

    def all_reduce(self, rendezvous: int, as_subtasks: bool) -> None:
        if self.remaining < len(ALL_REDUCE):
            return
        name = "hcom_allReduce_"
        with self.api(ACL, "HcclAllReduce", 0x7_0001), self.api(NODE, "launch", 5, name):
            (self.transfers_as_subtasks if as_subtasks else self.transfers_as_tasks)(rendezvous)
            self.describe(name, name, Core.HCCL, 0)
            body = struct.pack("<BBQQQ", 0, HCCL_FP32, self.hash_of("MESH-RING"), ALL_REDUCE_COUNT,
                               self.hash_of(GROUP))
            self.record("aging.compact.hccl_op_info", NODE, 10, body)

    def run(self) -> None:
        """Run training steps (copy in, forward, backward, AllReduce) until the tasks run out."""
        if self.options.expanded_streams:
            self.record("unaging.compact.expand_stream_spec", RUNTIME, 804, b"\1\0\0\0")
        step = 0
        while self.remaining:
            step += 1
            self.now, self.thread = step * STEP_NS, self.pid
            self.memcpy(1 << 20)
            self.order(COPY_STREAM, COMPUTE_STREAM)
            for self.thread in (self.pid + 7, self.pid + 9):
                for op in OPERATORS + OPERATORS[:5]:
                    self.kernel(op)
            self.thread = self.pid + 12
            self.order(COMPUTE_STREAM, COMM_STREAM)
            self.all_reduce(step * STEP_NS + RENDEZVOUS_NS, as_subtasks=step % 2 == 1)
            self.order(COMM_STREAM, COMPUTE_STREAM)
            self.thread = self.pid
            with self.api(ACL, "aclrtSynchronizeStream", 0x3_0015):
                self.now = max(self.now, *(stream.free_at for stream in self.streams.values()))
        self.now += STEP_NS
