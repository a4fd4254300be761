"""Operators that are one of several in the table, or whose attributes need putting in order."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from oarlock.formats.dense_tensor import CODES
from oarlock.formats.legacy.program import ARRAY, Op, Variable
from oarlock.formats.legacy.table import RULES

Variables = Mapping[str, Variable]
Rewrite = Callable[[Op, Variables], None]

_REWRITES: dict[str, list[Rewrite]] = {}
_REDUCTIONS = " ".join(name for name in RULES if name.startswith("reduce_")) + " frobenius_norm"
_BROADCASTS = (
    "elementwise_add elementwise_sub elementwise_mul elementwise_div elementwise_floordiv "
    "elementwise_mod elementwise_pow elementwise_max elementwise_min equal not_equal less_than "
    "less_equal greater_than greater_equal"
)
_FIXED: dict[str, dict[str, Any]] = {  # attributes that can have no other value
    "relu6": {"threshold": 6},
    "swish": {"beta": 1},
    "hard_swish": {"threshold": 6, "scale": 6, "offset": 3},
    "matmul": {"head_number": 1},
    "fc": {"padding_weights": False},
    "one_hot_v2": {"allow_out_of_range": False},
    "uniform_random": {"diag_num": 0},
    "unique": {"is_sorted": True},
    "conditional_block": {"is_scalar_condition": True},
}
ONE_AXIS_AT_LEAST = {*_REDUCTIONS.split(), "slice", "strided_slice", "mean", "size", "p_norm"}
ONE_AXIS_AT_LEAST |= {"arg_max", "arg_min", "logsumexp", "squeeze2", "dot", "matmul", "matmul_v2"}
"""Before Paddle 2.5, these gave the shape [1] for a single number."""


def normalize(op: Op, variables: Variables) -> None:
    for name, value in _FIXED.get(op.type, {}).items():
        if op.attributes.get(name, value) != value:
            raise ValueError(f"only {name}={value} is supported, got {op.attributes[name]!r:.80}")
    for rewrite in _REWRITES.get(op.type, []):
        rewrite(op, variables)


def _rewrites(names: str) -> Callable[[Rewrite], Rewrite]:
    def register(rewrite: Rewrite) -> Rewrite:
        for name in names.split():
            _REWRITES.setdefault(name, []).append(rewrite)
        return rewrite

    return register


@_rewrites(_BROADCASTS)
def _broadcast(op: Op, _: Variables) -> None:
    if op.attributes.get("axis", -1) != -1:
        op.attributes["operator"], op.type = RULES[op.type].name, "elementwise_at_axis"


@_rewrites(_REDUCTIONS)
def _reduction(op: Op, _: Variables) -> None:
    if op.attributes.get("reduce_all"):
        op.attributes["dim"] = []


@_rewrites("fill_constant fill_constant_batch_size_like")
def _exact_value(op: Op, _: Variables) -> None:
    if text := op.attributes.get("str_value"):
        op.attributes["value"] = int(text) if text.removeprefix("-").isdigit() else float(text)
    if not op.inputs:
        op.type = "full"


@_rewrites("assign_value set_value")
def _values(op: Op, _: Variables) -> None:
    """They are in one of several attributes, by their type."""
    lists = [value for name, value in op.attributes.items() if name.endswith("values") and value]
    op.attributes["values"] = lists[0] if lists else []
    if "ValueTensor" in op.inputs:
        op.type = "set_value_with_tensor"


@_rewrites("set_value")
def _backward_ends(op: Op, _: Variables) -> None:
    """A backward slice that runs to the very start is written with the end -1."""
    ends, steps = op.attributes.get("ends", []), op.attributes.get("steps", [])
    for at, (end, step) in enumerate(zip(ends, steps)):
        if end == -1 and step < 0:
            ends[at] = -(2**62)


@_rewrites("isclose allclose")
def _tolerances(op: Op, _: Variables) -> None:
    op.attributes |= {key: float(op.attributes.get(key, 0)) for key in ("rtol", "atol")}


@_rewrites("range linspace")
def _declared_dtype(op: Op, variables: Variables) -> None:
    if dtype := variables[op.outputs["Out"][0]].dtype:
        op.attributes.setdefault("dtype", CODES[dtype])


@_rewrites("eye")
def _square(op: Op, _: Variables) -> None:
    if op.attributes.get("num_columns", -1) == -1:
        op.attributes["num_columns"] = op.attributes["num_rows"]


@_rewrites("tril_triu")
def _triangle(op: Op, _: Variables) -> None:
    op.type = "tril" if op.attributes["lower"] else "triu"


@_rewrites("split")
def _split(op: Op, _: Variables) -> None:
    if op.attributes.get("num"):
        op.type = "split_with_num"


@_rewrites("pow")
def _pow(op: Op, _: Variables) -> None:
    if "FactorTensor" in op.inputs:
        op.type, op.inputs["Y"] = "elementwise_pow", op.inputs.pop("FactorTensor")


@_rewrites("repeat_interleave")
def _repeat(op: Op, _: Variables) -> None:
    if "RepeatsTensor" in op.inputs:
        op.type = "repeat_interleave_with_tensor_index"


@_rewrites("print")
def _phase(op: Op, _: Variables) -> None:
    op.attributes["print_phase"] = op.attributes.get("print_phase", "both").lower()


@_rewrites("slice")
def _slice(op: Op, variables: Variables) -> None:
    source, result = variables[op.inputs["Input"][0]], variables[op.outputs["Out"][0]]
    if source.kind == ARRAY:
        op.type = "slice_array" if result.kind == ARRAY else "slice_array_dense"


@_rewrites("write_to_array")
def _write(op: Op, _: Variables) -> None:
    op.inputs["Array"] = op.outputs["Out"]
