from collections import Counter

import pytest

from interop.peer import Peer
from interop.results import differences, plain


@pytest.fixture(scope="session")
def peer(pytestconfig):
    process = Peer(pytestconfig.option.peer_python, pytestconfig.option.peer_version)
    process.start()
    yield process
    process.stop()


@pytest.fixture
def agree(peer):
    """`agree(function, *args, **kwargs)` calls a function on both implementations.

    It takes plain data, and returns tensors, arrays, numbers and strings, nested in lists, tuples
    and dicts. They must agree, with `tolerance` as a factor on the usual one.
    """

    def check(function, *args, tolerance=1, **kwargs):
        def call():
            return plain(function(*args, **kwargs))

        theirs = peer.run(call)
        if found := list(differences(call(), theirs, tolerance)):
            pytest.fail("\n".join(found[:20]), pytrace=False)

    return check


def pytest_terminal_summary(terminalreporter):
    counts, notes = Counter(), []
    for outcome in ("passed", "failed"):
        for report in terminalreporter.stats.get(outcome, []):
            for key, value in getattr(report, "user_properties", []):
                if key == "counts":
                    counts.update(value)
                elif key == "note":
                    notes.append(value)
    if counts:
        terminalreporter.section("calls held against PaddlePaddle")
        for outcome, count in sorted(counts.items(), reverse=True):
            terminalreporter.line(f"{count:7}  {outcome}")
        for note in notes:
            terminalreporter.line(f"warning: {note}", yellow=True)
