"""The kinds of task that the job runs, with the numbers that CANN gives them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

FLOAT, FLOAT16, INT64, BF16 = 0, 1, 9, 27
FORMAT_ND = 2
HCCL_FP32 = 4
GROUP = "192.0.2.1%eth0_60000_0_1750000000000000"


class Task(IntEnum):
    """Task types of the host runtime, named as in type_info_dic."""

    KERNEL_AICORE = 0
    KERNEL_AICPU = 1
    EVENT_RECORD = 2
    EVENT_WAIT = 3
    MEMCPY_ASYNC = 5
    NOTIFY_WAIT = 14
    NOTIFY_RECORD = 15
    FFTS_PLUS = 52
    KERNEL_AIVEC = 66
    FLIP_TASK = 98
    KERNEL_MIX_AIC = 108


class Core(IntEnum):
    """Where an operator runs, as node_basic_info numbers it."""

    AI_CORE = 0
    AI_CPU = 1
    AI_VECTOR_CORE = 2
    MIX_AIC = 4
    HCCL = 9


TASK_OF_CORE = {
    Core.AI_CORE: Task.KERNEL_AICORE,
    Core.AI_CPU: Task.KERNEL_AICPU,
    Core.AI_VECTOR_CORE: Task.KERNEL_AIVEC,
    Core.MIX_AIC: Task.KERNEL_MIX_AIC,
}
SQE_OF_TASK = {
    Task.KERNEL_AICPU: 1,
    Task.EVENT_RECORD: 4,
    Task.EVENT_WAIT: 5,
    Task.NOTIFY_RECORD: 6,
    Task.NOTIFY_WAIT: 7,
    Task.MEMCPY_ASYNC: 11,
}  # every other task is type 0 on the device
SUBTASK_MIX_AIC = 6

Tensor = tuple[int, tuple[int, ...]]  # data type, shape


@dataclass(frozen=True)
class Operator:
    """A kind of kernel, with its typical duration."""

    api: str
    op_type: str
    core: Core
    blocks: int
    micros: int
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]


@dataclass(frozen=True)
class Transfer:
    """One step of a collective; `micros` is None for the step that waits for the peer."""

    name: str
    task: Task
    subtask_type: int
    micros: int | None
    remote: bool


ACT: Tensor = (BF16, (2048, 1024))
WEIGHT: Tensor = (BF16, (1024, 1024))
HEADS: Tensor = (BF16, (4, 16, 512, 64))
STATS: Tensor = (FLOAT, (4, 16, 512, 8))
MASTER: Tensor = (FLOAT, (1024, 1024))
SCALAR: Tensor = (FLOAT, ())
VECTOR = Core.AI_VECTOR_CORE
OPERATORS = (
    Operator("aclnnMatmul", "MatMulV2", Core.AI_CORE, 24, 90, (ACT, WEIGHT), (ACT,)),
    Operator("aclnnBatchMatMul", "BatchMatMulV2", Core.AI_CORE, 24, 60, (HEADS, HEADS), (HEADS,)),
    Operator("aclnnAdd", "Add", VECTOR, 48, 8, (ACT, ACT), (ACT,)),
    Operator("aclnnMul", "Mul", VECTOR, 48, 7, (ACT, SCALAR), (ACT,)),
    Operator("aclnnCast", "Cast", VECTOR, 40, 4, (MASTER,), ((FLOAT16, (1024, 1024)),)),
    Operator("aclnnRmsNorm", "RmsNorm", VECTOR, 48, 15, (ACT, (BF16, (1024,))), (ACT,)),
    Operator("aclnnSoftmax", "SoftmaxV2", VECTOR, 48, 25, (HEADS,), (HEADS,)),
    Operator("aclnnGelu", "Gelu", VECTOR, 48, 12, (ACT,), (ACT,)),
    Operator("aclnnFlashAttentionScore", "FlashAttentionScore", Core.MIX_AIC, 24, 120,
             (HEADS, HEADS, HEADS), (STATS, STATS, HEADS)),
    Operator("aclnnApplyAdamW", "ApplyAdamW", VECTOR, 48, 30,
             (MASTER,) * 4 + (SCALAR,) * 4, (MASTER,) * 3),
    Operator("aclnnNonzero", "NonZero", Core.AI_CPU, 1, 45, (ACT,), ((INT64, (77, 2)),)),
)
ALL_REDUCE = (
    Transfer("Memcpy", Task.MEMCPY_ASYNC, 8, 6, remote=False),
    Transfer("Notify_Record", Task.NOTIFY_RECORD, 4, 1, remote=True),
    Transfer("Notify_Wait", Task.NOTIFY_WAIT, 3, None, remote=True),
    Transfer("Reduce_Inline", Task.MEMCPY_ASYNC, 8, 220, remote=True),
)
ALL_REDUCE_COUNT = 1024 * 1024
