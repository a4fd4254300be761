"""Recurrent layers, Transformers and beam search, from the same weights as PaddlePaddle's."""

import numpy as np
import pytest

import paddle
from paddle import nn


def drawn(*shape):
    return np.random.default_rng(shape).uniform(-0.8, 0.8, shape).astype("float32")


def parameters(layer):
    """By cell: with a projection, PaddlePaddle lists a network's own in another order."""
    parts = [part for part in layer.sublayers(True) if not isinstance(part, nn.LayerList)]
    return [parameter for part in parts for parameter in part.parameters(False)]


def filled(layer):
    for number, parameter in enumerate(parameters(layer)):
        parameter.set_value(drawn(number + 1, *parameter.shape)[-1])
    return layer


def outcome(layer, x, *args, **kwargs):
    x = paddle.to_tensor(x, stop_gradient=False)
    results = filled(layer)(x, *args, **kwargs)
    sum(y.sin().sum() for y in paddle.utils.flatten(results)).backward()
    return results, x.grad, [parameter.grad for parameter in parameters(layer)]


def network(name, lengths, options):
    layer = getattr(nn, name)(4, 3, **options)
    x = drawn(17, 3, 4) if options.get("time_major") else drawn(3, 17, 4)
    keys = [] if options.get("proj_size") else list(layer.state_dict())
    return repr(layer), keys, outcome(layer, x, None, lengths and paddle.to_tensor(lengths))


@pytest.mark.parametrize("lengths", [None, [17, 1, 9]])
@pytest.mark.parametrize("layout", [{"time_major": True}, {"direction": "bidirect"}])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SimpleRNN", {}),
        ("SimpleRNN", {"activation": "relu"}),
        ("GRU", {"num_layers": 2}),
        ("LSTM", {"num_layers": 2}),
        ("LSTM", {"proj_size": 2}),
    ],
)
def test_networks(agree, name, options, layout, lengths):
    agree(network, name, lengths, options | layout, tolerance=10)


def cells(name):
    kind, lengths = getattr(nn, name), paddle.to_tensor([5, 2])
    return (
        outcome(kind(4, 3), drawn(2, 4)),
        outcome(nn.RNN(kind(4, 3), True), drawn(2, 5, 4), None, lengths),
        outcome(nn.BiRNN(kind(4, 3), kind(4, 3)), drawn(2, 5, 4), None, lengths),
    )


@pytest.mark.parametrize("name", ["SimpleRNNCell", "GRUCell", "LSTMCell"])
def test_cells(agree, name):
    agree(cells, name, tolerance=10)


def test_the_projection_is_made_from_the_recurrent_attr(agree):
    agree(lambda: nn.LSTMCell(2, 3, None, nn.initializer.Constant(2.0), proj_size=2).weight_ho)


def transformer(before):
    model = nn.Transformer(8, 2, 2, 2, 16, 0.0, normalize_before=before)
    target, mask = paddle.to_tensor(drawn(2, 3, 8)), model.generate_square_subsequent_mask(3)
    result, g, _ = outcome(model, drawn(2, 5, 8), target, None, mask)
    cached = model.decoder(target, target, cache=model.decoder.gen_cache(target))
    return list(model.state_dict()), result, g, cached


@pytest.mark.parametrize("before", [False, True])
def test_transformer(agree, before):
    agree(transformer, before, tolerance=30)


def beam_search(end):
    cell, embed, head = map(filled, (nn.LSTMCell(4, 6), nn.Embedding(7, 4), nn.Linear(6, 7)))
    decoder = nn.BeamSearchDecoder(cell, 0, end, 3, embed, head)
    h = paddle.to_tensor(drawn(4, 6))
    return nn.dynamic_decode(decoder, (h, h * 3), 9, return_length=True)


@pytest.mark.parametrize("end", range(7))
def test_beam_search(agree, end):
    agree(beam_search, end, tolerance=10)
