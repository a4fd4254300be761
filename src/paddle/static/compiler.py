"""Options for compiling a Program. Every Program is compiled, so they are only hints."""

from __future__ import annotations

import enum
from typing import Any

from paddle.static.program import Program

_OFF = """allow_cuda_graph_capture async_mode build_cinn_pass cache_runtime_context enable_addto
enable_auto_fusion fuse_adamw fuse_all_optimizer_ops fuse_bn_act_ops fuse_dot_product_attention
fuse_elewise_add_act_ops fuse_gemm_epilogue fuse_relu_depthwise_conv fuse_resunit fused_attention
fused_feedforward sequential_run sync_batch_norm use_hierarchical_allreduce"""
_ON = """enable_backward_optimizer_op_deps enable_inplace fuse_all_reduce_ops fuse_bn_add_act_ops
fuse_broadcast_ops"""


class BuildStrategy:
    """Paddle's switches for fusion, memory reuse and several devices. None changes a result."""

    class ReduceStrategy(enum.Enum):
        AllReduce = 0
        Reduce = 1

    def __init__(self) -> None:
        vars(self).update(
            dict.fromkeys(_OFF.split(), False) | dict.fromkeys(_ON.split(), True),
            bkcl_comm_num=1,
            debug_graphviz_path="",
            hierarchical_allreduce_inter_nranks=0,
            memory_optimize=None,
            mkldnn_enabled_op_types=set(),
            nccl_comm_num=1,
            num_trainers=1,
            onednn_enabled_op_types=set(),
            reduce_strategy=self.ReduceStrategy.AllReduce,
            trainer_id=0,
            trainers_endpoints=[],
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self):
            raise AttributeError(f"BuildStrategy has no option {name!r}")
        if name == "num_trainers" and value != 1:
            raise NotImplementedError(f"BuildStrategy: cannot train on {value} machines")
        vars(self)[name] = value


class CompiledProgram:
    """Runs as its Program does."""

    def __init__(
        self, program_or_graph: Program, build_strategy: BuildStrategy | None = None
    ) -> None:
        if not isinstance(program_or_graph, Program):
            raise TypeError(f"CompiledProgram: needs a Program, got {program_or_graph!r}")
        if not isinstance(build_strategy, BuildStrategy | None):
            raise TypeError(f"CompiledProgram: needs a BuildStrategy, got {build_strategy!r}")
        self._program, self._build_strategy = program_or_graph, build_strategy
