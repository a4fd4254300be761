"""Custom gradients, hooks and Jacobians, on both implementations."""

import paddle


def leaf(values=(1.0, 2.0)):
    return paddle.to_tensor(values, stop_gradient=False)


def test_py_layer(agree):
    def run():
        class Pair(paddle.autograd.PyLayer):
            @staticmethod
            def forward(ctx, x, factor, y):
                ctx.save_for_backward(x, y)
                return x * y * factor, "label", x + y

            @staticmethod
            def backward(ctx, first, second):
                x, y = ctx.saved_tensor()
                return first * y * y + second, first * x

        x, y = leaf(), leaf([3.0, 4.0])
        results = Pair.apply(x, 2, y=y)
        found = paddle.grad(results[0], [x, y], create_graph=True)
        return results, found, paddle.grad(found[0], y)

    agree(run)


def test_hooks(agree):
    def run():
        x = leaf()
        x.register_hook(lambda g: g * 2)
        with paddle.autograd.saved_tensors_hooks(lambda t: t.numpy() * 3, paddle.to_tensor):
            tripled = x.sin()
        (slope,) = paddle.grad(x * x, x, create_graph=True)
        (tripled + slope).backward()
        return slope, x.grad

    agree(run)


def test_jacobians(agree):
    def run():
        x, batch = leaf(), leaf([[1.0, 2], [3, 4], [5, 6]])
        functional = paddle.incubate.autograd
        matrices = [
            paddle.autograd.jacobian(x.tanh() * x.sum(), x),
            paddle.autograd.jacobian((x * x).sum(), x),
            paddle.autograd.jacobian(batch * batch, batch, 0),
            paddle.autograd.hessian((batch**3).sum(1), batch, 0),
            functional.Jacobian(lambda a, b: (a * b, a.sum()), [x, batch]),
            functional.Hessian(lambda a: (a**3).sum(), batch),
        ]
        products = [f(lambda a, b: a * b.tanh(), [x, x]) for f in (functional.vjp, functional.jvp)]
        return [(matrix.shape, matrix[:], matrix[1]) for matrix in matrices], products

    agree(run)
