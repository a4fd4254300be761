"""Networks on a GPU, held against the CPU: eagerly, traced, as Programs and in a predictor."""

import copy

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.nn import functional as F
from paths import program, values

pytestmark = pytest.mark.usefixtures("gpu")

X, Y = np.random.default_rng(0).standard_normal((2, 8, 4), "float32")
OPTIMIZERS = [
    "SGD", "Momentum", "AdamW", "Adamax", "Adagrad", "Adadelta", "RMSProp", "Lamb", "NAdam",
    "RAdam", "Rprop", "ASGD",
]  # fmt: skip


def close(got, want, tolerance=1e-4):
    np.testing.assert_allclose(got, want, tolerance, tolerance)


def network():
    paddle.seed(1)
    return nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4))


def on_both(function, *arguments):
    with paddle.device("cpu"):
        want = function(*arguments)
    return function(*arguments), want


def stepper(model, optimizer):
    def step(x, y):
        loss = F.mse_loss(model(x), y)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        return loss

    return step


def losses_of(step, count=3):
    return [step(paddle.to_tensor(X), paddle.to_tensor(Y)).item() for _ in range(count)]


def trained(name, count=3, whole=lambda step: step, **options):
    model = network()
    optimizer = getattr(paddle.optimizer, name)(0.01, parameters=model.parameters(), **options)
    return losses_of(whole(stepper(model, optimizer)), count)


def test_a_layer_moves_with_its_gradients_and_buffers():
    paddle.set_device("cpu")
    model = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1D(4))
    model(paddle.to_tensor(X)).square().sum().backward()
    weight, before = model[0].weight, copy.deepcopy(model.state_dict())
    assert model.to("gpu") is model and model[0].weight is weight and weight.grad.is_cuda
    assert all(tensor.is_cuda for tensor in copy.deepcopy(model).state_dict().values())
    with pytest.raises(ValueError, match="one device"):
        model(paddle.to_tensor(X))
    model.set_state_dict(before)
    assert weight.is_cuda and model.cpu().cuda()[1]._mean.is_cuda
    for name, tensor in model.cpu().state_dict().items():
        assert not tensor.is_cuda and tensor.equal_all(before[name])


def test_eager_training():
    got, want = on_both(trained, "Adam")
    close(got, want)
    assert got[-1] < got[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_every_optimizer(name):
    close(*on_both(lambda: trained(name, grad_clip=nn.ClipGradByGlobalNorm(0.1))))


def test_training_on_a_gpu_that_is_not_the_default():
    paddle.set_device("cpu")
    want, model = trained("Adam"), network().cuda()
    step = stepper(model, paddle.optimizer.Adam(0.01, parameters=model.parameters()))
    close(losses_of(lambda x, y: step(x.cuda(), y.cuda())), want)


def test_a_step_neither_waits_nor_copies_back(driver):
    model, batch = network(), (paddle.to_tensor(X), paddle.to_tensor(Y))
    step = stepper(model, paddle.optimizer.Adam(0.01, parameters=model.parameters()))
    step(*batch)
    driver.calls.clear()
    step(*batch)
    assert driver.calls["launch"] and not (driver.calls["download"] or driver.calls["synchronize"])


def test_a_traced_step():
    close(*on_both(trained, "Adam", 20, paddle.jit.to_static))


@pytest.mark.parametrize("keeps", [False, True])
def test_a_traced_step_soon_replays_as_a_graph(driver, keeps):
    """If the loop keeps its batches and losses, each has a new address."""
    model, kept, losses = network(), [], []
    optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())
    step = paddle.jit.to_static(stepper(model, optimizer))
    for number in range(20):
        if number == 16:
            driver.calls.clear()
        batch = paddle.to_tensor(X), paddle.to_tensor(Y)
        losses.append(step(*batch) if keeps else step(*batch).item())
        kept += batch * keeps
    assert (driver.calls["replay"], driver.calls["launch"]) == (4, 0)
    with paddle.device("cpu"):
        close(list(map(float, losses)), trained("Adam", 20))


def chain(x):
    for axis in (0, 1) * 5:
        x = x - x.max(axis, keepdim=True)
    return x + paddle.rand(x.shape)


def test_a_replayed_graph_sees_new_values_and_spares_old_results():
    def results():
        paddle.seed(2)
        function = paddle.jit.to_static(chain, full_graph=True)
        given = [paddle.to_tensor(X * scale)[::-1] for scale in range(14)]
        return [result.numpy() for result in list(map(function, given))]

    close(*on_both(results))


def test_memory_that_is_kept_for_graphs_gives_way(driver, monkeypatch):
    function, x = paddle.jit.to_static(chain), paddle.to_tensor(X)
    paddle.device.cuda.empty_cache()
    before = paddle.device.cuda.memory_reserved()
    for _ in range(3):
        function(x)
    monkeypatch.setattr(driver, "capacity", kept := paddle.device.cuda.memory_reserved())
    assert paddle.to_tensor(np.ones(kept - before - 512, "uint8")).numpy().all()


def test_training_resumes_from_a_checkpoint(tmp_path):
    def start():
        model = network()
        return model, paddle.optimizer.Adam(0.01, parameters=model.parameters())

    with paddle.utils.unique_name.guard():
        parts = start()
    losses_of(stepper(*parts))
    paddle.save([part.state_dict() for part in parts], str(tmp_path / "saved"))

    def resumed():
        with paddle.utils.unique_name.guard():
            fresh = start()
        for part, saved in zip(fresh, paddle.load(str(tmp_path / "saved"))):
            part.set_state_dict(saved)
        return losses_of(stepper(*fresh))

    close(on_both(resumed), [losses_of(stepper(*parts))] * 2)


@pytest.mark.parametrize("dtype", ["float16", pytest.param("bfloat16", marks=pytest.mark.slow)])
def test_mixed_precision(dtype):
    model, x, y = network(), paddle.to_tensor(X), paddle.to_tensor(Y)
    optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())
    scaler, losses = paddle.amp.GradScaler(init_loss_scaling=64), []
    for factor in (float("inf"), 1, 1, 1):
        with paddle.amp.auto_cast(dtype=dtype):
            output = model(x)
        assert output.dtype == getattr(paddle, dtype)
        loss = F.mse_loss(output.astype("float32"), y)
        scaler.scale(loss * factor).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.clear_grad()
        losses.append(loss.item())
    assert losses[0] == losses[1] and scaler.state_dict()["scale"] == 32
    close(losses[1:], trained("Adam"), 2e-2)


def test_a_program_trains_on_its_executors_device(gpu):
    def run(place):
        startup = paddle.static.Program()
        with program() as main, paddle.static.program_guard(main, startup):
            x, y = (paddle.static.data(name, [-1, 4]) for name in "xy")
            loss = F.mse_loss(network()(x), y)
            paddle.optimizer.SGD(0.1).minimize(loss)
        executor, feed = paddle.static.Executor(place), {"x": X, "y": Y}
        with paddle.static.scope_guard(paddle.static.Scope()):
            executor.run(startup)
            found = [executor.run(main, feed, [loss], return_numpy=False)[0] for _ in range(3)]
        assert {tensor.place for tensor in found} == {place}
        return list(map(float, found))

    paddle.set_device("cpu")
    got = run(gpu)
    close(got, run(paddle.CPUPlace()))
    assert got[-1] < got[0]


def test_an_exported_model(tmp_path):
    model, path = network(), str(tmp_path / "model")
    want = model(paddle.to_tensor(X)).numpy()
    paddle.jit.save(model, path, [paddle.static.InputSpec([None, 4], name="x")])
    close(paddle.jit.load(path)(paddle.to_tensor(X)).numpy(), want)
    for on_gpu in (False, True):
        config = paddle.inference.Config(f"{path}.json", f"{path}.pdiparams")
        if on_gpu:
            config.enable_use_gpu(100, 0)
        assert config.use_gpu() == on_gpu
        predictor = paddle.inference.create_predictor(config)
        predictor.get_input_handle("x").copy_from_cpu(X)
        predictor.run()
        close(predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu(), want)
        (result,) = predictor.clone().run([paddle.to_tensor(X)])
        assert result.is_cuda == on_gpu
        close(result.numpy(), want)


class Rows(paddle.io.Dataset):
    def __len__(self):
        return len(X)

    def __getitem__(self, index):
        return {"x": paddle.to_tensor(X[index]), "index": index}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("workers", [0, 1])
def test_a_loader_delivers_to_the_default_device(workers):
    batches = list(paddle.io.DataLoader(Rows(), batch_size=4, num_workers=workers))
    assert all(batch["x"].is_cuda and batch["index"].is_cuda for batch in batches)
    close([batch["x"].numpy() for batch in batches], X.reshape(2, 4, 4))
    assert not next(iter(paddle.io.DataLoader(Rows(), places="cpu")))["x"].is_cuda


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_dataset_of_tensors_on_the_gpu():
    dataset = paddle.io.TensorDataset([paddle.to_tensor(X)])
    batches = list(paddle.io.DataLoader(dataset, batch_size=4))
    close([x.numpy() for (x,) in batches], X.reshape(2, 4, 4))
    with pytest.raises(ValueError, match="in a forked process"):
        list(paddle.io.DataLoader(dataset, num_workers=1))


def _transformer():
    layer = nn.TransformerEncoderLayer(8, 2, 8)
    return nn.Sequential(nn.Embedding(5, 8), layer, nn.Flatten()), np.arange(6).reshape(2, 3) % 5


def _convolutions():
    layers = nn.Conv2D(2, 4, 3), nn.BatchNorm2D(4), nn.ReLU(), nn.MaxPool2D(2), nn.Flatten()
    return nn.Sequential(*layers), np.sin(np.arange(144, dtype="float32")).reshape(2, 2, 6, 6)


class _Recurrent(nn.LSTM):
    def forward(self, x):
        return super().forward(x)[0][:, -1]


@pytest.mark.slow
@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize(
    "make", [_transformer, _convolutions, lambda: (_Recurrent(4, 3), X.reshape(2, 4, 4))]
)
def test_usual_networks(make, traced):
    def run():
        paddle.seed(1)
        model, x = make()
        model = paddle.jit.to_static(model) if traced else model
        optimizer, losses = paddle.optimizer.Momentum(0.05, parameters=model.parameters()), []
        for _ in range(3):
            loss = F.cross_entropy(model(paddle.to_tensor(x)), paddle.to_tensor([0, 2]))
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            losses.append(values(loss))
        return losses

    close(*on_both(run), 3e-3)  # cuDNN's convolutions round to TF32


@pytest.mark.slow
def test_fitting_a_model():
    def run():
        model = paddle.Model(network())
        optimizer = paddle.optimizer.SGD(0.1, parameters=model.parameters())
        model.prepare(optimizer, nn.CrossEntropyLoss(), paddle.metric.Accuracy())
        data = paddle.io.TensorDataset(
            [paddle.to_tensor(X), paddle.to_tensor(Y.argmax(1)[:, None])]
        )
        model.fit(data, batch_size=4, epochs=2, shuffle=False, verbose=0)
        found = model.evaluate(data, batch_size=8, verbose=0)
        return found["loss"][0], found["acc"]

    close(*on_both(run))
