"""An optimizer's state to and from a flat dict, under Paddle's keys (linear_0.w_0_moment1_0)."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from paddle.tensor.creation import to_tensor

Slots = dict[str, Any]
"""What is remembered about one parameter: tensors of its shape, and floats."""

MASTER = "master_weights"
_MASTER_SUFFIX = "_fp32_master_0"
_ORDER = "parameter_names"  # present only if the other keys do not show every parameter's position


def pack(parameters: list[Tensor], all_slots: list[Slots]) -> dict[str, Any]:
    names = [parameter.name for parameter in parameters]
    packed: dict[str, Any] = {}
    if not any(all_slots):
        return packed
    if len(set(names)) != len(names):
        raise ValueError(f"state_dict: several parameters are named {max(names, key=names.count)}")
    for parameter, name, slots in zip(parameters, names, all_slots):
        owner = name + _MASTER_SUFFIX * (MASTER in slots)
        for slot, value in slots.items():
            if slot == MASTER:
                packed.setdefault(MASTER, {})[name] = value._unshared()
            elif isinstance(value, Tensor):
                packed[f"{owner}_{slot}_0"] = value._unshared()
            else:
                packed[f"{owner}_{slot}_0"] = to_tensor(
                    [value], dtypes.computed_in(parameter.dtype)
                )
    if not all(all_slots):
        packed[_ORDER] = names
    return packed


def _by_owner(packed: Mapping[str, Any], slots: set[str]) -> dict[str, Slots]:
    found: dict[str, Slots] = {name: {} for name in packed.get(_ORDER, ())}
    for key, value in packed.items():
        if key == "LR_Scheduler":
            raise NotImplementedError("set_state_dict: learning rate schedulers")
        if key not in (MASTER, _ORDER):
            stem = key.rpartition("_")[0]
            slot = next((slot for slot in slots if stem.endswith(f"_{slot}")), None)
            if slot is None:
                raise ValueError(f"set_state_dict: this optimizer keeps nothing like {key!r}")
            owner = stem.removesuffix(f"_{slot}").removesuffix(_MASTER_SUFFIX)
            found.setdefault(owner, {})[slot] = value
    for owner, value in packed.get(MASTER, {}).items():
        found.setdefault(owner, {})[MASTER] = value
    return found


def _matched(saved: dict[str, Slots], parameters: list[Tensor]) -> list[Slots]:
    """Each parameter's saved slots: by name if every saved name is known, or else by order."""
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


def _restored(parameter: Tensor, fresh: Slots, saved: Slots) -> Slots:
    if missing := fresh.keys() - saved.keys() - {MASTER}:
        raise ValueError(f"set_state_dict: the state lacks {sorted(missing)} for {parameter.name}")
    for slot in fresh.keys() & saved.keys():
        value = to_tensor(saved[slot], dtypes.computed_in(parameter.dtype))
        is_number = not isinstance(fresh[slot], Tensor)
        if value.shape != (shape := [1] if is_number else list(parameter.shape)):
            raise ValueError(
                f"set_state_dict: {slot} of {parameter.name} must have shape {shape}, "
                f"got {list(value.shape)}"
            )
        fresh[slot] = value.item() if is_number else value
    return fresh


def unpack(packed: Mapping[str, Any], parameters: list[Tensor], fresh: list[Slots]) -> list[Slots]:
    """Each parameter's slots, given what they would be before the first step."""
    saved = _matched(_by_owner(packed, set().union(*fresh)), parameters)
    return [_restored(p, new, old) if old else {} for p, new, old in zip(parameters, fresh, saved)]
