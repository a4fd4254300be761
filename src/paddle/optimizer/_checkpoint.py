"""An optimizer's state to and from a flat dict, under Paddle's keys (linear_0.w_0_moment1_0)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from oarlock.core import devices
from oarlock.core.tensor import Tensor
from oarlock.primitives import maps, views, writes
from paddle.optimizer._update import MASTER, Slots
from paddle.tensor.creation import to_tensor

SCHEDULE = "LR_Scheduler"
_MASTER_SUFFIX = "_fp32_master_0"
_ORDER = "parameter_names"  # present only if the other keys do not show every parameter's position


def _snapshot(slot: Tensor) -> Tensor:
    """It shares the slot's memory, which becomes read-only for both."""
    if not writes.is_alone(slot):
        return maps.copy(slot)
    snapshot = slot._unshared()
    slot._data = snapshot._data
    return snapshot


def pack(parameters: list[Tensor], all_slots: list[Slots]) -> dict[str, Any]:
    names = [parameter.name for parameter in parameters]
    packed: dict[str, Any] = {}
    if not any(all_slots):
        return packed
    if len(set(names)) != len(names):
        raise ValueError(f"state_dict: several parameters are named {max(names, key=names.count)}")
    for name, slots in zip(names, all_slots):
        owner = name + _MASTER_SUFFIX * (MASTER in slots)
        for slot, value in slots.items():
            if slot == MASTER:
                packed.setdefault(MASTER, {})[name] = _snapshot(value)
            else:
                packed[f"{owner}_{slot}_0"] = _snapshot(value)
    if not all(all_slots):
        packed[_ORDER] = names
    return packed


def _by_owner(packed: Mapping[str, Any], slots: set[str]) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {name: {} for name in packed.get(_ORDER, ())}
    for key, value in packed.items():
        if key not in (MASTER, SCHEDULE, _ORDER):
            stem = key.rpartition("_")[0]
            slot = max((slot for slot in slots if stem.endswith(f"_{slot}")), key=len, default=None)
            if slot is None:
                raise ValueError(f"set_state_dict: this optimizer keeps nothing like {key!r}")
            owner = stem.removesuffix(f"_{slot}").removesuffix(_MASTER_SUFFIX)
            found.setdefault(owner, {})[slot] = value
    for owner, value in packed.get(MASTER, {}).items():
        found.setdefault(owner, {})[MASTER] = value
    return found


def unpack(
    packed: Mapping[str, Any], parameters: list[Tensor], slots: set[str]
) -> list[dict[str, Any]]:
    """Each parameter's saved slots: by name if every saved name is known, or else by order."""
    saved = _by_owner(packed, slots)
    if saved.keys() <= {parameter.name for parameter in parameters}:
        return [saved.get(parameter.name, {}) for parameter in parameters]
    if len(saved) == len(parameters):
        return list(saved.values())
    if len(saved) != sum(not parameter.stop_gradient for parameter in parameters):
        raise ValueError(
            f"set_state_dict: the state is for {len(saved)} parameters of other names, "
            f"and the optimizer has {len(parameters)}"
        )
    in_order = iter(saved.values())
    return [{} if parameter.stop_gradient else next(in_order) for parameter in parameters]


def restored(parameter: Tensor, fresh: Slots, saved: Mapping[str, Any]) -> Slots:
    """Copies of the saved slots, in the dtypes and shapes of `fresh`."""
    if missing := fresh.keys() - saved.keys() - {MASTER}:
        raise ValueError(f"set_state_dict: the state lacks {sorted(missing)} for {parameter.name}")
    slots = dict(fresh)
    for slot in fresh.keys() & saved.keys():
        value, shape = to_tensor(saved[slot], fresh[slot].dtype), fresh[slot]._shape
        if not shape and value._shape in ((1,), parameter._shape):  # a clock, saved with repeats
            is_empty = not math.prod(value._shape)
            value = fresh[slot] if is_empty else maps.copy(views.flatten(value)[0])
        if value._shape != shape:
            raise ValueError(
                f"set_state_dict: {slot} of {parameter.name} must have shape {list(shape)}, "
                f"got {list(value._shape)}"
            )
        slots[slot] = value._transfer(devices.of(fresh[slot]._data))
    return slots
