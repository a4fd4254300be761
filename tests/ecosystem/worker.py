"""Runs the tests of one installed library, and logs each as it starts and ends. See run.py."""

import faulthandler
import importlib.util
import json
import os
import random
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import pytest

import paddle


class Recorder:
    """A pytest plugin. It leaves out the tests that are in the log already."""

    def __init__(self, log, only, sample, seed, timeout, left_out):
        self.log, self.only, self.sample, self.seed = Path(log), only, sample, seed
        self.timeout, self.left_out, self.deadlines = timeout, left_out, {}

    def write(self, test, outcome, detail="", seconds=0):
        with self.log.open("a") as file:
            print(json.dumps([test, outcome, detail, round(seconds, 2)]), file=file)

    def pytest_collectreport(self, report):
        if report.failed:
            self.write(report.nodeid, "failed", report.longreprtext)

    def pytest_collection_modifyitems(self, items):
        chosen = [
            item
            for item in sorted(items, key=lambda item: item.nodeid)
            if not self.only or any(word in item.nodeid for word in self.only)
        ]
        if self.sample is not None:
            chosen = [item for item in chosen if item.nodeid not in self.left_out]
            chosen = random.Random(self.seed).sample(chosen, min(self.sample, len(chosen)))
        done = {json.loads(line)[0] for line in self.log.read_text().splitlines()}
        names = {item.nodeid for item in chosen} - done
        items[:] = [item for item in items if item.nodeid in names]

    def pytest_runtest_logstart(self, nodeid):
        self.write(nodeid, "unfinished", "it crashed, or its file ran out of time")
        self.outcome, self.detail, self.start = "passed", "", time.process_time()
        deadline = self.deadlines.setdefault(nodeid.split("::")[0], time.time() + self.timeout)
        faulthandler.dump_traceback_later(max(deadline - time.time(), 10), exit=True)
        for seed in (random.seed, np.random.seed, paddle.seed):
            seed(zlib.crc32(nodeid.encode()))

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self.outcome, self.detail = report.outcome, report.longreprtext

    def pytest_runtest_logfinish(self, nodeid):
        faulthandler.cancel_dump_traceback_later()
        self.write(nodeid, self.outcome, self.detail, time.process_time() - self.start)


def main(library, ignored, peer, **options):
    if ("paddle.base.libpaddle" in sys.modules and "oarlock" not in sys.modules) != peer:
        sys.exit(f"{paddle.__file__} is not {'PaddlePaddle' if peer else 'Oarlock'}")
    if (spec := importlib.util.find_spec(library)) is None:
        sys.exit(f"{library} is not installed for {sys.executable}")
    folder = Path(spec.origin).parent
    arguments = [str(folder), "-c", os.devnull, f"--rootdir={folder}", "--tb=short"]
    arguments += ["-p", "no:cacheprovider", "--continue-on-collection-errors"]
    arguments += [f"--ignore={folder / name}" for name in ignored]
    status = pytest.main(arguments, [Recorder(**options)])
    codes = pytest.ExitCode
    sys.exit(status not in (codes.OK, codes.TESTS_FAILED, codes.NO_TESTS_COLLECTED))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
