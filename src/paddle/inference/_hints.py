"""The settings that tune PaddlePaddle's engines. A Config takes them, and none changes a result."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NoReturn

from paddle.device.places import CUDAPlace, refuse
from paddle.inference._facts import PrecisionType


class PassBuilder:
    """A list of names, which starts empty: Oarlock's passes are not chosen by name."""

    def __init__(self) -> None:
        self._passes: list[str] = []

    def all_passes(self) -> list[str]:
        return list(self._passes)

    def set_passes(self, passes: Iterable[str], /) -> None:
        self._passes = list(passes)

    def append_pass(self, name: str, /) -> None:
        self._passes.append(name)

    def insert_pass(self, index: int, name: str, /) -> None:
        self._passes.insert(index, name)

    def delete_pass(self, name: str, /) -> None:
        self._passes = [other for other in self._passes if other != name]


class Hints:
    """A hint that Paddle lets a program read back is remembered."""

    _onednn = _ir_optim = True
    _onednn_int8 = _new_ir = _quiet = _named_inputs = False

    def __init__(self) -> None:
        self._pass_builder = PassBuilder()

    def enable_onednn(self) -> None:
        self._onednn = True

    def disable_onednn(self) -> None:
        self._onednn = False

    def onednn_enabled(self) -> bool:
        return self._onednn

    def enable_onednn_int8(self, onednn_int8_enabled_op_types: Iterable[str] = ()) -> None:
        self._onednn_int8 = True

    def enable_mkldnn_int8(self, mkldnn_int8_enabled_op_types: Iterable[str] = ()) -> None:
        self._onednn_int8 = True

    def onednn_int8_enabled(self) -> bool:
        return self._onednn_int8

    def switch_ir_optim(self, x: bool = True) -> None:
        self._ir_optim = bool(x)

    def ir_optim(self) -> bool:
        return self._ir_optim

    def enable_new_ir(self, x: bool = True) -> None:
        self._new_ir = bool(x)

    def new_ir_enabled(self) -> bool:
        return self._new_ir

    def switch_specify_input_names(self, x: bool = True) -> None:
        self._named_inputs = bool(x)

    def specify_input_name(self) -> bool:
        return self._named_inputs

    def disable_glog_info(self) -> None:
        self._quiet = True

    def glog_info_disabled(self) -> bool:
        return self._quiet

    def pass_builder(self) -> PassBuilder:
        return self._pass_builder

    def delete_pass(self, name: str, /) -> None:
        self._pass_builder.delete_pass(name)

    def set_onednn_cache_capacity(self, capacity: int = 0) -> None:
        """Without effect: memory is bounded whatever sizes come."""

    def set_optimization_level(self, opt_level: int = 2) -> None:
        """Without effect: every model is fully optimised."""

    def set_optim_cache_dir(self, folder: str, /) -> None:
        """Without effect: compiled kernels go to Oarlock's own cache."""

    def _choice(self) -> None:
        """Without effect."""

    def _switch(self, x: bool = True) -> None:
        """Without effect."""

    def _operators(self, names: Iterable[str], /) -> None:
        """Without effect."""

    enable_cinn = enable_onednn_bfloat16 = disable_onednn_fc_passes = _choice
    enable_ort_optimization = disable_onnxruntime = _choice
    enable_memory_optim = enable_new_executor = switch_use_feed_fetch_ops = _switch
    set_onednn_op = set_bfloat16_op = _operators
    exp_disable_mixed_precision_ops = exp_enable_mixed_precision_ops = _operators

    enable_mkldnn, disable_mkldnn, mkldnn_enabled = enable_onednn, disable_onednn, onednn_enabled
    enable_mkldnn_bfloat16 = disable_mkldnn_fc_passes = _choice
    mkldnn_int8_enabled, set_mkldnn_op = onednn_int8_enabled, set_onednn_op
    set_mkldnn_cache_capacity = set_onednn_cache_capacity


class OtherDevices:
    """Asking for any device but the CPU or a usable GPU raises."""

    _place: Any = "cpu"
    _pool_size = 0

    def enable_use_gpu(
        self, memory_pool_init_size_mb: int, device_id: int = 0, precision_mode: Any = None
    ) -> None:
        """Run on that GPU, in the model's own dtypes. The pool grows as needed from nothing."""
        place = CUDAPlace(device_id)
        if precision_mode not in (None, PrecisionType.Float32):
            raise NotImplementedError(f"enable_use_gpu: precision_mode {precision_mode}")
        self._place, self._pool_size = place, memory_pool_init_size_mb

    def disable_gpu(self) -> None:
        self._place = "cpu"

    def use_gpu(self) -> bool:
        return isinstance(self._place, CUDAPlace)

    def gpu_device_id(self) -> int:
        return self._place.get_device_id() if self.use_gpu() else 0

    def memory_pool_init_size_mb(self) -> int:
        return self._pool_size

    def enable_custom_device(
        self, device_type: str, device_id: int = 0, precision: Any = None
    ) -> NoReturn:
        refuse(f"{device_type} {device_id}")

    def enable_xpu(self, *args: Any, **kwargs: Any) -> NoReturn:
        refuse("an XPU")

    def enable_ipu(self, *args: Any, **kwargs: Any) -> NoReturn:
        refuse("an IPU")

    def enable_tensorrt_engine(self, *args: Any, **kwargs: Any) -> NoReturn:
        refuse("TensorRT")

    set_xpu_device_id = enable_xpu
    collect_shape_range_info = set_trt_dynamic_shape_info = enable_tensorrt_engine
    enable_tuned_tensorrt_dynamic_shape = enable_tensorrt_memory_optim = enable_tensorrt_engine

    def _never(self) -> bool:
        return False

    use_xpu = tensorrt_engine_enabled = tensorrt_dynamic_shape_enabled = _never
    onnxruntime_enabled = openvino_engine_enabled = use_feed_fetch_ops_enabled = _never
