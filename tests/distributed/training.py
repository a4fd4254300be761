"""Ranks on a share of each batch must reach the weights of one process on the whole."""

import copy

import numpy as np
import pytest

import paddle
import paddle.distributed as dist
from paddle import nn
from paddle.distributed import _reducer, fleet
from paddle.distributed.fleet.utils import hybrid_parallel_util, recompute
from paddle.distributed.sharding import group_sharded_parallel, save_group_sharded_model

RANK, SIZE = dist.get_rank(), dist.get_world_size()
paddle.set_default_dtype("float64")
DATA = paddle.to_tensor(np.random.default_rng(0).normal(size=(3, 12, 2, 4, 4)))


def share(batch):
    return batch.chunk(SIZE)[RANK]


def network(seed, norm=nn.Identity):
    paddle.seed(seed)
    layers = nn.Conv2D(2, 3, 3), norm(3), nn.Tanh(), nn.Flatten(), nn.Linear(12, 5), nn.Linear(5, 1)
    return nn.Sequential(*layers)


def adam(model):
    clip = nn.ClipGradByGlobalNorm(0.05)
    return paddle.optimizer.AdamW(0.1, epsilon=0.01, parameters=model.parameters(), grad_clip=clip)


def backward(model, x):
    model(x).square().mean().backward()


def train(model, optimizer, part=share, passes=backward):
    for batch in DATA:
        passes(model, part(batch))
        optimizer.step()
        optimizer.clear_grad()
    return model.state_dict()


def alone(norm=nn.Identity, passes=backward):
    model = network(0, norm)
    return train(model, adam(model), paddle.clone, passes)


def close(got, wanted):
    assert list(got) == list(wanted)
    for key in got:
        np.testing.assert_allclose(got[key].numpy(), wanted[key].numpy(), 1e-8, 1e-10, err_msg=key)


def in_halves(model, x):
    for half in x[::2], x[1::2]:
        backward(model, half)


def check_data_parallel():
    dist.init_parallel_env()
    for wrap in (lambda layer: layer), paddle.jit.to_static:
        model = paddle.DataParallel(wrap(network(RANK)), None, 1e-4, 1e-4)
        close(train(model, adam(model)), alone())
    model = paddle.jit.to_static(paddle.DataParallel(network(RANK)))
    close(train(model, adam(model)), alone())
    model = paddle.DataParallel(network(RANK))
    close(train(model, adam(model), passes=paddle.jit.to_static(backward)), alone())
    model = copy.deepcopy(model)
    assert model.set_state_dict(network(0).state_dict()) == ([], [])
    close(
        train(model, adam(model), passes=lambda m, x: backward(lambda x: recompute(m, x), x)),
        alone(),
    )


def check_buckets_leave_during_backward():
    if SIZE == 1:
        return
    layers, x = network(0), share(DATA[0]).detach()
    model, sent, send = paddle.DataParallel(layers, None, 1e-5, 1e-5), [], _reducer._Bucket.send
    seen = []

    def observe(layer, inputs, output):
        output.register_hook(lambda g: seen.append(len(sent)))

    layers[0].register_forward_post_hook(observe)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_reducer._Bucket, "send", lambda bucket: sent.append(send(bucket)))
        backward(model, x)
    assert (seen, len(sent)) == ([4], 6)


def check_accumulation():
    def quietly_first(model, x):
        with model.no_sync():
            backward(model, x[::2])
        backward(model, x[1::2])

    def by_hand(model, x):
        with model.no_sync():
            in_halves(model, x)
        dist.all_gather(biases := [], model.parameters()[-1].grad)
        assert len({bias.item() for bias in biases}) == SIZE
        hybrid_parallel_util.fused_allreduce_gradients(model.parameters(), None)

    def at_once(model, x):
        (model(x[::2]).square().mean() + model(x[1::2]).square().mean()).backward()

    for passes in quietly_first, by_hand, at_once, in_halves:
        model = paddle.DataParallel(network(RANK), None, 1e-4, 1e-4)
        close(train(model, adam(model), passes=passes), alone(passes=in_halves))


class Reentrant(paddle.autograd.PyLayer):
    @staticmethod
    def forward(ctx, x, layer):
        ctx.x, ctx.layer = x.detach(), layer
        return layer(x)

    @staticmethod
    def backward(ctx, g):
        ctx.x.stop_gradient = False
        with paddle.enable_grad():
            ctx.layer(ctx.x).backward(g)
        return ctx.x.grad


class Choice(nn.LayerList):
    def forward(self, x, index):
        return self[index](x)


class Twice(nn.Linear):
    def forward(self, x):
        return Reentrant.apply(super().forward(x), super().forward)


def check_unused_parameters_and_nested_passes():
    layers = Choice(nn.Linear(1, 1) for _ in range(SIZE + 1))
    model = paddle.DataParallel(layers, None, 0, 0, find_unused_parameters=True)
    model(paddle.full([1, 1], RANK + 2.0), RANK).backward()
    got = [layer.weight.grad.item() for layer in list(layers)[:-1]]
    assert got == pytest.approx([(r + 2) / SIZE for r in range(SIZE)])
    assert layers[SIZE].weight.grad is None
    model = paddle.DataParallel(layer := Twice(4, 4))
    backward(model, share(DATA[0]))
    got = {"weight": layer.weight.grad.clone()}
    layer.clear_gradients()
    backward(layer, DATA[0])
    close(got, {"weight": layer.weight.grad})


def check_half_precision():
    model = paddle.DataParallel(layer := nn.Linear(1, 1).astype("bfloat16"))
    model(paddle.full([1, 1], 2 * RANK, "bfloat16")).backward()
    assert layer.weight.grad.dtype == paddle.bfloat16 and layer.weight.grad.item() == SIZE - 1


def check_sync_batch_norm():
    for wrap in (lambda layer: layer), paddle.jit.to_static:
        layers = nn.SyncBatchNorm.convert_sync_batchnorm(network(RANK, nn.BatchNorm2D))
        model = paddle.DataParallel(wrap(layers), None, 1e-4, 1e-4)
        close(train(model, adam(model)), alone(nn.BatchNorm2D))
    rows = slice(RANK * RANK, (RANK + 1) ** 2)
    wanted = nn.BatchNorm2D(2)(DATA[0, : SIZE * SIZE])[rows]
    close({"uneven": nn.SyncBatchNorm(2)(DATA[0, rows])}, {"uneven": wanted})


def check_fleet():
    strategy = fleet.DistributedStrategy()
    strategy.hybrid_configs = {"dp_degree": SIZE, "mp_degree": 1}
    with pytest.raises(NotImplementedError, match="pipeline"):
        strategy.pipeline = True
    fleet.init(fleet.PaddleCloudRoleMaker(is_collective=True), strategy=strategy)
    model = fleet.distributed_model(network(RANK))
    close(train(model, fleet.distributed_optimizer(adam(model))), alone())
    fleet.barrier_worker()
    assert (fleet.worker_index(), fleet.worker_num()) == (RANK, SIZE)
    assert fleet.is_first_worker() == (RANK == 0) and fleet.distributed_scaler(model) is model
    assert fleet.get_hybrid_communicate_group().get_data_parallel_group().nranks == SIZE


def check_sharding():
    for level in "os", "os_g":
        layers, whole = network(RANK), network(0)
        model, optimizer, _ = group_sharded_parallel(layers, adam(layers), level)
        reference = adam(whole)
        wanted = train(whole, reference, paddle.clone, in_halves)
        close(train(model, optimizer, passes=in_halves), wanted)
        dist.all_gather_object(counts := [], sum("moment1" in k for k in optimizer.state_dict()))
        assert sum(counts) == 6 and min(counts) > 0
        save_group_sharded_model(model, level, optimizer)
        layers = network(0)
        layers.set_state_dict(paddle.load(f"{level}/model.pdmodel"))
        model, optimizer, _ = group_sharded_parallel(layers, adam(layers), level)
        optimizer.set_state_dict(paddle.load(f"{level}/model.pdopt"))
        close(train(model, optimizer), train(whole, reference, paddle.clone))
    layers, scaler = network(0), paddle.amp.GradScaler(init_loss_scaling=4.0)
    model, optimizer, scaler = group_sharded_parallel(layers, adam(layers), "os_g", scaler)
    scaler.scale(model(share(DATA[0])).mean() + layers[-1].bias.sum() * np.inf).backward()
    dist.all_gather_object(counts := [], sum(bool(p.grad.any()) for p in layers.parameters()))
    assert sum(counts) == 6
    scaler.step(optimizer)
    close(model.state_dict(), network(0).state_dict())


def check_model():
    x, y = DATA[0], paddle.arange(12).unsqueeze(1) % 2
    layers, whole = (nn.Sequential(network(seed), nn.Linear(1, 2)) for seed in (RANK, 0))
    model, optimizer = paddle.Model(layers), adam(whole)
    model.prepare(adam(layers), nn.CrossEntropyLoss(), paddle.metric.Accuracy())
    model.fit(
        paddle.io.TensorDataset([x.cpu(), y.cpu()]),
        None,
        6 // SIZE,
        shuffle=False,
        verbose=0,
        num_workers=1,
    )
    for rows in slice(6), slice(6, 12):
        nn.functional.cross_entropy(whole(x[rows]), y[rows]).backward()
        optimizer.step()
        optimizer.clear_grad()
    close(layers.state_dict(), whole.state_dict())
    odd, scores = paddle.io.TensorDataset([x[:11], y[:11]]), whole(x[:11])
    accuracy = (scores.argmax(1) == y[:11, 0]).numpy().mean()
    assert model.evaluate(odd, 2, verbose=0)["acc"] == pytest.approx(accuracy)
    (predicted,) = model.predict(odd, 2, stack_outputs=True, verbose=0)
    np.testing.assert_allclose(predicted, scores.numpy(), 1e-7)


if __name__ == "__main__":
    from jobs import run_checks

    run_checks(globals())
