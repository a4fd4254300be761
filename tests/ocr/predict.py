"""A model's outputs through paddle.inference: `python -m tests.ocr.predict MODEL CALLS RESULTS`.

The last two are pickles, with a list of arrays for each call. The command is for PaddlePaddle.
"""

import pickle
import sys
from pathlib import Path

from paddle import inference

from .pipeline import check_library


def predict(folder, calls):
    config = inference.Config(str(folder), "inference")
    config.disable_mkldnn()
    config.disable_glog_info()
    predictor, results = inference.create_predictor(config), []
    for arrays in calls:
        for name, array in zip(predictor.get_input_names(), arrays, strict=True):
            predictor.get_input_handle(name).copy_from_cpu(array)
        predictor.run()
        names = predictor.get_output_names()
        results.append({name: predictor.get_output_handle(name).copy_to_cpu() for name in names})
    return results


if __name__ == "__main__":
    check_library(on_oarlock=False)
    model, calls, results = map(Path, sys.argv[1:])
    results.write_bytes(pickle.dumps(predict(model, pickle.loads(calls.read_bytes()))))
