import numpy as np

import paddle


def test_layers_with_weights(agree):
    def run(x, labels):
        rng = np.random.default_rng(1)
        tree = paddle.nn.HSigmoidLoss(16, 9)
        adaptive = paddle.nn.AdaptiveLogSoftmaxWithLoss(16, 9, [2, 5], head_bias=True)
        tails = [weight for pair in adaptive.tail_weights for weight in pair]
        weights = [tree.weight, tree.bias, adaptive.head_weight, adaptive.head_bias, *tails]
        for weight in weights:
            weight.set_value(rng.normal(0, 0.3, weight.shape).astype("float32"))
        x, labels = paddle.to_tensor(x, stop_gradient=False), paddle.to_tensor(labels)
        found = [tree(x, labels[:, None]), *adaptive(x, labels), adaptive.log_prob(x)]
        (found[0].mean() + found[2]).backward()
        return found, [weight.grad for weight in (x, *weights)]

    agree(run, np.random.default_rng(0).normal(size=(9, 16)).astype("float32"), np.arange(9))


def test_ctc_as_a_recogniser_calls_it(agree):
    def run(logits, labels, counts, norm_by_times):
        x = paddle.to_tensor(logits, stop_gradient=False)
        steps = paddle.to_tensor([logits.shape[1]] * len(logits))
        operands = paddle.to_tensor(labels), steps, paddle.to_tensor(counts)
        losses = paddle.nn.CTCLoss(0, "none")(x.transpose((1, 0, 2)), *operands, norm_by_times)
        losses.mean().backward()
        return losses, x.grad

    rng = np.random.default_rng(0)
    labels = rng.integers(1, 4, (6, 25)).astype("int32")
    logits, counts = rng.normal(size=(6, 26, 97)).astype("float32"), np.arange(0, 26, 5)
    for norm_by_times in (False, True):
        agree(run, logits, labels, counts, norm_by_times, tolerance=20)


def test_npair_loss_in_float32(agree):
    def run(pair, labels):
        x = paddle.to_tensor(pair, stop_gradient=False)
        loss = paddle.nn.functional.npair_loss(x[0], x[1], paddle.to_tensor(labels), 0.25)
        return loss, paddle.grad(loss, x)

    pair = np.random.default_rng(0).normal(size=(2, 5, 3)).astype("float32")
    agree(run, pair, np.float32([0, 1, 0, 2, 0]), tolerance=4)
