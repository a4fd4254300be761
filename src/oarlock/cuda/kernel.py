"""From a plan's kernels, with their sizes, to the launches that run them on a GPU."""

from __future__ import annotations

from oarlock.cuda import arranging, products, routines
from oarlock.cuda.calls import FAULT, Call, Job
from oarlock.cuda.nests import Nest
from oarlock.kernels.expr import Buffer
from oarlock.kernels.loops import Launch
from oarlock.kernels.products import Product
from oarlock.kernels.routines import Routine


def job_for(
    work: Product | Routine | None,
    launch: Launch | None,
    buffers: list[Buffer],
    aligned: bool = False,
) -> Job:
    """Beside a product, `launch` is its epilogue.

    aligned: whether every buffer, scratch too, will start at a multiple of 16 bytes.
    """
    calls: list[Call] = []
    if isinstance(work, Routine):
        calls += routines.KINDS[work.kind](work, aligned)
    elif work:
        calls += products.calls_for(work, buffers[:3], aligned)
    if launch:
        calls += arranging.calls_for(Nest.of(launch, buffers[3:] if work else buffers), aligned)
    used = dict.fromkeys(buffer for call in calls for buffer in call.buffers)
    scratch = [buffer for buffer in used if buffer is not FAULT and buffer not in buffers]
    return Job(calls, [*buffers, *scratch, *[FAULT] * (FAULT in used)], scratch)
