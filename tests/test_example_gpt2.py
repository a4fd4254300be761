"""examples/generate_gpt2.py, on a tiny model with random weights."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import paddle

pytestmark = pytest.mark.slow
CONFIG = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "vocab_size": 70,
    "n_positions": 140,
    "n_embd": 32,
    "n_head": 4,
    "n_layer": 2,
    "layer_norm_epsilon": 1e-5,
    "eos_token_id": None,
}


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(Path(__file__).parents[1] / "examples" / "generate_gpt2.py"))


@pytest.fixture
def model(example):
    paddle.seed(0)
    model = example["GPT2"](dict(CONFIG)).eval()
    model.wpe.weight.set_value(paddle.randn([140, 32]))
    return model


def test_cached_generation_equals_uncached(example, model):
    tokens = list(range(60)) * 2  # so that the cache must grow, and the positions run out
    cached = list(example["generate"](model, tokens, 50))
    while len(tokens) <= 140:
        tokens.append(example["next_token"](model, tokens, 0, model.empty_caches(len(tokens))))
    assert cached == tokens[120:] and len(set(cached)) > 3
    model.config["eos_token_id"] = cached[4]
    assert (
        list(example["generate"](model, tokens[:120], 50)) == cached[: cached.index(cached[4]) + 1]
    )


@paddle.no_grad()
def test_a_loaded_and_compiled_model_equals_the_eager_one(example, model, tmp_path):
    weights = {f"transformer.{key}": value.numpy() for key, value in model.state_dict().items()}
    save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    compiled = example["load"](example["find"](str(tmp_path)))
    ours, theirs = model.empty_caches(8), model.empty_caches(8)
    for start, stop in ((0, 3), (3, 4), (4, 5), (5, 8)):
        positions = paddle.arange(start, stop)
        got, want = (
            compiled(positions * 7, positions, ours),
            model(positions * 7, positions, theirs),
        )
        for a, b in zip([got, *ours], [want, *theirs]):
            np.testing.assert_allclose(a.numpy(), b.numpy(), 1e-4, 1e-4)
    assert compiled.forward.get_traced_count() > 0
