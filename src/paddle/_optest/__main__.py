"""Run one test file as a script with this package as `op_test`, and write down the outcomes.

`oarlock optest` starts it as `python -m paddle._optest FILE TALLY`.
"""

import json
import runpy
import sys
import types
import unittest
from collections import Counter
from collections.abc import Iterable
from pathlib import Path


def main(script: Path, tally: Path) -> None:
    counts: Counter[str] = Counter()

    class CountingResult(unittest.TextTestResult):
        def addSuccess(self, test: unittest.TestCase) -> None:
            super().addSuccess(test)
            counts["passed"] += 1

        def stopTestRun(self) -> None:
            super().stopTestRun()
            broken = [test for test, _ in self.failures + self.errors]
            counts["passed"] += len(self.expectedFailures)
            counts["failed"] += _count_tests(broken + self.unexpectedSuccesses)
            counts["skipped"] += _count_tests(test for test, _ in self.skipped)
            tally.write_text(json.dumps(counts))

    unittest.TextTestRunner.resultclass = CountingResult  # type: ignore[assignment]
    sys.modules["op_test"] = sys.modules[__package__]
    sys.path.insert(0, str(script.resolve().parent))
    sys.argv = [str(script)]
    namespace = runpy.run_path(str(script), run_name="__main__")
    if not counts:  # the file never called unittest.main()
        module = types.ModuleType("__main__")
        vars(module).update(namespace)
        unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromModule(module))


def _count_tests(reports: Iterable[object]) -> int:
    """A test counts once, however many of its subtests are reported."""
    return len({id(getattr(test, "test_case", test)) for test in reports})


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
