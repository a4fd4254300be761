"""Layer, the common layers and nn.utils, on both implementations."""

import numpy as np
import pytest

import paddle
from paddle import nn


def ramp(shape, start=0):
    return np.sin(np.arange(np.prod(shape, dtype=int)) * 1.7 + start).reshape(shape).astype("f4")


def outcome(layer, *shapes):
    """The results of two calls from fixed weights, the gradients, and the state afterwards."""
    state = layer.state_dict()
    layer.set_state_dict({k: ramp(list(v.shape), len(k)) for k, v in state.items()})
    inputs = [paddle.to_tensor(ramp(s, i) * 3, stop_gradient=False) for i, s in enumerate(shapes)]
    results = [layer(*inputs), layer(*inputs)]
    (results[1] * paddle.to_tensor(ramp(list(results[1].shape)))).sum().backward()
    gradients = [x.grad for x in (*inputs, *layer.parameters())]
    return repr(layer), list(state), results, gradients, dict(layer.state_dict())


PLAIN = """CELU ELU GLU GELU Hardshrink Hardswish Tanh Hardtanh PReLU ReLU ReLU6 SELU LeakyReLU
    Sigmoid Hardsigmoid Softplus Softshrink Softsign Swish Mish Tanhshrink ThresholdedReLU
    LogSigmoid Softmax LogSoftmax Softmax2D RReLU Dropout Dropout2D AlphaDropout
    FeatureAlphaDropout"""


@pytest.mark.parametrize("name", PLAIN.split())
def test_layers_with_their_defaults(agree, name):
    agree(lambda: outcome(getattr(nn, name)(name="n").eval(), [2, 3, 2, 4]))


@pytest.mark.parametrize(
    ("make", "shapes"),
    [
        (lambda: nn.PReLU(3, data_format="NLC"), [[2, 4, 3]]),
        (lambda: nn.Maxout(2), [[2, 4, 2, 3]]),
        (lambda: nn.Unflatten(1, [2, 3]), [[2, 6]]),
        (lambda: nn.Bilinear(2, 3, 4), [[5, 2], [5, 3]]),
        (lambda: nn.CosineSimilarity(), [[2, 3]] * 2),
        (lambda: nn.PairwiseDistance(1.0, 1e-3, True), [[2, 3]] * 2),
        (lambda: nn.utils.weight_norm(nn.Linear(3, 4)), [[2, 3]]),
        (lambda: nn.utils.weight_norm(nn.Linear(3, 4), dim=None), [[2, 3]]),
        (lambda: nn.utils.weight_norm(nn.Conv1D(3, 4, 2), dim=1), [[2, 3, 5]]),
        (lambda: nn.utils.spectral_norm(nn.Linear(3, 4), n_power_iterations=2), [[2, 3]]),
        (lambda: nn.utils.spectral_norm(nn.Conv1D(3, 4, 2)), [[2, 3, 5]]),
        (lambda: nn.utils.spectral_norm(nn.Conv1DTranspose(3, 4, 2)).eval(), [[2, 3, 5]]),
    ],
)
def test_layers_with_settings(agree, make, shapes):
    agree(lambda: outcome(make(), *shapes), tolerance=5)


@pytest.mark.parametrize("order", [0, 1, 2, float("inf")])
def test_clipping(agree, order):
    def run():
        layer = nn.Linear(3, 4)
        outcome(layer, [2, 3])
        total = nn.utils.clip_grad_norm_(layer.parameters(), 0.5, order)
        nn.utils.clip_grad_value_(layer.bias, 0.01)
        vector = nn.utils.parameters_to_vector(layer.parameters())
        return total, layer.weight.grad, layer.bias.grad, vector

    agree(run)


def test_members(agree):
    def run():
        net = nn.LayerDict({"b": nn.LayerList([nn.Linear(1, 1), nn.PReLU()]), "a": nn.Layer()})
        net["a"].row = nn.ParameterList([net.create_parameter([2]), net["b"][0].bias])
        net["a"].cache = paddle.ones([1])
        net.register_buffer("steps", paddle.to_tensor([1]))
        net.to(dtype="float64")
        walks = net.named_modules(), net.named_parameters(), net.named_buffers()
        state = [(key, str(value.dtype)) for key, value in net.to_static_state_dict().items()]
        return repr(net), [[name for name, _ in walk] for walk in walks], state

    agree(run)
