"""Exported models as Layers."""

from __future__ import annotations

import functools
import glob
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from oarlock.core import devices
from oarlock.core.state import state, using
from oarlock.core.tensor import Tensor
from paddle.nn.layer.layers import Layer
from paddle.nn.parameter import Parameter
from paddle.static.input import InputSpec
from paddle.tensor.creation import to_tensor
from paddle.utils import flatten, unique_name

if TYPE_CHECKING:
    from paddle._exported import Exported
    from paddle.static.program import Program


class TranslatedLayer(Layer):
    """What `jit.load` gives. It can be trained, and be part of another Layer.

    Its parameters are `param_0`, `param_1` and so on, in the order of their names in the file. As
    in Paddle, dropout and batch norm keep the mode of the export, after `train` as after `eval`.
    """

    def __init__(
        self, programs: Mapping[str, Exported], persistable_vars: Mapping[str, Parameter]
    ) -> None:
        if not isinstance(programs, Mapping) or not isinstance(persistable_vars, Mapping):
            raise TypeError("TranslatedLayer: use paddle.jit.load to make one")
        super().__init__()
        self._programs = _Shared(programs)
        self._keys = {name: f"param_{at}" for at, name in enumerate(sorted(persistable_vars))}
        for name, key in self._keys.items():
            self.add_parameter(key, persistable_vars[name])
        self.eval()

    def __getattr__(self, name: str) -> Any:
        if name in self.__dict__.get("_programs", ()):
            return functools.partial(self._run, name)
        return super().__getattr__(name)

    def _exported(self, method: str) -> Exported:
        if method not in self._programs:
            raise ValueError(f"the model has the methods {list(self._programs)}, not {method!r}")
        return self._programs[method]

    def _weights(self) -> dict[str, Tensor]:
        return {name: getattr(self, key) for name, key in self._keys.items()}

    def _run(self, method: str, *inputs: Any) -> Any:
        tensors = [x if isinstance(x, Tensor) else to_tensor(x) for x in flatten(inputs)]
        outputs = self._exported(method)(*tensors, parameters=self._weights())
        return outputs[0] if len(outputs) == 1 else outputs

    def forward(self, *inputs: Any) -> Any:
        """The model's one output, or a list of them."""
        return self._run("forward", *inputs)

    def _input_spec(self, method_name: str = "forward") -> list[InputSpec]:
        return [InputSpec(x.shape, x.dtype, x.name) for x in self._exported(method_name).inputs]

    def _output_spec(self, method_name: str = "forward") -> list[InputSpec]:
        return [InputSpec(x.shape, x.dtype, x.name) for x in self._exported(method_name).outputs]

    def program(self, method_name: str = "forward") -> Program:
        """A Program that computes the method from this Layer's parameters."""
        from paddle.static.inference_io import as_program

        return as_program(self._exported(method_name), self._weights())[0]


class _Shared(dict[str, Any]):
    """The programs, which copies of the Layer have in common."""

    def __deepcopy__(self, memo: Any) -> _Shared:
        return self


def _other_methods(model: str) -> dict[str, tuple[str, str]]:
    """The files PREFIX.METHOD.json beside PREFIX.json."""
    prefix, suffix = os.path.splitext(model)
    paths = sorted(glob.glob(f"{glob.escape(prefix)}.*{glob.escape(suffix)}")) if suffix else []
    stems = [path.removesuffix(suffix) for path in paths]
    methods = {stem[len(prefix) + 1 :]: (stem + suffix, f"{stem}.pdiparams") for stem in stems}
    return {name: files for name, files in methods.items() if name.isidentifier()}


def load(path: str | os.PathLike[str], **configs: Any) -> TranslatedLayer:
    """The model that `jit.save` or `static.save_inference_model` wrote under the prefix `path`.

    It reads the files of Paddle 3 and of Paddle 2. If `path` is a folder, `model_filename` and
    `params_filename` name the files in it.
    """
    from paddle._exported import loading

    if unknown := configs.keys() - {"model_filename", "params_filename"}:
        raise ValueError(f"jit.load: unknown options {sorted(unknown)}")
    files = _other_methods(f"{os.fspath(path)}.json")
    if not files or os.path.isfile(f"{os.fspath(path)}.json"):
        model, params = loading.locate(path, **configs)
        files = {"forward": (model, params)} | _other_methods(model)
    programs = {method: loading.load(*pair) for method, pair in files.items()}
    parameters: dict[str, Parameter] = {}
    with using(None, grad=False):
        for exported in programs.values():
            for name, tensor in exported.parameters.items():
                if name not in parameters:
                    trainable = not exported.model.parameters[name].stop_gradient
                    parameters[name] = Parameter(
                        tensor._transfer(devices.current()) if state.graph is None else tensor,
                        trainable and tensor.dtype.kind in "fc",
                        name=unique_name.generate(name),
                    )
            exported.parameters = {name: parameters[name] for name in exported.parameters}
    return TranslatedLayer(programs, parameters)
