"""The Transformer's decoder, beam search, and what the rows of flash attention leave out."""

import itertools

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from operators import rows_attention
from paddle import nn
from paddle.nn.functional.flash_attention import flash_attention
from paddle.nn.layer.transformer import _convert_attention_mask
from paths import program
from test_recurrent import assert_all_close


@pytest.fixture(autouse=True)
def seeded():
    paddle.seed(0)


@pytest.mark.parametrize("before", [False, True])
def test_a_decoder_layer_is_its_parts_in_order(before):
    layer = nn.TransformerDecoderLayer(8, 2, 16, 0.0, normalize_before=before)
    x, memory = paddle.randn([2, 3, 8]), paddle.randn([2, 5, 8])
    own, other = paddle.randn([3, 3]), paddle.randn([3, 5])
    parts = {
        layer.norm1: lambda x: layer.self_attn(x, attn_mask=own),
        layer.norm2: lambda x: layer.cross_attn(x, memory, memory, other),
        layer.norm3: lambda x: layer.linear2(F.relu(layer.linear1(x))),
    }
    want = x
    for norm, part in parts.items():
        norm.weight.set_value(paddle.rand([8]))
        want = want + part(norm(want)) if before else norm(want + part(want))
    assert_all_close(layer(x, memory, own, other), want)


def test_cached_decoding_equals_masked_decoding():
    model = nn.Transformer(8, 2, 1, 2, 16).eval()
    source, target = paddle.randn([2, 5, 8]), paddle.randn([2, 4, 8])
    whole = model(source, target, tgt_mask=model.generate_square_subsequent_mask(4))
    memory = model.encoder(source)
    cache = model.decoder.gen_cache(memory)
    for time in range(4):
        result, cache = model.decoder(target[:, time : time + 1], memory, cache=cache)
        assert_all_close(result[:, 0], whole[:, time])
    growing, fixed = model.decoder.gen_cache(memory, do_zip=True)
    assert [x.k.shape[2] for x in (*growing, *fixed, cache[0][0])] == [0, 0, 5, 5, 4]


def test_a_transformer_shares_out_its_attrs():
    model = nn.Transformer(8, 2, 1, 1, 16, bias_attr=[None, False, None])
    encoder, decoder = model.encoder.layers[0], model.decoder.layers[0]
    parts = encoder.self_attn.q_proj, decoder.cross_attn.q_proj, decoder.linear1
    assert [part.bias is None for part in parts] == [False, True, False]
    own = nn.TransformerDecoder(decoder, 2)
    assert nn.Transformer(8, 2, 1, custom_decoder=own).decoder is own
    with pytest.raises(AssertionError, match="bias_attr needs 1, 2 or 3"):
        nn.Transformer(8, 2, bias_attr=[None] * 4)


def test_masks_to_add():
    mask = nn.Transformer(2, 1, 0, 0, 1).generate_square_subsequent_mask(paddle.to_tensor(2))
    assert mask.tolist() == [[0, -np.inf], [0, 0]]
    assert _convert_attention_mask(mask == 0, "float32").tolist() == [[0, -1e9], [0, 0]]


class Chain(nn.Layer):
    """Its logits depend on the last two tokens, of which the state is the earlier."""

    def __init__(self):
        super().__init__()
        self.table = paddle.randn([4, 4, 4])

    def forward(self, tokens, before):
        return self.table[before, tokens], tokens

    def score(self, path):
        logs, tokens = F.log_softmax(self.table).numpy(), [2, 0, *path]
        return sum(logs[*tokens[at : at + 3]] for at in range(len(path)))


def test_a_wide_beam_finds_the_likeliest_sequences():
    cell = Chain()
    decoder = nn.BeamSearchDecoder(cell, 0, 1, beam_size=16)
    ids, states, lengths = nn.dynamic_decode(decoder, paddle.to_tensor([2]), 2, return_length=True)
    paths = {p[: (*p, 1).index(1) + 1] for p in itertools.product(range(4), repeat=3)}
    best = sorted(paths, key=cell.score, reverse=True)[:16]
    assert ids[0].T.tolist() == [[*path, 1, 1][:3] for path in best]
    assert lengths.tolist() == [list(map(len, best))]
    assert_all_close(states.log_probs[0], np.array(list(map(cell.score, best))))


def test_beam_search_in_graphs():
    parts = nn.LSTMCell(4, 6), 0, 1, 3, nn.Embedding(7, 4), nn.Linear(6, 7)

    def search(h):
        return nn.dynamic_decode(nn.BeamSearchDecoder(*parts), (h, h * 2), 4, return_length=True)

    traced = paddle.jit.to_static(search, full_graph=True)
    with program() as main:
        fetched = paddle.utils.flatten(search(paddle.static.data("h", [-1, 6])))
    for batch in (2, 3):
        h = paddle.randn([batch, 6])
        assert_all_close(traced(h), search(h))
        assert_all_close(paddle.static.Executor().run(main, {"h": h}, fetched), search(h))


def test_rows_are_tiled_for_the_beams():
    tiled = nn.BeamSearchDecoder.tile_beam_merge_with_batch(paddle.to_tensor([[1], [2]]), 2)
    assert tiled.tolist() == [[1], [1], [2], [2]]


class Counter(nn.decode.Decoder):
    def initialize(self, inits):
        return paddle.zeros([2]), paddle.zeros([2, 1]), paddle.zeros([2], "bool")

    def step(self, time, inputs, states, ends):
        return inputs + 1, states + 1, inputs + 1, time == paddle.to_tensor(ends)


@pytest.mark.parametrize(
    ("options", "want"),
    [
        ({}, [[[1, 2, 3, 4]] * 2, [[4], [4]], [1, 3]]),
        ({"impute_finished": True}, [[[1, 2, 3, 4]] * 2, [[1], [3]], [1, 3]]),
        ({"max_step_num": 1, "output_time_major": True}, [[[1, 1], [2, 2]], [[2], [2]], [1, 2]]),
    ],
)
def test_dynamic_decode_tracks_what_is_finished(options, want):
    found = nn.dynamic_decode(Counter(), return_length=True, ends=[1, 3], **options)
    assert [x.tolist() for x in found] == want


def test_the_default_scale_for_heads_of_unknown_size():
    with program() as main:
        x = paddle.static.data("x", [1, 3, 2, -1])
        result = F.scaled_dot_product_attention(x, x, x)
    x = paddle.randn([1, 3, 2, 5]).numpy()
    got = paddle.static.Executor().run(main, {"x": x}, [result])
    assert_all_close(got, rows_attention.attention(x, x, x))


def test_a_fixed_seed_drops_the_same_weights():
    x = paddle.randn([1, 16, 2, 4])

    def weights(*pair):
        fixed = paddle.to_tensor(pair)
        return flash_attention(x, x, x, 0.5, False, True, fixed_seed_offset=fixed)[1].tolist()

    assert weights(1, 0) == weights(1, 0) != weights(2, 0) != weights(2, 1000)
    with pytest.raises(NotImplementedError, match="rng_name"):
        flash_attention(x, x, x, 0.5, rng_name="local")


def test_a_block_mask_hides_blocks():
    x, blocks = paddle.randn([1, 130, 1, 2]), paddle.to_tensor([[[[0, 1], [1, 0]]]])
    seen = np.kron(blocks.numpy(), np.ones((128, 128)))[..., :130, :130] > 0
    want = rows_attention.attention(*[x.numpy()] * 3, seen)
    assert_all_close(F.flashmask_attention(x, x, x, block_mask=blocks), want)


def test_the_choice_of_a_kernel_changes_nothing():
    x = paddle.randn([1, 3, 2, 4])
    want = F.scaled_dot_product_attention(x, x, x)
    with F.sdp_kernel(True, False), nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH):
        assert_all_close(F.scaled_dot_product_attention(x, x, x), want)
    with pytest.raises(ValueError, match="at least one"), F.sdp_kernel(False, False, False):
        pass
