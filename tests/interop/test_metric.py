import numpy as np

import paddle


def test_metrics(agree):
    def run(scores, labels):
        x, y = paddle.to_tensor(scores), paddle.to_tensor(labels)
        top = paddle.metric.Accuracy((1, 3))
        hits = top.compute(x, y)
        top.update(hits)
        found = [hits, top.name(), list(map(float, top.accumulate()))]
        for metric, preds in (
            (paddle.metric.Precision(), scores[:, 0]),
            (paddle.metric.Recall(), scores[:, 0]),
            (paddle.metric.Auc(num_thresholds=7), scores[:, :2]),
        ):
            metric.update(preds, labels[:, 0] % 2)
            found += [metric.name(), float(metric.accumulate())]
        return found, paddle.metric.accuracy(x + paddle.arange(5.0) / 100, y, 2)  # without ties

    rng = np.random.default_rng(0)
    agree(run, rng.integers(0, 11, (200, 5)).astype("float32") / 10, rng.integers(0, 5, (200, 1)))
