"""PaddleOCR as its users meet it: the wait for a first result, and memory over many images."""

import json
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.libraries import OARLOCK, PADDLE
from benchmarks.markdown import duration, megabytes, section, table, verdict
from benchmarks.processes import BenchmarkError, Launcher

COLD_SECONDS, MEMORY_SHARE, FIRST_FEW = 10, 0.5, 10
LEVEL = 1.05  # the most that the second half of the images may add to the first half's memory
SAME_LINES = 0.98  # a pixel at the detector's threshold can move a box, and so change a string
Figures = list[dict[str, Any]]


@dataclass(frozen=True)
class Sessions:
    launcher: Launcher
    ocr_python: str  # has paddleocr and no PaddlePaddle
    models: Path

    def run(self, library: str, images: int) -> Figures:
        """The figures after each image, with times from the start of the process."""
        words = "benchmarks.serving.session", library, str(self.models), str(images)
        command = self.launcher._command(library, *words)
        if library == OARLOCK:
            command["args"][0] = self.ocr_python
        started = time.time()
        done = subprocess.run(**command, capture_output=True)
        if done.returncode:
            raise BenchmarkError(f"PaddleOCR failed on {library}:\n{done.stderr[-3000:]}")
        rows = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        return [row | {"time": row["time"] - started} for row in rows]

    def forget_kernels(self) -> None:
        shutil.rmtree(self.launcher.cache / "oarlock", ignore_errors=True)


def _check(ours: Figures, theirs: Figures) -> str:
    lines = sum(len(row["texts"]) for row in theirs)
    same = sum(len(set(a["texts"]) & set(b["texts"])) for a, b in zip(ours, theirs, strict=True))
    distinct = sum(len(set(row["texts"])) for row in theirs)
    if not lines or same < SAME_LINES * distinct:
        raise BenchmarkError(f"only {same} of PaddlePaddle's {distinct} strings are Oarlock's too")
    return f"{same} of {distinct} strings are the same on both."


def startup(sessions: Sessions, rounds: int) -> str:
    for library in (OARLOCK, PADDLE):  # so that Python's bytecode and the files are cached
        sessions.run(library, 1)
    samples = []
    for _ in range(rounds):
        sessions.forget_kernels()
        runs = [sessions.run(library, 1) for library in (OARLOCK, PADDLE, OARLOCK)]
        _check(runs[2], runs[1])
        samples.append([figures[0]["time"] for figures in runs])
    cold, theirs, warm = map(statistics.median, zip(*samples))
    header = ["", "Oarlock, warm cache", "Oarlock, cold cache", PADDLE]
    times = table(header, [["first result", *map(duration, (warm, cold, theirs))]])
    targets = [
        verdict("no slower with a warm cache", warm <= theirs, f"{warm - theirs:+.2f} s"),
        verdict(
            f"at most {COLD_SECONDS} s more with a cold one",
            cold <= theirs + COLD_SECONDS,
            f"{cold - theirs:+.2f} s",
        ),
    ]
    about = f"From the start of a process to the text of a 480x640 page; median of {rounds}."
    return section("PaddleOCR's first result", about, times, "\n".join(targets))


def _peak(figures: Figures) -> int:
    return max(row["memory"] for row in figures)


def memory(sessions: Sessions, images: int, peer_images: int) -> str:
    """Fewer images for PaddlePaddle can only lower its peak, and so make the target harder."""
    sessions.forget_kernels()
    ours, theirs = sessions.run(OARLOCK, images), sessions.run(PADDLE, min(images, peer_images))
    agreement = _check(ours[: len(theirs)], theirs)
    marks = sorted(
        {min(n, images) for n in (1, FIRST_FEW, 100, len(theirs), images // 2 or 1, images)}
    )
    cells = [
        [
            str(n),
            *(megabytes(_peak(rows[:n])) if n <= len(rows) else "" for rows in (ours, theirs)),
            str(ours[n - 1]["kernels"]),
            *(duration(rows[n - 1]["time"]) if n <= len(rows) else "" for rows in (ours, theirs)),
        ]
        for n in marks
    ]
    header = ["images", OARLOCK, PADDLE, "kernels compiled", "Oarlock's time", "PaddlePaddle's"]
    share, growth = _peak(ours) / _peak(theirs), _peak(ours) / _peak(ours[: images // 2 or 1])
    last = 1 + next(n for n, row in enumerate(ours) if row["kernels"] == ours[-1]["kernels"])
    targets = [
        verdict("at most half of PaddlePaddle's memory", share <= MEMORY_SHARE, f"{share:.2f}"),
        verdict("memory levels off", growth <= LEVEL, f"{growth - 1:+.1%} in the second half"),
        verdict(f"no compiling after {FIRST_FEW} images", last <= FIRST_FEW, f"last at {last}"),
    ]
    peaks = " and ".join(megabytes(rows[-1]["peak"]) for rows in (ours, theirs))
    about = (
        "The most resident memory between pages of random sizes, so far, from a cold kernel cache. "
        f"Within a page the peaks were {peaks}. {agreement}"
    )
    return section("PaddleOCR's memory", about, table(header, cells), "\n".join(targets))
