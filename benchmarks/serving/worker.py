"""One engine's process. Each call goes from NumPy arrays to NumPy arrays, as a server's does."""

import dataclasses
import importlib
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import libraries, worker
from benchmarks.libraries import OARLOCK, PADDLE, Library
from benchmarks.serving.models import MODELS

ONEDNN, ONNX_RUNTIME = "PaddlePaddle, oneDNN", "ONNX Runtime"
ENGINES = OARLOCK, PADDLE, ONEDNN, ONNX_RUNTIME
Call = Callable[[], list[np.ndarray]]


def load(name: str, threads: int) -> Library:
    if name == ONNX_RUNTIME:
        api = importlib.import_module("onnxruntime")
        return Library(name, api, api.__version__, threads)
    checked = libraries.load(OARLOCK if name == OARLOCK else PADDLE, threads)
    return dataclasses.replace(checked, name=name)


def _session(library: Library, folder: Path, inputs: list[np.ndarray]) -> Call:
    options = library.api.SessionOptions()
    options.intra_op_num_threads = library.threads
    path = str(folder / "converted.onnx")
    session = library.api.InferenceSession(path, options, ["CPUExecutionProvider"])
    feed = {given.name: array for given, array in zip(session.get_inputs(), inputs)}
    return lambda: session.run(None, feed)


def _predictor(library: Library, folder: Path, inputs: list[np.ndarray]) -> Call:
    """With the settings that PaddleOCR uses."""
    config = library.api.inference.Config(str(folder), "inference")
    config.disable_glog_info()
    config.enable_mkldnn() if library.name == ONEDNN else config.disable_mkldnn()
    config.set_mkldnn_cache_capacity(10)
    config.set_cpu_math_library_num_threads(library.threads)
    config.enable_new_ir()
    config.enable_new_executor()
    config.set_optimization_level(3)
    config.enable_memory_optim()
    predictor = library.api.inference.create_predictor(config)
    ins = list(map(predictor.get_input_handle, predictor.get_input_names()))
    outs = list(map(predictor.get_output_handle, predictor.get_output_names()))

    def call() -> list[np.ndarray]:
        for handle, array in zip(ins, inputs):
            handle.copy_from_cpu(array)
        predictor.run()
        return [handle.copy_to_cpu() for handle in outs]

    return call


class Worker(worker.Worker):
    def open(self, folder: str, result_path: str) -> float | str:
        """Load a model and save its results. Returns the seconds that took, or oneDNN's error."""
        inputs = MODELS[Path(folder).name].inputs()
        make = _session if self.library.name == ONNX_RUNTIME else _predictor
        started = time.perf_counter()
        try:
            self.step = make(self.library, Path(folder), inputs)
            results = self.step()
        except Exception as error:
            if self.library.name != ONEDNN:
                raise
            return f"{type(error).__name__}: {str(error).strip().splitlines()[0]}"
        self.fastest = time.perf_counter() - started
        np.savez(result_path, *results)
        return self.fastest


if __name__ == "__main__":
    worker.serve(Worker, load)
