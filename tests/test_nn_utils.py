import copy
import warnings

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.nn import utils
from paths import program


@pytest.mark.parametrize(("dim", "shape"), [(0, [3]), (-2, [2]), (2, [4]), (None, []), (-1, [])])
def test_weight_norm(dim, shape):
    layer, x = nn.Conv1D(2, 3, 4, bias_attr=False), paddle.randn([1, 2, 5])
    before = layer(x).numpy()
    assert utils.weight_norm(layer, dim=dim) is layer and layer.weight_g.shape == shape
    assert list(layer.state_dict()) == ["weight_v", "weight_g"]
    layer.weight_v.set_value(layer.weight_v * 7)
    layer.weight_g.set_value(layer.weight_g * 2)
    twin = utils.remove_weight_norm(copy.deepcopy(layer))
    assert list(twin.state_dict()) == ["weight"] and not twin._forward_post_hooks
    for each in (layer, twin):
        np.testing.assert_allclose(each(x).numpy(), 2 * before, atol=1e-5)
    layer(x).sum().backward()
    assert abs((layer.weight_v.grad * layer.weight_v).sum()) < 1e-5 < layer.weight_g.grad.norm()


@pytest.mark.parametrize(("layer", "rows"), [(nn.Linear, 3), (nn.Embedding, 4)])
def test_spectral_norm(layer, rows):
    layer = utils.spectral_norm(layer(4, 3), n_power_iterations=30)
    x = paddle.arange(4).astype("float32" if rows == 3 else "int64")
    (layer(x) + layer(x)).sum().backward()
    assert layer.weight_u.shape == [rows] and layer.weight_orig.grad.norm() > 0
    assert np.linalg.norm(layer.weight.numpy(), 2) == pytest.approx(1, abs=1e-3)
    layer.weight_u.set_value(paddle.ones([rows]))
    layer.eval()(x)
    assert layer.weight_u.tolist() == [1] * rows


@pytest.mark.parametrize("apply", [utils.weight_norm, utils.spectral_norm])
def test_derived_weights_in_graphs(apply):
    net, x = nn.Sequential(apply(nn.Linear(3, 2))), paddle.randn([4, 3])
    traced = paddle.jit.to_static(copy.deepcopy(net), full_graph=True)
    with warnings.catch_warnings(action="error"):
        for model in (net, traced) * 2:
            model(x).square().sum().backward()
    for ours, theirs in zip(net.state_dict().values(), traced.state_dict().values(), strict=True):
        a, b = (t if t.stop_gradient else t.grad for t in (ours, theirs))
        np.testing.assert_allclose(a.numpy(), b.numpy(), atol=1e-4)
    with program() as main:
        y = net.eval()(paddle.static.data("x", [-1, 3]))
    (got,) = paddle.static.Executor().run(main, {"x": x}, [y])
    np.testing.assert_allclose(got, net(x).numpy(), atol=1e-5)
    with pytest.raises(RuntimeError, match="already"):
        apply(net[0])


def test_parameters_as_a_vector():
    layer = nn.Linear(2, 2)
    utils.vector_to_parameters(paddle.arange(6.0), layer.parameters())
    assert (layer.weight.tolist(), layer.bias.tolist()) == ([[0, 1], [2, 3]], [4, 5])
    vector = utils.parameters_to_vector(layer.parameters())
    assert vector.tolist() == list(range(6)) and vector.is_leaf and not vector.stop_gradient
    with pytest.raises(ValueError, match=r"\[6\]"):
        utils.vector_to_parameters(paddle.arange(5.0), layer.parameters())


def with_gradients(*gradients):
    parameters = [nn.Parameter(paddle.zeros([len(each)])) for each in (*gradients, [0])]
    for parameter, each in zip(parameters, gradients):
        parameter.grad = paddle.to_tensor(each, "float32")
    return parameters


@pytest.mark.parametrize(("order", "norm"), [(2, 13), (1, 19), ("inf", 12), (0, 2)])
def test_clip_grad_norm(order, norm):
    parameters = with_gradients([3, -4], [12])
    assert utils.clip_grad_norm_(parameters, 20, order).item() == pytest.approx(norm)
    assert parameters[1].grad.item() == 12
    utils.clip_grad_norm_(iter(parameters), 1, order)
    assert parameters[0].grad.tolist() == pytest.approx([3 / norm, -4 / norm], rel=1e-5)


def test_clip_grad_value_and_gradients_that_are_not_finite():
    parameters = with_gradients([3, -4], [float("inf")])
    with pytest.raises(RuntimeError, match="non-finite"):
        utils.clip_grad_norm_(parameters, 1, error_if_nonfinite=True)
    utils.clip_grad_value_(parameters, 3.5)
    assert [p.grad.tolist() for p in parameters[:2]] == [[3, -3.5], [3.5]]
    assert utils.clip_grad_norm_(parameters[2], 1).item() == 0
