"""Seeded damage to exported models. As a script, it loads many of them under a memory cap."""

import json
import random
import resource
import sys
from collections import Counter

import numpy as np

from exported.samples import NAMES, Builder, sample
from oarlock.core import dtypes
from oarlock.formats.model import Value
from paddle import _exported

HEADROOM = 2**30  # bytes of address space, beyond those in use after the first models have run
NUMBERS = [0, 1, -1, 2, -2, 7, 64, 10**5, 10**9, 2**31, -(2**31), 2**63, 10**30, 0.5, 1e308]
OTHERS = [None, True, "", "x", [], {}, [[]], "float64", "SAME", "NHWC", "1.while", "1.if"]


def slots(item):
    """Every container of a JSON document, with each of its keys."""
    if isinstance(item, (dict, list)):
        for key in item if isinstance(item, dict) else range(len(item)):
            yield item, key
            yield from slots(item[key])


def mutated_document(program, dice):
    document = json.loads(program)
    places = list(slots(document))
    kind = dice.choice(["number", "number", "operand", "name", "other", "removal"])
    if kind == "number":
        places = [(item, key) for item, key in places if type(item[key]) in (int, float)]
        places = [(item, key) for item, key in places if key != "%"]
    elif kind in ("operand", "name"):
        wanted = ("%", "%") if kind == "operand" else ("#", "I")
        places = [(item, key) for item, key in places if key == wanted[0] and wanted[1] in item]
    (item, key), (other, its_key) = dice.choice(places), dice.choice(places)
    if kind == "removal":
        del item[key]
    else:
        item[key] = dice.choice({"number": NUMBERS, "other": OTHERS}.get(kind, [other[its_key]]))
    return json.dumps(document).encode()


def mutated_bytes(data, dice):
    at = dice.randrange(len(data) + 1)
    return dice.choice([data[:at], data[:at] + dice.randbytes(1) + data[at + dice.randrange(2) :]])


def attempt(program, parameters, x):
    """Only ModelError may come out of loading. A model that loads may still refuse its input."""
    try:
        exported = _exported.load(program, parameters)
    except _exported.ModelError as error:
        assert not isinstance(error.__cause__, MemoryError), error
        return "refused"
    if "while" in exported.operators or x is None:  # a damaged loop need not end
        return "loaded"
    try:
        exported.compile()(x)
    except (ValueError, IndexError, ArithmeticError, MemoryError):
        return "failed"
    return "ran"


def greedy_programs():
    """Each asks for far more than its few bytes justify."""
    huge = {"shape": [10**9], "value": 1.0, "dtype": dtypes.int64}
    for name, attributes in [
        ("reshape", {}),
        ("tile", {}),
        ("split_with_num", {"num": 10**9}),
        ("assign_value_", {"shape": [10**9], "values": [1.0], "dtype": dtypes.float32}),
    ]:
        builder = Builder(4)
        yield builder.files(builder.add(name, builder.x, builder.add("full", **huge), **attributes))
    builder = Builder(4)
    builder.parameter("weight", np.ones(4, "float32"))
    builder.model.parameters["weight"] = Value((10**12,), dtypes.float32)
    yield builder.files(builder.x)
    yield b'{"program":' + b"[" * 10**6, b""
    yield b'{"program":[' + b"[]," * 3 * 10**7 + b"0]}", b""


def main(first, count):
    models = [sample(name) for name in NAMES]
    for model in models:
        attempt(*model[:3])
    with open("/proc/self/statm") as file:
        cap = int(file.read().split()[0]) * resource.getpagesize() + HEADROOM
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    assert {attempt(*files, None) for files in greedy_programs()} == {"refused"}
    outcomes = Counter()
    for seed in range(first, first + count):
        print(seed, file=sys.stderr, flush=True)
        dice = random.Random(seed)
        program, parameters, x, _ = dice.choice(models)
        if seed % 8 == 0:
            parameters = mutated_bytes(parameters, dice)
        else:
            program = (mutated_bytes if seed % 8 == 1 else mutated_document)(program, dice)
        outcomes[attempt(program, parameters, x)] += 1
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
