"""Networks for PaddlePaddle to export. It reads their source, so it imports this file itself."""

import paddle
from paddle import nn


class Translator(nn.Layer):
    inputs = (("n", "h"), "int64"), (("n", "w"), "int64")

    def __init__(self):
        super().__init__()
        self.words, self.places = nn.Embedding(4, 16, padding_idx=0), nn.Embedding(32, 16)
        self.transformer = nn.Transformer(16, 2, 2, 1, 32, activation="gelu")

    def embed(self, ids):
        return self.words(ids) + self.places(paddle.arange(ids.shape[1]))

    def forward(self, source, target):
        padding = (source == 0).astype("float32")[:, None, None] * -1e4
        causal = paddle.triu(paddle.full([target.shape[1]] * 2, float("-inf")), 1)
        return self.transformer(self.embed(source), self.embed(target), padding, causal, padding)


class Recurrent(nn.Layer):
    inputs = (("n", "w", 5), "float32"), (("n",), "int64")

    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(5, 6, 2, "bidirect", dropout=0.5)
        self.gru, self.simple = nn.GRU(12, 4), nn.SimpleRNN(4, 3, activation="relu")

    def forward(self, x, lengths):
        y, (hidden, memory) = self.lstm(x, sequence_length=lengths + 1)
        return self.simple(self.gru(y)[0]), hidden, memory


class Stepping(nn.Layer):
    inputs = ((("n", "w", 5), "float32"),)

    def __init__(self):
        super().__init__()
        self.rnn = nn.RNN(nn.GRUCell(5, 4), is_reverse=True)

    def forward(self, x):
        return self.rnn(x)


class Decoder(nn.Layer):
    """It feeds its own choices back, and stops early."""

    inputs = ((("n", 5), "float32"),)

    def __init__(self):
        super().__init__()
        self.cell, self.head = nn.GRUCell(5, 5), nn.Linear(5, 5)

    def forward(self, state):
        scores = paddle.zeros([state.shape[0], 8, 5])
        token = paddle.zeros([state.shape[0]], "int64")
        for step in range(paddle.to_tensor(8)):
            _, state = self.cell(nn.functional.one_hot(token, 5), state)
            scores[:, step, :] = self.head(state)
            token = scores[:, step].argmax(1)
            if step > state.shape[0]:
                break
        return scores[:, : step + 1], token


class Branching(nn.Layer):
    inputs = ((("n", 4, "h", "w"), "float32"),)

    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2D(4, 4, 3), nn.BatchNorm2D(4)

    def forward(self, x):
        if x.shape[2] > 9:
            y, count = self.norm(self.conv(x)), 1
            if y.mean() > 100:
                extra = y * 2
                y = y + extra
        else:
            y, count = x[:, :, 1:], 2
        if x.shape[0] > 4:
            return y * count
        assert x.shape[3] > 1
        return y - 1


class Doubled(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context, x):
        return x * 2

    @staticmethod
    def backward(context, gradient):
        return gradient * 2


class Growing(nn.Layer):
    inputs = ((("n", "w"), "float32"),)

    def forward(self, x):
        history, wide = [x], x
        while x.abs().sum() < 500:
            x = Doubled.apply(x)
            history.append(x)
            wide = paddle.concat([wide, x], 1)
        return paddle.stack(history[1:]), wide, len(history)


class Collecting(nn.Layer):
    """Its lists hold tensors of different sizes."""

    inputs = ((("n", "w"), "float32"),)

    def forward(self, x):
        rows, columns, sums = [], [x], []
        for index in range(x.shape[0]):
            rows.append(x[index][x[index] > 0])
            columns.append(x * 2)
            total, turns = x[index].abs(), paddle.zeros([], "int64")
            while total.sum() < 50:
                total, turns = total * 2, turns + 1
            if turns > 0:
                sums.append(total)
        last = rows.pop()
        return paddle.concat(columns, 1), paddle.stack(sums, 1), last, rows[1]


class Attending(nn.Layer):
    inputs = ((("n", 4, "h", "w"), "float32"),)

    def __init__(self):
        super().__init__()
        self.mix, self.norm = nn.Linear(4, 12), nn.LayerNorm(4)
        self.up = nn.Sequential(
            nn.Conv2DTranspose(4, 4, 2, 2), nn.BatchNorm(4, act="relu"), nn.Dropout(), nn.PReLU(4)
        )
        self.out = nn.utils.weight_norm(nn.Linear(4, 4))

    def forward(self, x):
        batch, channels, height, width = x.shape
        tokens = self.norm(x.flatten(2).transpose([0, 2, 1]))
        mixed = self.mix(tokens).reshape([0, -1, 3, 2, channels // 2]).transpose([2, 0, 3, 1, 4])
        weights = nn.functional.softmax(mixed[0] @ mixed[1].transpose([0, 1, 3, 2]) * height**-0.5)
        y = self.out((weights @ mixed[2]).transpose([0, 2, 1, 3]).flatten(2))
        y = y.reshape([batch, height, width, channels]).transpose([0, 3, 1, 2])
        y[:, 0] += 1
        return nn.functional.interpolate(self.up(y), [height // 2, int(width * 1.5)]), y.shape[2]


NETWORKS = [Translator, Recurrent, Stepping, Decoder, Branching, Growing, Collecting, Attending]
