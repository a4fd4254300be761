"""cuDNN's front end on NumPy, from its manual, for graphs of one operation."""

import enum
import itertools

import ml_dtypes
import numpy as np

from gpu.vendors.cublas import as_tf32
from gpu.vendors.memory import array_at, enqueue

data_type = enum.Enum("data_type", "HALF BFLOAT16 FLOAT DOUBLE")
heur_mode = enum.Enum("heur_mode", "A FALLBACK")
numerical_note = enum.Enum(
    "numerical_note", "TENSOR_CORE DOWN_CONVERT_INPUTS REDUCED_PRECISION_REDUCTION NONDETERMINISTIC"
)
_DTYPES = dict(zip(data_type, (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)))
_WORKSPACE = 1000
_executed = []  # the name of each operation that was run
_declined = set()  # the operations that have no engine


class cudnnGraphNotSupportedError(Exception):
    pass


class Handle:
    def __init__(self):
        self.stream = 0


def backend_version():
    return 91500


def create_handle():
    return Handle()


def set_stream(handle, stream):
    handle.stream = stream


class Tensor:
    def __init__(self, dim=None, stride=None, data_type=None, is_virtual=True):
        self.dim, self.stride, self.data_type = dim, stride, data_type
        self.is_virtual = is_virtual

    def set_output(self, value):
        self.is_virtual = not value
        return self

    def set_dim(self, dim):
        self.dim = dim
        return self

    def set_stride(self, stride):
        self.stride = stride
        return self

    def set_data_type(self, dtype):
        self.data_type = dtype
        return self


def _require(condition):
    if not condition:
        raise cudnnGraphNotSupportedError


def _links(x, w, y, pre_padding, post_padding, stride, dilation):
    """For each group and tap, the parts of padded image, filter and result that meet."""
    assert len(x) == len(w) == len(y) == len(stride) + 2 and x[0] == y[0] and w[0] == y[1]
    for n, k, p, low, high, step, gap in zip(
        x[2:], w[2:], y[2:], pre_padding, post_padding, stride, dilation, strict=True
    ):
        assert p == 1 + (n + low + high - gap * (k - 1) - 1) // step
    groups = x[1] // w[1]
    each = w[0] // groups
    for group, *tap in itertools.product(range(groups), *map(range, w[2:])):
        spots = zip(tap, y[2:], stride, dilation)
        window = [slice(t * gap, t * gap + (p - 1) * step + 1, step) for t, p, step, gap in spots]
        made, read = (slice(group * count, (group + 1) * count) for count in (each, w[1]))
        yield (slice(None), read, *window), (made, slice(None), *tap), (slice(None), made)


def _convolution(wanted, x, w, y, geometry):
    """Fills the one of the three arrays that is `wanted`, and is zero."""
    widths = [(0, 0), (0, 0), *zip(*geometry[:2])]
    padded = np.pad(x, widths)
    for in_x, in_w, in_y in _links(x.shape, w.shape, y.shape, *geometry):
        if wanted is y:
            y[in_y] += np.einsum("nc...,kc->nk...", padded[in_x], w[in_w])
        elif wanted is x:
            padded[in_x] += np.einsum("nk...,kc->nc...", y[in_y], w[in_w])
        else:
            others = [0, *range(2, x.ndim)]
            w[in_w] = np.tensordot(y[in_y], padded[in_x], (others, others))
    if wanted is x:
        x[...] = padded[tuple(slice(low, low + n) for (low, _), n in zip(widths, x.shape))]


def _scores(q, k, bias, scale, causal):
    scores = q @ k.repeat(q.shape[1] // k.shape[1], 1).swapaxes(2, 3) * scale
    if bias is not None:
        assert bias.shape[2:] == scores.shape[2:] and not np.isinf(bias).any()
        scores = scores + bias
    return np.where(np.tri(*scores.shape[2:], dtype=bool), scores, -np.inf) if causal else scores


class pygraph:
    def __init__(
        self,
        name="test_graph",
        io_data_type=None,
        intermediate_data_type=None,
        compute_data_type=None,
        handle=None,
    ):
        wide = data_type.DOUBLE if io_data_type is data_type.DOUBLE else data_type.FLOAT
        assert compute_data_type is wide and isinstance(handle, Handle)
        self._io, self._stage, self._barred, self._limit = io_data_type, 0, [], _WORKSPACE

    def tensor(self, dim, stride, *, data_type, name=""):
        assert all(type(n) is int and n > 0 for n in (*dim, *stride)) and len(dim) == len(stride)
        return Tensor(dim, stride, data_type, is_virtual=False)

    def _operation(self, name, inputs, count, compute, supported):
        self._name, self._inputs, self._compute, self._supported = name, inputs, compute, supported
        self._outputs = [Tensor() for _ in range(count)]
        return self._outputs

    def _convolve(self, name, operands, geometry):
        """`operands` are the image, the filter and the result, with None for the one to find."""
        place = operands.index(None)

        def compute(*arrays):
            arrays = [*arrays]
            if self._io is data_type.FLOAT and numerical_note.TENSOR_CORE not in self._barred:
                arrays = [as_tf32(a.astype(np.float32)).astype(np.float64) for a in arrays]
            arrays.insert(place, result := np.zeros(self._outputs[0].dim))
            _convolution(result, *arrays, geometry)
            return [result]

        def supported():
            tensors = [*self._inputs, *self._outputs]
            assert all(t.data_type is self._io for t in tensors)
            _require(all(len(t.dim) in (4, 5) and t.stride[1] == 1 for t in tensors))
            _require(min(*geometry[0], *geometry[1]) >= 0)

        return self._operation(name, [t for t in operands if t], 1, compute, supported)[0]

    def conv_fprop(self, image, weight, pre_padding, post_padding, stride, dilation):
        geometry = pre_padding, post_padding, stride, dilation
        return self._convolve("conv_fprop", [image, weight, None], geometry)

    def conv_dgrad(self, loss, filter, pre_padding, post_padding, stride, dilation):
        geometry = pre_padding, post_padding, stride, dilation
        return self._convolve("conv_dgrad", [None, filter, loss], geometry)

    def conv_wgrad(self, image, loss, pre_padding, post_padding, stride, dilation):
        geometry = pre_padding, post_padding, stride, dilation
        return self._convolve("conv_wgrad", [image, None, loss], geometry)

    def _check_heads(self, *tensors):
        _require(self._io in (data_type.HALF, data_type.BFLOAT16))
        for t in tensors:
            assert t.data_type is self._io and len(t.dim) == 4
            _require(t.stride[3] == 1 and not any(n % 8 for n in (t.dim[3], *t.stride[:3])))
            _require(t.dim[3] <= 128)

    def sdpa(self, q, k, v, *, attn_scale, generate_stats, bias=None, use_causal_mask=False):
        assert generate_stats is True and type(attn_scale) is float

        def compute(q, k, v, bias):
            scores = _scores(q, k, bias, attn_scale, use_causal_mask)
            peak = scores.max(3, keepdims=True)
            stats = peak + np.log(np.exp(scores - peak).sum(3, keepdims=True))
            return np.exp(scores - stats) @ v.repeat(q.shape[1] // v.shape[1], 1), stats

        def supported():
            self._check_heads(q, k, v, self._outputs[0])
            assert self._outputs[1].data_type is data_type.FLOAT

        return self._operation("sdpa", [q, k, v, bias], 2, compute, supported)

    def sdpa_backward(
        self, q, k, v, o, dO, stats, attn_scale, bias=None, *, use_causal_mask=False,
        use_deterministic_algorithm=False,
    ):  # fmt: skip
        def compute(q, k, v, o, g, stats, bias):
            group = q.shape[1] // k.shape[1]
            weights = np.exp(_scores(q, k, bias, attn_scale, use_causal_mask) - stats)
            pulled = g @ v.repeat(group, 1).swapaxes(2, 3) - (g * o).sum(3, keepdims=True)
            pulled *= weights * attn_scale
            shares = pulled.swapaxes(2, 3) @ q, weights.swapaxes(2, 3) @ g
            sums = [x.reshape(len(x), -1, group, *x.shape[2:]).sum(2) for x in shares]
            return pulled @ k.repeat(group, 1), *sums

        def supported():
            self._check_heads(q, k, v, o, dO, *self._outputs)
            assert stats.data_type is data_type.FLOAT and o.stride == dO.stride

        inputs = [q, k, v, o, dO, stats, bias]
        return self._operation("sdpa_backward", inputs, 3, compute, supported)

    def _advance(self, stage):
        assert self._stage == stage - 1, "the steps of building have one order"
        self._stage = stage

    def validate(self):
        self._advance(1)
        assert not any(t.is_virtual for t in self._outputs)

    def build_operation_graph(self):
        self._advance(2)

    def create_execution_plans(self, heuristics=None):
        self._advance(3)

    def deselect_engines(self, engine_names):
        assert self._stage == 3 and type(engine_names) is list

    def deselect_numeric_notes(self, notes):
        assert self._stage == 3
        self._barred += notes

    def deselect_workspace_greater_than(self, workspace_limit):
        self._limit = workspace_limit

    def check_support(self):
        self._advance(4)
        _require(self._name not in _declined and self._limit >= _WORKSPACE)
        self._supported()

    def build_plans(self):
        self._advance(5)

    def get_workspace_size(self):
        return _WORKSPACE

    def execute(self, tensor_dict, workspace=None, handle=None):
        assert self._stage == 5 and len(tensor_dict) == sum(map(bool, self._inputs + self._outputs))
        assert all(type(at) is int and at % 16 == 0 for at in (workspace, *tensor_dict.values()))
        scratch = array_at(workspace, [_WORKSPACE], [1], np.uint8)
        inputs, outputs = (
            [t and array_at(tensor_dict[t], t.dim, t.stride, _DTYPES[t.data_type]) for t in tensors]
            for tensors in (self._inputs, self._outputs)
        )
        _executed.append(self._name)

        def work():
            scratch[...] = 0xFF
            found = self._compute(*[x if x is None else x.astype(np.float64) for x in inputs])
            for output, value in zip(outputs, found, strict=True):
                assert output.shape == value.shape
                output[...] = value

        enqueue(handle.stream, work)
