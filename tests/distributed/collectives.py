"""What every rank checks of the collectives, in a world of any size."""

import datetime
import time

import numpy as np
import pytest

import paddle
import paddle.distributed as dist
from paddle.distributed import ReduceOp, _channel

RANK, SIZE = dist.get_rank(), dist.get_world_size()
RANKS, LAST = range(SIZE), SIZE - 1
DTYPES = [
    *("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16"),
    *("float32", "float64", "complex64", "complex128", "float8_e4m3fn"),
]


def of(rank, dtype="float32"):
    """Transposed, so that it is not contiguous."""
    return paddle.to_tensor([[rank, 1, 0], [2, rank % 2, rank + 1]], "float32").astype(dtype).T


def same(got, wanted):
    got, wanted = (x if isinstance(x, list) else [x] for x in (got, wanted))
    assert [(x.dtype, x.shape) for x in got] == [(x.dtype, x.shape) for x in wanted]
    for a, b in zip(got, wanted):
        np.testing.assert_array_equal(a.numpy(), b.numpy())


def check_environment():
    world, env = dist.init_parallel_env(), dist.ParallelEnv()
    assert (env.rank, env.local_rank, env.world_size, env.nranks) == (RANK, RANK, SIZE, SIZE)
    assert dist.is_initialized() == (SIZE > 1) and dist.get_group() is world
    assert dist.is_available() and dist.get_backend() == "MPI"


def check_reductions():
    rules = {"SUM": np.sum, "MAX": np.max, "MIN": np.min, "PROD": np.prod, "AVG": np.mean}
    for dtype in DTYPES:
        for name, rule in rules.items():
            x, op = of(RANK, dtype), getattr(ReduceOp, name)
            if (dtype, name) == ("bool", "AVG") or ("complex" in dtype and name[0] == "M"):
                with pytest.raises(TypeError, match=f"all_reduce: {name}"):
                    dist.all_reduce(x, op)
                continue
            everyone = [of(r, "bool" if dtype == "bool" else "float64").numpy() for r in RANKS]
            wanted = paddle.to_tensor(rule(everyone, 0).astype("float64"))
            dist.all_reduce(x, op)
            assert x.dtype == getattr(paddle, dtype)
            wide = "complex128" if "complex" in dtype else "float64"
            got, wanted = (t.astype(wide).numpy() for t in (x, wanted.astype(dtype)))
            np.testing.assert_allclose(got, wanted, 2e-7)
    for op in ReduceOp.MAX, ReduceOp.MIN:
        x = paddle.to_tensor([np.nan if r == RANK else 1.0 for r in RANKS] + [-1.0 - RANK])
        dist.all_reduce(x, op)
        same(x, paddle.to_tensor([np.nan] * SIZE + [-1.0 if op == ReduceOp.MAX else -1.0 * SIZE]))
    total = sum(map(of, RANKS))
    dist.reduce(x := of(RANK), LAST)
    same(x, total if RANK == LAST else of(RANK))
    dist.reduce_scatter(x, [of(RANK) * r for r in RANKS])
    same(x, total * RANK)


def check_movement():
    for dtype in DTYPES:
        everyone = [of(r, dtype) for r in RANKS]
        dist.broadcast(x := of(RANK, dtype), LAST)
        same(x, everyone[LAST])
        dist.all_gather(found := [], of(RANK, dtype))
        same(found, everyone)
        dist.gather(of(RANK, dtype), found := [], LAST)
        same(found, everyone if RANK == LAST else [])
        dist.scatter(x, everyone if RANK == LAST else None, LAST)
        same(x, everyone[RANK])
        dist.alltoall(found := [], [of(RANK + 2 * r, dtype) for r in RANKS])
        same(found, [of(r + 2 * RANK, dtype) for r in RANKS])
    dist.alltoall_single(x := paddle.zeros([SIZE], "int64"), paddle.arange(SIZE) + 10 * RANK)
    assert x.tolist() == [10 * r + RANK for r in RANKS]
    given, x = paddle.full([sum(RANKS), 2], RANK), paddle.zeros([RANK * SIZE, 2])
    dist.alltoall_single(x, given, [*RANKS], [RANK] * SIZE)
    assert x[:, 1].tolist() == [r for r in RANKS for _ in range(RANK)]


def check_shapes_aliases_and_pieces():
    for shape in [], [0, 2]:
        dist.all_reduce(x := paddle.ones(shape))
        same(x, paddle.full(shape, SIZE))
        dist.all_gather(found := [], x)
        same(found, [x] * SIZE)
    base = paddle.ones([2, 2])
    dist.all_reduce(base[:, 1])
    assert base.tolist() == [[1, SIZE]] * 2
    before, _channel.PIECE = _channel.PIECE, 16
    check_movement()
    dist.all_reduce(x := paddle.arange(11.0))
    same(x, paddle.arange(11.0) * SIZE)
    _channel.PIECE = before


def check_objects():
    dist.all_gather_object(found := [], {"rank": [RANK] * RANK})
    assert found == [{"rank": [r] * r} for r in RANKS]
    dist.broadcast_object_list(found := [RANK, "x" * RANK], LAST)
    assert found == [LAST, "x" * LAST]
    dist.scatter_object_list(found, [str(r) for r in RANKS] if RANK == LAST else None, LAST)
    assert found == [str(RANK)]


def check_tasks():
    x, y = paddle.ones([100_000]), of(RANK)
    first, second = dist.all_reduce(x, sync_op=False), dist.broadcast(y, 0, sync_op=False)
    third = dist.all_reduce(x, sync_op=False)
    assert second.wait() and not first.is_sync()
    dist.wait(x)
    assert third.is_completed()
    same([x, y], [paddle.full([100_000], SIZE**2), of(0)])


def check_to_static():
    def summed(x):
        dist.all_reduce(y := x * 2)
        return y + 1

    compiled = paddle.jit.to_static(summed)
    for step in range(4):
        assert compiled(paddle.full([1], step)).item() == 2 * step * SIZE + 1
    if SIZE > 1:
        with pytest.raises(TypeError, match="all_reduce: communication"):
            paddle.jit.to_static(summed, full_graph=True)(paddle.ones([1]))


def check_bad_input():
    x = of(0)
    for call, message in [
        (lambda: dist.all_reduce([1]), "all_reduce: needs a Tensor"),
        (lambda: dist.all_reduce(x, 9), "op must be"),
        (lambda: dist.broadcast(x, SIZE), "is not among"),
        (lambda: dist.send(x, RANK), "this rank itself"),
        (lambda: dist.all_gather([x] * 5, x), "needs a list of"),
        (lambda: dist.reduce_scatter(x, [x[0]] * SIZE), "needs tensors of 6 x float32"),
        (lambda: dist.alltoall_single(x, x, [9] * SIZE), "cannot split"),
        (lambda: dist.new_group([0, SIZE]), "distinct ranks"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    if SIZE > 1:
        with pytest.raises(ValueError, match=r"called all_reduce\(2 x float32, SUM\)"):
            dist.all_reduce(paddle.ones([1 + (RANK == 0)]))


def check_pairs():
    if SIZE == 1:
        return
    after, before, x = (RANK + 1) % SIZE, (RANK - 1) % SIZE, of(9)
    tasks = [dist.irecv(x, before), dist.isend(of(RANK), after)]
    assert all(task.wait() for task in tasks)
    same(x, of(before))
    calls = [dist.P2POp(dist.isend, of(RANK + 3), after), dist.P2POp(dist.irecv, x, before)]
    assert all(task.wait() for task in dist.batch_isend_irecv(calls))
    same(x, of(before + 3))
    if RANK == 0:
        dist.send(of(5), 1)
        dist.send_object_list([1, "two"], 1)
        dist.send(x[0], 1)
    elif RANK == 1:
        dist.recv(x, 0)
        dist.recv_object_list(found := [None, None], src_in_group=0)
        same(x, of(5))
        assert found == [1, "two"]
        with pytest.raises(ValueError, match="rank 0 sent 8 bytes"):
            dist.recv(x, 0)


def check_groups():
    members = [*RANKS][-2:]
    group, x = dist.new_group(members), of(RANK)
    assert dist.get_group(group.id) is group and group.is_member() == (RANK in members)
    if RANK in members:
        assert (dist.get_rank(group), group.nranks) == (members.index(RANK), len(members))
        dist.all_reduce(x, group=group)
        same(x, sum(map(of, members)))
        dist.broadcast(x := of(RANK), LAST, group)
        same(x, of(LAST))
    else:
        with pytest.warns(UserWarning, match="not in the group"):
            assert dist.all_reduce(x, group=group) is None
    dist.destroy_process_group(group)
    assert dist.get_group(group.id) is None
    dist.barrier()
    hasty = dist.new_group(timeout=datetime.timedelta(seconds=1))
    if RANK == 0 and SIZE > 1:
        start = time.monotonic()
        with pytest.raises(TimeoutError, match="recv: no answer from ranks"):
            dist.recv(x, 1, hasty)
        assert time.monotonic() - start >= 1
        dist.send(x, 1)
    elif RANK == 1:
        dist.recv(x, 0)
        dist.send(x, 0, hasty)
    dist.barrier()


if __name__ == "__main__":
    from jobs import run_checks

    run_checks(globals())
