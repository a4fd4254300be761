"""Random weights that behave like trained ones: activations keep their scale, outputs are sharp."""

import numpy as np

import paddle

from . import pages

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def _norms(network):
    return [layer for layer in network.sublayers() if hasattr(layer, "_variance")]


def _set(parameter, array):
    parameter.set_value(np.asarray(array, "float32").reshape(parameter.shape))


def randomise(network, seed):
    """Norms shift their outputs upwards, or a deep network would amplify rounding errors."""
    random = np.random.default_rng(seed)
    for layer in network.sublayers():
        is_norm = "Norm" in type(layer).__name__
        for name, parameter in layer.named_parameters(include_sublayers=False):
            shape = parameter.shape
            if len(shape) > 1:
                fan_in = shape[0] if len(shape) == 2 else np.prod(shape[1:])
                fan_in = 1 if isinstance(layer, paddle.nn.Embedding) else fan_in
                _set(parameter, random.standard_normal(shape, "float32") / np.sqrt(fan_in))
            elif name in ("weight", "scale"):
                _set(parameter, random.uniform(0.6, 1.0, shape))
            elif name == "bias":
                shift = 0.7 if is_norm and hasattr(layer, "_variance") else 0
                _set(parameter, random.normal(shift, 0.1, shape))


def calibrate(network, inputs):
    """Gives each batch norm the statistics that it meets on these inputs."""
    network.eval()
    for norm in _norms(network):
        norm.train()
        norm._momentum = 0.0
    network(*map(paddle.to_tensor, inputs))
    network.eval()
    for norm in _norms(network):
        variance = norm._variance.numpy()
        _set(norm._variance, variance + 0.05 * variance.mean())


def merge_norm(convolution, norm):
    """Gives a convolution without a bias the effect of the batch norm that follows it."""
    factor = norm.weight.numpy() / np.sqrt(norm._variance.numpy() + norm._epsilon)
    _set(convolution.weight, convolution.weight.numpy() * factor[:, None, None, None])
    convolution.bias = convolution.create_parameter([len(factor)], is_bias=True)
    _set(convolution.bias, norm.bias.numpy() - norm._mean.numpy() * factor)


def _input_of(layer, network, inputs):
    seen = []
    hook = layer.register_forward_pre_hook(lambda _, given: seen.append(given[0].numpy()))
    network(*map(paddle.to_tensor, inputs))
    hook.remove()
    return seen[0].astype("float64")


def sharpen(network, inputs, spread):
    """Centres the last Linear's outputs and gives them this deviation, so that classes vary."""
    last = [layer for layer in network.sublayers() if isinstance(layer, paddle.nn.Linear)][-1]
    features = _input_of(last, network, inputs).reshape(-1, last.weight.shape[0])
    centre, weight = features.mean(0), last.weight.numpy()
    weight = weight * spread / ((features - centre) @ weight).std()
    _set(last.weight, weight)
    _set(last.bias, -centre @ weight)


def detector_input(images):
    """As PaddleOCR prepares a page."""
    pixels = (np.stack(images)[..., ::-1] / 255 - MEAN) / STD
    return pixels.transpose(0, 3, 1, 2).astype("float32", order="C")


def aim_at_text(network, size=384):
    """Fits a detector's head by least squares, so that it finds the lines on a drawn page."""
    images, boxes = zip(*(pages.draw(seed, size, size) for seed in (1, 2)))
    inputs = [detector_input(images)]
    wanted = np.zeros((len(images), size, size))
    for mask, found in zip(wanted, boxes):
        for left, top, right, bottom in found:
            mask[top:bottom, left:right] = 1
    wanted = wanted.reshape(len(images), size // 4, 4, size // 4, 4).mean((2, 4)).ravel()

    # The first channel of each of the head's three layers carries the fit to the output.
    head = network.head.sublayers()
    first = next(layer for layer in head if isinstance(layer, paddle.nn.Conv2D))
    middle, last = [layer for layer in head if isinstance(layer, paddle.nn.Conv2DTranspose)][:2]
    features = np.pad(_input_of(first, network, inputs), [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(features, (3, 3), (2, 3))
    rows = windows.transpose(0, 2, 3, 1, 4, 5).reshape(len(wanted), -1)
    rows -= rows.mean(0)
    gram = rows.T @ rows
    gram += 0.01 * gram.diagonal().mean() * np.eye(len(gram))
    weight = first.weight.numpy()
    weight[0] = np.linalg.solve(gram, rows.T @ wanted).reshape(weight[0].shape)
    _set(first.weight, weight)
    for layer in (middle, last):
        weight = 0.02 * layer.weight.numpy()
        weight[0, 0] = 1
        _set(layer.weight, weight)
    calibrate(network, inputs)
    carried = _input_of(last, network, inputs)[:, 0, ::2, ::2].ravel()
    paper, ink = carried[wanted == 0].mean(), carried[wanted == 1].mean()
    gain = 12 / (ink - paper)
    _set(last.weight, gain * last.weight.numpy())
    _set(last.bias, -gain * (ink + paper) / 2)
