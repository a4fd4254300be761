import numpy as np
import pytest
from scipy import special, stats

import paddle
from paddle import distribution as D
from paddle.distribution import constraint, variable
from test_distribution import close, tensor

X = np.random.default_rng(0).uniform(0.2, 1.5, (4, 2, 3))
AFFINE = D.AffineTransform(tensor([1, 2, 3]), tensor(-2))
STICKS = D.StickBreakingTransform()


def sticks(x):
    cuts = special.expit(x - np.log(np.arange(x.shape[-1], 0, -1)))
    left = np.cumprod(1 - cuts, -1)
    return np.concatenate([cuts * left / (1 - cuts), left[..., -1:]], -1)


# Each with the same map in NumPy, and the number of axes of its events.
INJECTIVE = [
    (AFFINE, lambda x: [1, 2, 3] - 2 * x, 0),
    (D.ExpTransform(), np.exp, 0),
    (D.PowerTransform(tensor([2, -1, 0.5])), lambda x: x ** [2, -1, 0.5], 0),
    (D.SigmoidTransform(), special.expit, 0),
    (D.TanhTransform(), np.tanh, 0),
    (STICKS, sticks, 1),
    (D.ReshapeTransform([2, 3], [6]), lambda x: x.reshape(4, 6), 2),
    (D.IndependentTransform(AFFINE, 2), lambda x: [1, 2, 3] - 2 * x, 2),
    (AFFINE(STICKS), lambda x: sticks([1, 2, 3] - 2 * x), 1),
    (D.ChainTransform([]), lambda x: x, 0),
    (
        D.ChainTransform([D.ExpTransform(), D.ReshapeTransform([2, 3], [6]), D.TanhTransform()]),
        lambda x: np.tanh(np.exp(x)).reshape(4, 6),
        2,
    ),
    (
        D.StackTransform([D.ExpTransform(), AFFINE], -2),
        lambda x: np.stack([np.exp(x[:, 0]), [1, 2, 3] - 2 * x[:, 1]], 1),
        0,
    ),
    (D.StackTransform([D.IndependentTransform(D.ExpTransform(), 1)] * 3, -1), np.exp, 2),
]


@pytest.mark.parametrize(("transform", "reference", "rank"), INJECTIVE)
def test_inverse_shapes_and_determinant(transform, reference, rank):
    x, y = tensor(X), reference(X)
    close(transform(x), y)
    close(transform.inverse(tensor(y)), X)
    assert tuple(transform.forward_shape(X.shape)) == y.shape
    assert tuple(transform.inverse_shape(y.shape)) == X.shape
    assert transform._domain.event_rank == rank
    assert transform._codomain.constraint(tensor(y)).all()
    batch, size = X.shape[: 3 - rank], int(np.prod(X.shape[3 - rank :]))
    steps = 1e-6 * np.eye(size).reshape(size, *X.shape[3 - rank :])
    columns = [(reference(X + h) - reference(X - h)).reshape(*batch, -1) / 2e-6 for h in steps]
    expected = np.linalg.slogdet(np.stack(columns, -1)[..., :size, :])[1]
    close(transform.forward_log_det_jacobian(x).broadcast_to(batch), expected, 1e-6)
    close(transform.inverse_log_det_jacobian(tensor(y)).broadcast_to(batch), -expected, 1e-6)
    pushed = transform(D.Normal(x * 0, tensor(1)))
    assert (pushed.batch_shape, pushed.event_shape) == (batch, y.shape[len(batch) :])
    assert pushed.sample([2]).shape == pushed.rsample([2]).shape == [2, *y.shape]
    density = stats.norm.logpdf(X).reshape(*batch, -1).sum(-1)
    close(pushed.log_prob(tensor(y)), density - expected, 1e-6)


def test_transforms_that_are_not_injective():
    x, absolute, softmax = tensor([-1, 2]), D.AbsTransform(), D.SoftmaxTransform()
    close(absolute.forward(x), [1, 2])
    assert [part.tolist() for part in absolute.inverse(tensor(2))] == [-2, 2]
    assert [part.tolist() for part in absolute.inverse_log_det_jacobian(x)] == [0, 0]
    close(softmax(softmax.inverse(softmax(x))), special.softmax([-1, 2]))
    for transform in (absolute, softmax):
        with pytest.raises(NotImplementedError, match="injective"):
            transform.forward_log_det_jacobian(x)
        with pytest.raises(NotImplementedError, match="injective"):
            transform(D.Normal(x, x.abs())).log_prob(x.abs())


def test_determinants_far_out():
    far = paddle.to_tensor([-200.0, 200.0])
    close(D.SigmoidTransform().forward_log_det_jacobian(far), [-200, -200])
    close(D.TanhTransform().forward_log_det_jacobian(far), [np.log(4) - 400] * 2, 1e-6)
    close(STICKS.forward_log_det_jacobian(far), -400 - np.log(2), 1e-6)


def test_a_subclass_needs_only_one_determinant():
    class Double(D.Transform):
        def _forward(self, x):
            return 2 * x

        def _inverse_log_det_jacobian(self, y):
            return -paddle.full_like(y, np.log(2))

    close(Double().forward_log_det_jacobian(tensor([1])), [np.log(2)])
    with pytest.raises(NotImplementedError, match="Double has no inverse"):
        Double().inverse(tensor(1))


def test_attributes_and_unknown_sizes():
    stack, reshape = D.StackTransform([AFFINE], -1), D.ReshapeTransform([2, 3], [6])
    assert (stack.transforms, stack.axis) == ([AFFINE], -1)
    assert (reshape.in_event_shape, reshape.out_event_shape) == ((2, 3), (6,))
    assert (AFFINE.loc.tolist(), AFFINE.scale.item()) == ([1, 2, 3], -2)
    assert D.PowerTransform(tensor(2)).power == 2
    assert AFFINE.forward_shape([-1, 1]) == (-1, 3)


def test_constraints():
    x = tensor([[0, 1], [-1, 2], [np.nan, 0.5]])
    assert constraint.real(x).tolist() == [[True, True], [True, True], [False, True]]
    assert constraint.Range(0, 1).check(x[:2]).tolist() == [[True, True], [False, False]]
    assert constraint.simplex(x).tolist() == [True, False, False]
    assert variable.Independent(variable.positive, 1).constraint(x).tolist() == [True, False, False]
    stack = variable.Stack([variable.positive, variable.real], 1)
    assert stack.constraint(x).tolist() == [[True, True], [False, True], [False, True]]
    assert not stack.is_discrete


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: D.AffineTransform(1.0, tensor(1)), TypeError),
        (lambda: D.ChainTransform([1]), TypeError),
        (lambda: D.ExpTransform().forward(3), TypeError),
        (lambda: D.ExpTransform().forward_shape(3), TypeError),
        (lambda: D.IndependentTransform(AFFINE, 0), ValueError),
        (lambda: D.IndependentTransform(AFFINE, 2).forward(tensor([1])), ValueError),
        (lambda: D.ReshapeTransform([2, 3], [5]), ValueError),
        (lambda: D.ReshapeTransform([2, 3], [6]).forward_shape([3, 3]), ValueError),
        (lambda: D.SoftmaxTransform().forward_shape([]), ValueError),
        (lambda: D.StackTransform([]), TypeError),
        (lambda: D.StackTransform([AFFINE]).forward(tensor([1, 2])), ValueError),
        (lambda: D.TransformedDistribution(D.Normal(0, 1), AFFINE), TypeError),
        (lambda: D.TransformedDistribution(D.Normal(0, 1), [STICKS]), ValueError),
    ],
)
def test_bad_arguments(call, error):
    with pytest.raises(error, match="Transform"):
        call()
