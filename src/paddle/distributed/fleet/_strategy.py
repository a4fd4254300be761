"""The options of `fleet.init`."""

from __future__ import annotations

from typing import Any

_OPTIONS = {
    "find_unused_parameters": False,
    "fuse_all_reduce_ops": True,
    "fuse_grad_size_in_MB": 32,
    "last_comm_group_size_MB": 1.0,
    "nccl_comm_num": 1,
    "sync_nccl_allreduce": True,
    "without_graph_optimization": True,
}
_NOT_BUILT = (
    *("amp", "asp", "auto", "dgc", "elastic", "fp16_allreduce", "gradient_merge", "heter_ccl_mode"),
    *("lamb", "lars", "localsgd", "pipeline", "qat", "recompute", "semi_auto", "sharding"),
    *("sync_batch_norm", "tensor_parallel"),
)
_DEGREES = {"dp_degree": -1} | {f"{kind}_degree": 1 for kind in ("mp", "pp", "sharding", "sep")}


class DistributedStrategy:
    """Bucket sizes, and `hybrid_configs` in which only `dp_degree` exceeds 1.

    Switching on anything else raises NotImplementedError.
    """

    hybrid_configs: dict[str, int]
    find_unused_parameters: bool
    fuse_grad_size_in_MB: float
    last_comm_group_size_MB: float

    def __init__(self) -> None:
        vars(self).update(_OPTIONS, **dict.fromkeys(_NOT_BUILT, False), hybrid_configs={**_DEGREES})

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "hybrid_configs":
            value = self.hybrid_configs | value
        elif name not in _OPTIONS and (value or name not in _NOT_BUILT):
            raise NotImplementedError(f"DistributedStrategy: {name}")
        vars(self)[name] = value

    def _check(self, ranks: int) -> None:
        for name, degree in self.hybrid_configs.items():
            if name != "dp_degree" and not (name.endswith("_degree") and degree in (-1, 1)):
                raise NotImplementedError(f"fleet.init: only data parallelism, got {name}={degree}")
        if (degree := self.hybrid_configs["dp_degree"]) not in (-1, 1, ranks):
            raise ValueError(f"fleet.init: dp_degree is {degree}, and there are {ranks} ranks")
