"""Every row of the operator table, values and gradients, against PaddlePaddle."""

import re
import zlib
from collections import Counter

import numpy as np
import pytest

from interop.calls import Operand, evaluate, filled
from interop.peer import PeerError
from interop.results import differences
from operators.table import SMALL, Dice
from operators.test_table import ROWS, label, rows

NO_KERNEL = re.compile(
    r"kernel.* is not registered|The data type of .* must be|(has no|have any) grad op"
    r"|not implemented for data type",
    re.DOTALL,
)
NARROWER = {"float64": "float32", "complex128": "complex64"}
SHOWN = 6  # of a row's differences


def dtypes_of(row):
    integer = "int64" if "i" in row.kinds else "uint8"
    usual = {"float64": "f", integer: "iu", "complex128": "c"}
    return [dtype for dtype, kinds in usual.items() if set(kinds) & set(row.kinds)] or ["bool"]


class Comparison:
    """Holds a row's calls against the peer, and keeps the score."""

    def __init__(self, row, peer):
        self.row, self.peer = row, peer
        self.counts, self.failures, self.applied = Counter(), [], []

    def arguments(self, case, dtype, seed):
        rng = np.random.default_rng(seed)

        def operand(spec):
            x = spec.draw(rng, dtype, SMALL)
            return Operand(x.numpy(), label(x), spec.dtype is None)

        return case.fill(operand)

    def check(self, case, dtype, seed):
        inexact = dtype.startswith(("float", "complex"))
        for part in ["values", "gradients"][: 1 + (self.row.differentiable and inexact)]:
            outcome = self.compare(part, *self.arguments(case, dtype, seed))
            if outcome == "no kernel" and dtype in NARROWER:
                return self.check(case, NARROWER[dtype], seed)
            self.counts[f"{part}: {outcome}"] += 1
            if outcome != "agree":
                break

    def compare(self, part, args, kwargs):
        call = self.row.call or self.row.name, args, kwargs, part == "gradients"
        try:
            theirs = self.peer.run(evaluate, *call)
        except PeerError as error:
            if NO_KERNEL.search(str(error)):
                return "no kernel"
            theirs = error
        try:
            ours = evaluate(*call)
        except Exception as error:
            if isinstance(theirs, PeerError):
                return "both refuse"
            return self.judge(part, args, kwargs, [f"only Oarlock raises {error!r}"])
        if isinstance(theirs, PeerError):
            message = " ".join(str(theirs).split())
            return self.judge(part, args, kwargs, [f"PaddlePaddle: {message:.400}"])
        outcome = "agree"
        if part == "gradients":
            if any(b is None and a and a["elements"].any() for a, b in zip(ours, theirs)):
                outcome = "PaddlePaddle has none"
            ours = [
                b and (a or b | {"elements": np.zeros_like(b["elements"])})
                for a, b in zip(ours, theirs)
            ]
        found = list(differences(ours, theirs, self.row.tolerance, part))
        return self.judge(part, args, kwargs, found) if found else outcome

    def judge(self, part, args, kwargs, found):
        arrays, named = filled([args, kwargs], lambda operand: operand.array)
        for fault in self.row.faults:
            if fault.part in ("values", part) and fault.when(*arrays, **named):
                self.applied.append(fault)
                return "excused by a Fault"
        shown = ", ".join([*map(repr, args), *(f"{k}={v!r}" for k, v in kwargs.items())])
        self.failures.append("\n    ".join([f"{part} of {self.row.name}({shown})", *found[:3]]))
        return "differ"


@rows()
def test_row(row, peer, pytestconfig, record_property):
    seed = f"{row.name} {pytestconfig.option.interop_seed}"
    dice = Dice(seed)
    draws = pytestconfig.option.interop_draws if row.vary else 0
    cases = [*row.cases, *(row.vary(dice) for _ in range(draws))]
    comparison = Comparison(row, peer)
    for dtype in dtypes_of(row):
        for number, case in enumerate(cases):
            comparison.check(case, dtype, [zlib.crc32(seed.encode()), number])
    record_property("counts", dict(comparison.counts))
    if not comparison.counts["values: agree"]:
        record_property("note", f"{row.name}: no value was compared")
    for fault in row.faults:
        if fault not in comparison.applied:
            record_property("note", f"{row.name}: a Fault never applied: {fault.evidence}")
    if failures := comparison.failures:
        spread = failures[:: -(-len(failures) // SHOWN)]
        pytest.fail("\n".join([f"{len(failures)} calls differ:", *spread]), pytrace=False)


def test_rows_have_random_arguments():
    assert [row.name for row in ROWS if not row.vary] == []
