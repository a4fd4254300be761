"""Writes tiny.pdmodel and tiny.pdiparams. Run it here, with PaddlePaddle 2.6.2."""

import zlib  # noqa: F401  PaddlePaddle 2.6.2 crashes unless this comes first

import numpy as np

import paddle
from paddle import static

assert paddle.__version__ == "2.6.2"
paddle.enable_static()
x = static.data("x", [-1, 2, -1, -1])
start = paddle.nn.initializer.Assign(np.array([1, 2, -1, 0.5], "float32").reshape(2, 2, 1, 1))
weight = static.create_parameter([2, 2, 1, 1], "float32", "weight", default_initializer=start)
y = paddle.nn.functional.conv2d(x, weight).mean([2, 3])
y = static.nn.cond(y.sum() > 0, lambda: y.tanh(), lambda: y * 2)
rows = paddle.tensor.create_array("float32")


def step(index):
    paddle.tensor.array_write(y + index.astype("float32"), index, rows)
    return [index + 1]


static.nn.while_loop(lambda index: index < 3, step, [paddle.zeros([1], "int64")])
stacked, _ = paddle.tensor.manipulation.tensor_array_to_tensor(rows, 0, use_stack=True)
executor = static.Executor()
executor.run(static.default_startup_program())
static.save_inference_model("tiny", [x], [stacked], executor)

program = static.deserialize_program(static.load_from_file("tiny.pdmodel"))
for block in program.blocks:
    for operator in block.ops:
        operator.desc.remove_attr("op_callstack")  # paths of the machine
static.save_to_file("tiny.pdmodel", program.desc.serialize_to_string())
