"""Greedy generation with GPT-2: examples/generate_gpt2.py beside transformers on PyTorch.

The two take turns, and must give the same tokens. The peer needs torch and transformers; this
environment needs huggingface_hub, safetensors and tokenizers.
"""

import argparse
import runpy
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.libraries import MODULES, OARLOCK, TORCH
from benchmarks.processes import ROOT, BenchmarkError, Launcher, core_count
from benchmarks.worker import Worker, serve

_EXAMPLE = str(ROOT / "examples" / "generate_gpt2.py")
_PROMPT = "The old lighthouse keeper climbed the stairs, looked out at the sea, and said"
_WORKER = "benchmarks.generation"


class Generator(Worker):
    _generate: Callable[[list[int], int], list[int]]

    def load(self, folder: str) -> None:
        if not self.library.is_torch:
            example = runpy.run_path(_EXAMPLE)
            ours = example["load"](Path(folder))
            self._generate = lambda prompt, count: list(example["generate"](ours, prompt, count))
            return
        from transformers import GPT2LMHeadModel

        torch = self.library.api
        theirs = GPT2LMHeadModel.from_pretrained(folder, local_files_only=True).eval()

        @torch.inference_mode()
        def generate(prompt: list[int], count: int) -> list[int]:
            found = theirs.generate(torch.tensor([prompt]), max_new_tokens=count, do_sample=False)
            return found[0, len(prompt) :].tolist()

        self._generate = generate

    def generate(self, prompt: list[int], count: int) -> tuple[list[int], float]:
        """The new tokens, and the seconds that they took, reading the prompt included."""
        started = time.perf_counter()
        tokens = self._generate(prompt, count)
        return tokens, time.perf_counter() - started


def _compare(options: argparse.Namespace) -> None:
    example = runpy.run_path(_EXAMPLE)
    folder = example["find"](options.model or example["MODEL"])
    prompt = example["load_tokenizer"](folder).encode(_PROMPT).ids
    rates: dict[str, list[float]] = {OARLOCK: [], TORCH: []}
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        launcher = Launcher(options.peer_python, options.threads, scratch / "compiled")
        workers = {name: stack.enter_context(launcher.worker(name, _WORKER)) for name in rates}
        for ask in workers.values():
            ask("load", str(folder))
        for _ in range(1 + options.rounds):
            texts = {}
            for name, ask in workers.items():
                texts[name], seconds = ask("generate", prompt, options.tokens)
                rates[name].append(len(texts[name]) / seconds)
                ask("settle", 0.3)
            if texts[OARLOCK] != texts[TORCH]:
                raise BenchmarkError(f"the tokens differ: {texts}")
    print(f"The same {len(texts[TORCH])} tokens from both, on {options.threads} threads.\n")
    print("| tokens a second | first text, on a cold cache | later ones, median |")
    print("| --- | --- | --- |")
    for label, (first, *later) in zip((OARLOCK, "transformers"), rates.values()):
        print(f"| {label} | {first:.1f} | {statistics.median(later):.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {_WORKER}", description=__doc__)
    parser.add_argument("--peer-python", required=True, help="a Python with the peers installed")
    parser.add_argument("--model", help="a name on the hub, or a folder; default: the example's")
    parser.add_argument("--threads", type=int, default=core_count(), help="default: %(default)s")
    parser.add_argument("--tokens", type=int, default=200, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    options = parser.parse_args()
    if min(options.threads, options.tokens, options.rounds) < 1:
        parser.error("--threads, --tokens and --rounds must be at least 1")
    try:
        _compare(options)
    except BenchmarkError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    if sys.argv[1:2] and sys.argv[1] in MODULES:  # as the launcher starts it
        serve(Generator)
    else:
        main()
