"""The layers of images against PaddlePaddle: results, gradients, state, settings and text."""

import numpy as np
import pytest

from spatial_layers import IDS, SAMPLES, inputs_of

SETTINGS = [
    "_in_channels",
    "_out_channels",
    "_kernel_size",
    "_stride",
    "_dilation",
    "_groups",
    "_padding",
    "_padding_mode",
    "_updated_padding",
    "_padding_algorithm",
    "_channel_dim",
    "_reversed_padding_repeated_twice",
    "_param_attr",
    "_num_features",
    "_num_groups",
    "_num_channels",
    "_epsilon",
    "_momentum",
    "_use_global_stats",
    "_act",
    "_data_layout",
]


def run(name, args, kwargs, inputs):
    import paddle

    rng, layer = np.random.default_rng(0), getattr(paddle.nn, name)(*args, **kwargs)
    state = layer.state_dict()
    layer.set_state_dict(
        {k: rng.uniform(0.5, 2, v.shape).astype("float32") for k, v in state.items()}
    )
    x, *others = map(paddle.to_tensor, inputs)
    x.stop_gradient = False
    results = layer(x, *others)
    y = results[0] if isinstance(results, (tuple, list)) else results
    (y * paddle.to_tensor(rng.normal(size=y.shape), "float32")).sum().backward()
    gradients = [x.grad, *(p.grad for p in layer.parameters() if not p.stop_gradient)]
    if name == "SpectralNorm":  # PaddlePaddle's is the derivative only if all of `y` counts alike
        gradients = []
    layer.eval()
    return results, gradients, list(layer.state_dict().items()), layer(x, *others)


def describe(name, args, kwargs, settings):
    import paddle

    layer = getattr(paddle.nn, name)(*args, **kwargs)
    state = [(k, list(v.shape), v.stop_gradient) for k, v in layer.state_dict().items()]
    found = {key: repr(getattr(layer, key)) for key in settings if key in vars(layer)}
    return repr(layer), layer.full_name().rpartition("_")[0], state, found


@pytest.mark.parametrize("entry", SAMPLES, ids=IDS)
def test_layer(agree, entry):
    name = entry.names.split()[0]
    extra = {"_updated_padding", "_padding_algorithm"} if name.startswith("Conv1D") else set()
    agree(describe, name, entry.args, entry.kwargs, [key for key in SETTINGS if key not in extra])
    if name != "SyncBatchNorm":  # PaddlePaddle has no kernel for the CPU
        agree(run, name, entry.args, entry.kwargs, inputs_of(entry))
