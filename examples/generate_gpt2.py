"""Continue a text with GPT-2, written with paddle.nn, from the weights that Hugging Face hosts.

    pip install huggingface_hub safetensors tokenizers
    python examples/generate_gpt2.py "The lighthouse keeper" --tokens 40

`--model` names a GPT-2 on the hub, or a folder with config.json, model.safetensors and
tokenizer.json. It always takes the likeliest token.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

MODEL = "distilbert/distilgpt2"
FILES = ["config.json", "model.safetensors", "tokenizer.json"]
CACHE_STEP = 128  # The cache grows by this many positions, so its shape seldom changes.


class Attention(nn.Layer):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.c_attn, self.c_proj = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, x: Tensor, positions: Tensor, cache: Tensor) -> Tensor:
        """`x` is [length, width]. Its keys and values go into `cache`, [room, 2, heads, size]."""
        qkv = self.c_attn(x).reshape([x.shape[0], 3, self.heads, -1])
        cache[positions] = qkv[:, 1:]
        seen = paddle.arange(cache.shape[0]) <= positions[:, None]
        mixed = F.scaled_dot_product_attention(qkv[:, 0], cache[:, 0], cache[:, 1], seen)
        return self.c_proj(mixed.flatten(1))


class Block(nn.Layer):
    def __init__(self, width: int, heads: int, epsilon: float) -> None:
        super().__init__()
        self.ln_1, self.attn = nn.LayerNorm(width, epsilon), Attention(width, heads)
        self.ln_2 = nn.LayerNorm(width, epsilon)
        self.mlp = nn.Sequential(
            ("c_fc", nn.Linear(width, 4 * width)),
            ("act", nn.GELU(approximate=True)),
            ("c_proj", nn.Linear(4 * width, width)),
        )

    def forward(self, x: Tensor, positions: Tensor, cache: Tensor) -> Tensor:
        x = x + self.attn(self.ln_1(x), positions, cache)
        return x + self.mlp(self.ln_2(x))


class GPT2(nn.Layer):
    """Its parameters have the names and layouts of the published checkpoints."""

    def __init__(self, config: dict) -> None:
        super().__init__()
        self.config, width, epsilon = config, config["n_embd"], config["layer_norm_epsilon"]
        self.wte = nn.Embedding(config["vocab_size"], width)
        self.wpe = nn.Embedding(config["n_positions"], width)
        self.h = nn.LayerList(
            Block(width, config["n_head"], epsilon) for _ in range(config["n_layer"])
        )
        self.ln_f = nn.LayerNorm(width, epsilon)

    def empty_caches(self, room: int) -> list[Tensor]:
        heads, width = self.config["n_head"], self.config["n_embd"]
        return [paddle.zeros([room, 2, heads, width // heads]) for _ in self.h]

    def forward(self, tokens: Tensor, positions: Tensor, caches: list[Tensor]) -> Tensor:
        """The logits of the token that follows. The caches hold all earlier positions."""
        x = self.wte(tokens) + self.wpe(positions)
        for block, cache in zip(self.h, caches):
            x = block(x, positions, cache)
        return paddle.matmul(self.ln_f(x[-1:]), self.wte.weight, transpose_y=True)[0]


@paddle.no_grad()
def next_token(model: GPT2, tokens: list[int], start: int, caches: list[Tensor]) -> int:
    positions = paddle.arange(start, start + len(tokens))
    return int(model(paddle.to_tensor(tokens), positions, caches).argmax())


def generate(model: GPT2, prompt: list[int], count: int) -> Iterator[int]:
    """Up to `count` further tokens: fewer if the text ends, or the model's positions do."""
    caches, tokens, start = model.empty_caches(0), prompt, 0
    for _ in range(min(count, model.config["n_positions"] - len(prompt) + 1)):
        while start + len(tokens) > caches[0].shape[0]:
            caches = [paddle.concat(pair) for pair in zip(caches, model.empty_caches(CACHE_STEP))]
        token = next_token(model, tokens, start, caches)
        yield token
        if token == model.config["eos_token_id"]:
            return
        tokens, start = [token], start + len(tokens)


def find(name: str) -> Path:
    """The folder with the model's files, which are downloaded unless `name` is one."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(name, allow_patterns=FILES))


def load(folder: Path) -> GPT2:
    from safetensors import safe_open

    config = json.loads((folder / "config.json").read_text())
    if (config.get("model_type"), config.get("activation_function")) != ("gpt2", "gelu_new"):
        raise ValueError(f"{folder / 'config.json'} does not describe a GPT-2")
    model = GPT2(config).eval()
    with safe_open(folder / "model.safetensors", "numpy") as file:
        keys = {key.removeprefix("transformer."): key for key in file.keys()}  # noqa: SIM118
        for name, parameter in model.named_parameters():
            parameter.set_value(file.get_tensor(keys[name]).astype("float32", copy=False))
    return paddle.jit.to_static(model)


def load_tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text("utf-8"))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # from version 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompt", nargs="?", default="The lighthouse keeper")
    parser.add_argument("--tokens", type=int, default=40, help="how many to add")
    parser.add_argument("--model", default=MODEL, help="a name on the hub, or a folder")
    options = parser.parse_args()
    try:
        folder = find(options.model)
        tokenizer, model = load_tokenizer(folder), load(folder)
    except ImportError as error:
        sys.exit(f"{error}: pip install huggingface_hub safetensors tokenizers")
    except (OSError, ValueError) as error:
        sys.exit(f"cannot load {options.model}: {error}")
    prompt = tokenizer.encode(options.prompt).ids
    if not 0 < len(prompt) <= (most := model.config["n_positions"]):
        sys.exit(f"the prompt must have 1 to {most} tokens, not {len(prompt)}")
    print(options.prompt, end="", flush=True)
    pending, times = [], []
    for token in generate(model, prompt, options.tokens):
        times.append(time.perf_counter())
        pending.append(token)
        if not (text := tokenizer.decode(pending)).endswith("\N{REPLACEMENT CHARACTER}"):
            print(text, end="", flush=True)  # a character may take several tokens
            pending.clear()
    print(tokenizer.decode(pending))
    if len(times) > 2:  # the first two include compiling
        print(f"{(len(times) - 2) / (times[-1] - times[1]):.1f} tokens a second", file=sys.stderr)


if __name__ == "__main__":
    main()
