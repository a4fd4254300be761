"""Run the tests that einops and tensorly ship for their Paddle back ends.

A test may fail only if it fails on PaddlePaddle too, which peer_LIBRARY.json records along with
the tests that are too slow for a sample. `--record PYTHON` writes that file anew.
"""

import argparse
import collections
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVIRONMENT = {
    "EINOPS_TEST_BACKENDS": "paddle",
    "TENSORLY_BACKEND": "paddle",
    "OMP_NUM_THREADS": "1",
}
IGNORED = {"einops": [], "tensorly": ["datasets"]}  # those download their data
SLOW_FROM = 2  # seconds of CPU time on PaddlePaddle


def run(python, **options):
    """The outcome, report and time of each test. A worker that dies is replaced."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        log.touch()
        command = [python, str(HERE / "worker.py"), json.dumps(options | {"log": str(log)})]
        environment = os.environ | ENVIRONMENT
        if options["peer"]:
            environment.pop("PYTHONPATH", None)
        results = {}
        while True:
            worker = subprocess.run(
                command, env=environment, cwd=folder, capture_output=True, text=True
            )
            known = len(results)
            results = {test: rest for test, *rest in map(json.loads, log.read_text().splitlines())}
            if worker.returncode == 0:
                return results
            if len(results) == known:
                sys.exit(worker.stdout[-2000:] + worker.stderr[-2000:])


def failures(results):
    return {
        test: report
        for test, (outcome, report, _) in results.items()
        if outcome not in ("passed", "skipped")
    }


def reason(report):
    lines = [line[1:].strip() for line in report.splitlines() if line.startswith("E ")]
    return (lines or [report])[0][:100]


def record(library, file, options):
    results = run(
        os.path.abspath(options.record),
        library=library,
        ignored=IGNORED[library],
        peer=True,
        only=None,
        sample=None,
        seed=0,
        timeout=options.timeout,
        left_out=[],
    )
    failed = {test: report for test, (kind, report, _) in results.items() if kind == "failed"}
    unfinished = failures(results).keys() - failed.keys()
    known = {
        "fails": {test: reason(report) for test, report in failed.items()},
        "slow": sorted(unfinished | {test for test in results if results[test][2] >= SLOW_FROM}),
    }
    file.write_text(json.dumps(known, indent=2, sort_keys=True) + "\n")
    print(f"{library}: {len(results)} tests, {len(failed)} failed, unfinished: {[*unfinished]}")
    return True


def check(library, file, options):
    known = json.loads(file.read_text())
    results = run(
        sys.executable,
        library=library,
        ignored=IGNORED[library],
        peer=False,
        only=options.only,
        sample=options.sample,
        seed=options.seed,
        timeout=options.timeout,
        left_out=[*known["slow"], *known["fails"]],
    )
    unexpected = {t: report for t, report in failures(results).items() if t not in known["fails"]}
    for test, report in unexpected.items():
        print(f"FAILED {library}/{test}\n{report}\n")
    counts = collections.Counter(outcome for outcome, *_ in results.values())
    print(f"{library}: {dict(counts)}; {len(unexpected)} fail here and not on PaddlePaddle")
    return counts["passed"] > 0 and not unexpected


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", choices=IGNORED, help="by default both")
    parser.add_argument("--only", nargs="+", metavar="WORD", help="tests with one in their name")
    parser.add_argument("--sample", type=int, metavar="N", help="N quick tests of each library")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--timeout", type=float, default=900, help="seconds for each file")
    parser.add_argument("--record", metavar="PYTHON", help="a Python that has PaddlePaddle")
    options = parser.parse_args()
    action = record if options.record else check
    libraries = [options.library] if options.library else IGNORED
    passed = [action(name, HERE / f"peer_{name}.json", options) for name in libraries]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
