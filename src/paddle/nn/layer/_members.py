"""How a layer holds its parameters, buffers and sublayers."""

from __future__ import annotations

import weakref
from collections.abc import Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from oarlock.core.tensor import Tensor
from paddle.nn.layer._keywords import aliased, other_name
from paddle.nn.parameter import Parameter

if TYPE_CHECKING:
    from paddle.nn.layer.layers import Layer

_TABLES = ("_parameters", "_sub_layers", "_buffers")
_ABSENT = object()


class WrongMemberError(TypeError, ValueError, AssertionError):
    """Paddle raises any of these, depending on the method."""


class _Table(dict[str, Any]):
    """Members by name. Each is a plain attribute of the owner too, which is quick to read.

    A member hides neither a method nor another attribute.
    """

    __slots__ = ("_owner",)

    def __init__(self, owner: Holder, members: Mapping[str, Any]) -> None:
        self._owner = weakref.ref(owner)
        for name, member in members.items():
            self[name] = member

    def _withdraw(self, name: str) -> Any:
        """Remove the attribute that stands for this member, and return the owner."""
        owner = self._owner()
        if owner is not None and name in self and vars(owner).get(name, _ABSENT) is self[name]:
            del vars(owner)[name]
        return owner

    def __setitem__(self, name: str, member: Any) -> None:
        owner = self._withdraw(name)
        super().__setitem__(name, member)
        if owner is None or not isinstance(name, str) or name in owner._recomputed:
            return
        if not hasattr(type(owner), name):
            vars(owner).setdefault(name, member)

    def __delitem__(self, name: str) -> None:
        self._withdraw(name)
        super().__delitem__(name)

    def pop(self, name: str, *default: Any) -> Any:
        self._withdraw(name)
        return super().pop(name, *default)

    def popitem(self) -> tuple[str, Any]:
        self._withdraw(next(reversed(self), ""))
        return super().popitem()

    update: Any = MutableMapping.update
    setdefault: Any = MutableMapping.setdefault
    clear: Any = MutableMapping.clear

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.items())


class Holder:
    """The part of Layer that sorts what is assigned to it into three tables."""

    _parameters: dict[str, Any]
    _sub_layers: dict[str, Any]
    _buffers: dict[str, Any]
    _non_persistable_buffer_names_set: set[str]
    _recomputed: frozenset[str] = frozenset()  # members that only their table holds
    _modules = other_name("_sub_layers")
    _non_persistent_buffers_set = other_name("_non_persistable_buffer_names_set")

    def _set_table(self, table: str, members: Mapping[str, Any]) -> None:
        if isinstance(old := vars(self).get(table), _Table):
            for name in old:
                old._withdraw(name)
        vars(self)[table] = _Table(self, members)

    def _tables(self) -> list[tuple[dict[str, Any], type]]:
        if "_sub_layers" not in self.__dict__:
            raise ValueError(f"{type(self).__name__}: call super().__init__() first")
        return [(self._parameters, Parameter), (self._sub_layers, Holder), (self._buffers, Tensor)]

    def __getattr__(self, name: str) -> Any:
        for table in _TABLES:
            if name in (members := self.__dict__.get(table, ())):
                return members[name]
        return object.__getattribute__(self, name)  # raises what the lookup, or a property, did

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _TABLES:
            return self._set_table(name, value)
        is_member = isinstance(value, (Parameter, Holder))
        is_property = isinstance(getattr(type(self), name, None), property)
        if is_property or not (is_member or "_sub_layers" in self.__dict__):
            return object.__setattr__(self, name, value)
        for table, kind in self._tables():
            if isinstance(value, kind) or (name in table and value is None):
                return self._assign(table, name, value)
            if name in table:
                raise TypeError(
                    f"{type(self).__name__}.{name} takes None or a "
                    f"{'Layer' if kind is Holder else kind.__name__}, got {type(value).__name__}"
                )
        return object.__setattr__(self, name, value)

    def _assign(self, table: dict[str, Any], name: str, value: Any) -> None:
        for other, _ in self._tables():
            if other is not table:
                other.pop(name, None)
        if table is self._buffers and name not in table:
            self._non_persistable_buffer_names_set.add(name)
        table[name] = value
        if name not in self._recomputed and not callable(getattr(type(self), name, None)):
            vars(self)[name] = value

    def __delattr__(self, name: str) -> None:
        for table, _ in self._tables():
            if name in table:
                del table[name]
                vars(self).pop(name, None)
                return
        object.__delattr__(self, name)

    def _check_new(
        self, method: str, table: dict[str, Any], name: str, value: Any, kind: type
    ) -> None:
        if not isinstance(name, str):
            raise TypeError(f"{method}: the name must be a string, got {name!r}")
        if not name or "." in name:
            raise KeyError(f"{method}: the name must be neither empty nor dotted, got {name!r}")
        if hasattr(self, name) and name not in table:
            raise KeyError(f"{method}: the attribute {name!r} exists already")
        if not (value is None or isinstance(value, kind)):
            given = type(value).__name__
            raise WrongMemberError(f"{method}: needs a {kind.__name__}, got {given}")

    def add_parameter(self, name: str, parameter: Parameter) -> Parameter:
        """Hold a parameter, or None, under `name`, and return it."""
        self._tables()
        self._check_new("add_parameter", self._parameters, name, parameter, Parameter)
        self._parameters[name] = parameter
        return parameter

    def register_parameter(self, name: str, param: Any) -> None:
        self.add_parameter(name, param)

    def add_sublayer(self, name: str, sublayer: Layer) -> Layer:
        """Hold a layer, or None, under `name`, and return it."""
        self._tables()
        if not (sublayer is None or isinstance(sublayer, Holder)):
            raise WrongMemberError(f"add_sublayer: needs a Layer, got {type(sublayer).__name__}")
        self._sub_layers[str(name)] = sublayer
        return sublayer

    def add_module(self, name: str, module: Any) -> None:
        self.add_sublayer(name, module)

    register_module = add_module

    @aliased(persistent="persistable")
    def register_buffer(self, name: str, tensor: Tensor | None, persistable: bool = True) -> None:
        """Hold a tensor that is not trained. If `persistable`, it is part of `state_dict`."""
        self._tables()
        self._check_new("register_buffer", self._buffers, name, tensor, Tensor)
        self._buffers[name] = tensor
        unsaved = self._non_persistable_buffer_names_set
        (unsaved.discard if persistable else unsaved.add)(name)

    # Members by their dotted paths

    def _member(self, method: str, name: str, kind: type) -> Any:
        found = self._sub_layers.get(name) if kind is Holder else None
        found = getattr(self, name) if found is None else found
        if not isinstance(found, kind):
            given = type(found).__name__
            raise AttributeError(f"{method}: {name!r} of {type(self).__name__} is a {given}")
        return found

    def get_sublayer(self, target: str) -> Layer:
        """The layer at a dotted path; for the empty path, this one."""
        found: Any = self
        for name in target.split(".") if target else ():
            found = found._member("get_sublayer", name, Holder)
        return found

    def set_sublayer(self, target: str, layer: Layer, strict: bool = False) -> None:
        """Put a layer at a dotted path. With `strict`, one must be there already."""
        path, _, name = target.rpartition(".")
        if not name or not isinstance(layer, Holder):
            given = f"{target!r} and {type(layer).__name__}"
            raise WrongMemberError(f"set_sublayer: needs a path and a Layer, got {given}")
        parent = self.get_sublayer(path)
        if strict or hasattr(parent, name):
            parent._member("set_sublayer", name, Holder)
        setattr(parent, name, layer)

    get_submodule, set_submodule = get_sublayer, set_sublayer

    def get_parameter(self, target: str) -> Parameter:
        """The parameter at a dotted path."""
        path, _, name = target.rpartition(".")
        return self.get_sublayer(path)._member("get_parameter", name, Parameter)

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        path, _, name = target.rpartition(".")
        layer = self.get_sublayer(path)
        if name not in layer._buffers:
            raise AttributeError(f"get_buffer: {type(layer).__name__} has no buffer {name!r}")
        return layer._buffers[name]
