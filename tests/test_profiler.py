"""paddle.profiler. Where a test needs durations it reports made-up ones."""

import json
import re
import threading
import time

import pytest

import paddle
from oarlock.core import events
from paddle import profiler
from paddle.profiler import Profiler, ProfilerState, RecordEvent, SortedKeys, SummaryView


@pytest.fixture(autouse=True)
def _in_a_folder_and_leaves_no_listener(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert events.listeners == []


def read(path):
    with open(path) as file:
        return json.load(file)["traceEvents"]


def names(prof, kind):
    prof.export("trace.json")
    return [event["name"] for event in read("trace.json") if event["cat"] == kind]


def recorded(*spans):
    with Profiler() as prof:
        now = time.perf_counter_ns()
        for kind, name, start, end in spans:
            events.report(kind, name, now + start, now + end)
    return prof


@pytest.fixture
def table(capsys):
    """Rows of a name, the calls, the total and the self time."""

    def rows(prof, view, **options):
        prof.summary(views=view, time_unit="ns", **options)
        lines = capsys.readouterr().out.split("\n\n")[0].splitlines()[3:]
        cells = [line.rsplit(None, 7) for line in lines]
        return [(name, *map(float, figures[:3])) for name, *figures in cells]

    return rows


def test_scheduler_cycles():
    once = profiler.make_scheduler(closed=1, ready=1, record=2, repeat=2, skip_first=1)
    assert [once(step).value for step in range(11)] == [0, 0, 1, 2, 3, 0, 1, 2, 3, 0, 0]
    endless = profiler.make_scheduler(closed=1, ready=0, record=1)
    assert endless(1001) is ProfilerState.RECORD_AND_RETURN


@pytest.mark.parametrize(
    ("scheduler", "traces"),
    [
        (None, [list("012345")]),
        ((2, 4), [["2", "3"]]),
        ((0, 1), [["0"]]),
        ((4, 99), [["4", "5"]]),
        (profiler.make_scheduler(closed=0, ready=0, record=2, repeat=2), [["0", "1"], ["2", "3"]]),
        (lambda step: ProfilerState.RECORD if step == 1 else ProfilerState.CLOSED, [["1"]]),
    ],
)
def test_only_scheduled_steps_are_recorded(scheduler, traces):
    seen = []
    with Profiler(scheduler=scheduler, on_trace_ready=lambda p: seen.append(names(p, "user"))) as p:
        for step in range(6):
            with RecordEvent(str(step)):
                pass
            p.step()
    assert seen == traces


def test_the_engine_reports_operators_gradients_and_kernels():
    x = paddle.randn([300, 200])
    x.stop_gradient = False
    with Profiler() as prof:
        paddle.tanh(x).sum().backward()
    assert {"tanh", "sum"} <= set(names(prof, "operator"))
    assert names(prof, "backward")
    assert names(prof, "kernel")


def test_summary_counts_calls_and_leaves_inner_time_out_of_self(table):
    prof = recorded(
        ("kernel", "k", 10, 40),
        ("operator", "inner", 10, 50),
        ("operator", "outer", 0, 100),
        ("kernel", "k", 200, 205),
        ("backward", "outer", 200, 205),
    )
    assert table(prof, SummaryView.OperatorView) == [
        ("outer", 1, 100, 60),
        ("inner", 1, 40, 10),
        ("  k", 1, 30, 30),
        ("outer (backward)", 1, 5, 0),
        ("  k", 1, 5, 5),
    ]
    assert len(table(prof, SummaryView.OperatorView, op_detail=False)) == 3
    assert table(prof, SummaryView.KernelView) == [("k", 2, 35, 35)]
    assert ("operator", 2, 140, 70) in table(prof, SummaryView.OverView)


@pytest.mark.parametrize(
    ("key", "order"), [("CPUTotal", "abc"), ("CPUAvg", "cba"), ("CPUMax", "bca"), ("CPUMin", "bac")]
)
def test_summary_order(key, order, table):
    calls = [*[("a", 5)] * 4, ("b", 1), ("b", 15), ("c", 9)]
    prof = recorded(*[("kernel", n, 100 * i, 100 * i + t) for i, (n, t) in enumerate(calls)])
    rows = table(prof, SummaryView.KernelView, sorted_by=SortedKeys[key])
    assert "".join(row[0] for row in rows) == order


def test_record_event_decorates_recursion_and_threads(capsys):
    @RecordEvent("descend")
    def descend(depth):
        return depth and descend(depth - 1)

    with Profiler() as prof:
        RecordEvent("never begun").end()
        descend(2)
        thread = threading.Thread(target=descend, args=[0])
        thread.start()
        thread.join()
    assert names(prof, "user") == ["descend"] * 4
    prof.summary(thread_sep=True, views=[SummaryView.UDFView])
    assert re.findall(r"descend +(\d)", capsys.readouterr().out) == ["3", "1"]


def test_traces_go_to_new_files(tmp_path):
    write = profiler.export_chrome_tracing("a/b", "worker")
    with Profiler(scheduler=(1, 2), on_trace_ready=write) as prof:
        prof.step()
    (path,) = tmp_path.glob("a/b/worker_time_*.paddle_trace.json")
    (event,) = read(path)
    assert (event["name"], event["ph"]) == ("ProfileStep#1", "X")
    assert event.keys() >= {"ts", "dur", "pid", "tid"}
    recorded()
    assert len(list(tmp_path.glob("profiler_log/*"))) == 1


def test_a_failed_export_keeps_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(data, file):
        file.write("{")
        raise OSError("full")

    prof = recorded()
    prof.export("out/trace.json")
    before = read("out/trace.json")
    monkeypatch.setattr(json, "dump", fill_the_disk)
    with pytest.raises(OSError, match="full"):
        prof.export("out/trace.json")
    assert read("out/trace.json") == before
    assert len(list((tmp_path / "out").iterdir())) == 1


def test_timer_only_times_steps_and_records_nothing(tmp_path):
    with Profiler(timer_only=True) as prof:
        assert events.listeners == []
        prof.step(8)
        assert re.fullmatch(r" batch_cost: [\d.]+ s ips: [\d.]+ images/s", prof.step_info("images"))
        assert prof.step_info() == ""
        prof.step()
        assert prof.step_info("images").endswith(" steps/s")
    with pytest.warns(UserWarning, match="no trace"):
        prof.export("trace.json")
    assert list(tmp_path.iterdir()) == []


def test_an_error_ends_the_recording():
    with pytest.raises(ZeroDivisionError), Profiler() as prof, RecordEvent("failing"):
        raise ZeroDivisionError
    assert names(prof, "user") == ["failing"]
    prof = Profiler(scheduler=lambda step: step or ProfilerState.RECORD)
    with pytest.raises(TypeError, match="ProfilerState"), prof:
        prof.step()


def test_a_missing_device_is_left_out():
    with pytest.warns(UserWarning, match="GPU"):
        prof = Profiler(targets=[profiler.ProfilerTarget.CPU, profiler.ProfilerTarget.GPU])
    assert prof.targets == {profiler.ProfilerTarget.CPU}


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (NotImplementedError, lambda: Profiler(record_shapes=True)),
        (NotImplementedError, lambda: Profiler(profile_memory=True)),
        (NotImplementedError, lambda: Profiler(with_flops=True)),
        (NotImplementedError, lambda: profiler.export_protobuf("folder")),
        (NotImplementedError, lambda: recorded().export("trace.pb", "pb")),
        (NotImplementedError, lambda: recorded().summary(SortedKeys.GPUTotal)),
        (NotImplementedError, lambda: recorded().summary(views=SummaryView.MemoryView)),
        (ValueError, lambda: recorded().summary(time_unit="h")),
        (ValueError, lambda: recorded().export()),
        (AssertionError, lambda: Profiler(scheduler=(3, 2))),
        (AssertionError, lambda: profiler.make_scheduler(closed=1, ready=1, record=0)),
        (TypeError, lambda: Profiler(scheduler=3)),
        (RuntimeError, lambda: Profiler().step()),
    ],
)
def test_refusals(error, call):
    with pytest.raises(error):
        call()
