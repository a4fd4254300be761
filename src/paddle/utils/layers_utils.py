"""Nests: lists, tuples and dicts of anything, or of more nests. Dicts go by sorted key."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from typing import Any

__all__ = [
    "assert_same_structure",
    "flatten",
    "is_sequence",
    "map_structure",
    "pack_sequence_as",
    "to_sequence",
]


def is_sequence(seq: Any) -> bool:
    """Whether `seq` is a nest, and not a leaf of one."""
    return isinstance(seq, (list, tuple, dict))


def to_sequence(nest: Any) -> Any:
    """A nest itself, and anything else in a list."""
    return nest if is_sequence(nest) else [nest]


def _children(nest: Any) -> list[Any]:
    return [nest[key] for key in sorted(nest)] if isinstance(nest, dict) else list(nest)


def flatten(nest: Any) -> list[Any]:
    """The leaves, depth first."""
    if not is_sequence(nest):
        return [nest]
    return [leaf for child in _children(nest) for leaf in flatten(child)]


def _packed(nest: Any, leaves: Iterator[Any]) -> Any:
    if not is_sequence(nest):
        return next(leaves)
    children = [_packed(child, leaves) for child in _children(nest)]
    if isinstance(nest, dict):
        result = copy.copy(nest)
        for key, child in zip(sorted(nest), children):
            result[key] = child
        return result
    return getattr(nest, "_make", type(nest))(children)


def pack_sequence_as(structure: Any, flat_sequence: Any) -> Any:
    """A nest like `structure` with these leaves: the reverse of `flatten`."""
    if not is_sequence(flat_sequence):
        raise TypeError(f"pack_sequence_as: needs a list of leaves, got {flat_sequence!r}")
    if (wanted := len(flatten(structure))) != len(flat_sequence):
        raise ValueError(f"pack_sequence_as: needs {wanted} leaves, got {len(flat_sequence)}")
    return _packed(structure, iter(flat_sequence))


def map_structure(func: Callable[..., Any], *structure: Any) -> Any:
    """A nest like the first, of `func` of the leaves that correspond in all."""
    columns = [flatten(nest) for nest in structure]
    if len({len(column) for column in columns}) != 1:
        counts = [len(column) for column in columns]
        raise ValueError(f"map_structure: needs nests with equally many leaves, got {counts}")
    return pack_sequence_as(structure[0], list(map(func, *columns)))


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, skip_if: Callable[[Any], bool] | None = None
) -> None:
    """Raise ValueError if the nests differ in form, and TypeError if in their containers' types.

    Parts for which `skip_if` holds on either side are not compared.
    """
    if skip_if and (skip_if(nest1) or skip_if(nest2)):
        return
    if not (is_sequence(nest1) or is_sequence(nest2)):
        return
    if is_sequence(nest1) != is_sequence(nest2) or len(nest1) != len(nest2):
        raise ValueError(f"assert_same_structure: {nest1!r} and {nest2!r} differ in form")
    if check_types and type(nest1) is not type(nest2):
        kinds = f"{type(nest1).__name__} and {type(nest2).__name__}"
        raise TypeError(f"assert_same_structure: the containers are {kinds}")
    if check_types and isinstance(nest1, dict) and nest1.keys() != nest2.keys():
        raise ValueError(f"assert_same_structure: the keys are {list(nest1)} and {list(nest2)}")
    for first, second in zip(_children(nest1), _children(nest2)):
        assert_same_structure(first, second, check_types, skip_if)
