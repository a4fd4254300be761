"""Decoding: a cell that is fed its own outputs."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

from oarlock.core import dtypes
from oarlock.core.tensor import Tensor
from oarlock.primitives import creation, indexing, maps, views
from oarlock.primitives.arithmetic import where
from paddle.nn._unrolling import chosen, stacked_steps, swap_leading
from paddle.nn.functional import gather_tree, log_softmax
from paddle.tensor.search import topk
from paddle.utils import flatten, map_structure

__all__ = ["BeamSearchDecoder", "dynamic_decode"]

_IMPOSSIBLE = -1e9  # as a logarithm


class Decoder:
    """What `dynamic_decode` drives."""

    def initialize(self, inits: Any) -> tuple[Any, Any, Tensor]:
        """The first inputs, the first states, and which sequences are finished."""
        raise NotImplementedError(f"{type(self).__name__} must define initialize")

    def step(self, time: Tensor, inputs: Any, states: Any, **kwargs: Any) -> Any:
        """The outputs, the next states, the next inputs, and which sequences are finished."""
        raise NotImplementedError(f"{type(self).__name__} must define step")

    def finalize(self, outputs: Any, final_states: Any, sequence_lengths: Tensor) -> Any:
        """The final outputs, given those of all steps, and the final states. It is optional."""
        raise NotImplementedError(f"{type(self).__name__} does not define finalize")

    @property
    def tracks_own_finished(self) -> bool:
        """Whether `step` itself remembers the finished sequences, as it must if it reorders."""
        return False


def _repeated(x: Tensor, beams: int) -> Tensor:
    batch, *rest = x._shape
    return views.broadcast_to(views.reshape(x, (batch, 1, *rest)), (batch, beams, *rest))


class BeamSearchDecoder(Decoder):
    """Keeps the `beam_size` likeliest sequences for each entry of a batch.

    The cell sees batch * beam_size rows. `embedding_fn` makes its inputs from tokens, and
    `output_fn` makes logits from its outputs. A sequence that has ended goes on with `end_token`.
    """

    class OutputWrapper(NamedTuple):
        """One step of a beam search. Each is [batch, beams]."""

        scores: Tensor
        predicted_ids: Tensor
        parent_ids: Tensor

    class StateWrapper(NamedTuple):
        """The state of a beam search. Each tensor starts with the axes [batch, beams]."""

        cell_states: Any
        log_probs: Tensor
        finished: Tensor
        lengths: Tensor

    def __init__(
        self,
        cell: Any,
        start_token: int,
        end_token: int,
        beam_size: int,
        embedding_fn: Callable[..., Any] | None = None,
        output_fn: Callable[..., Any] | None = None,
    ) -> None:
        if beam_size < 1:
            raise ValueError(f"BeamSearchDecoder: beam_size must be positive, got {beam_size}")
        self.cell, self.embedding_fn, self.output_fn = cell, embedding_fn, output_fn
        self.start_token, self.end_token, self.beam_size = start_token, end_token, beam_size

    @staticmethod
    def tile_beam_merge_with_batch(x: Tensor, beam_size: int) -> Tensor:
        """`x` with each row `beam_size` times in a row, as the cell sees the batch."""
        return views.reshape(_repeated(x, beam_size), (x._shape[0] * beam_size, *x._shape[1:]))

    def _expand_to_beam_size(self, x: Tensor) -> Tensor:
        return _repeated(x, self.beam_size)

    def _merge_batch_beams(self, x: Tensor) -> Tensor:
        return views.reshape(x, (x._shape[0] * x._shape[1], *x._shape[2:]))

    def _split_batch_beams(self, x: Tensor) -> Tensor:
        return views.reshape(x, (x._shape[0] // self.beam_size, self.beam_size, *x._shape[1:]))

    def _embedded(self, ids: Tensor) -> Any:
        return ids if self.embedding_fn is None else self.embedding_fn(ids)

    def initialize(self, initial_cell_states: Any) -> tuple[Any, StateWrapper, Tensor]:
        """All beams start alike, so only the first is possible."""
        shape = (flatten(initial_cell_states)[0]._shape[0], self.beam_size)
        first = creation.iota(self.beam_size) == 0
        states = self.StateWrapper(
            map_structure(self._expand_to_beam_size, initial_cell_states),
            where(first, creation.full(shape, 0, dtypes.float32), _IMPOSSIBLE),
            creation.full(shape, False, dtypes.convert("bool")),
            creation.full(shape, 0, dtypes.int64),
        )
        start = creation.full(shape, self.start_token, dtypes.int64)
        return self._embedded(start), states, states.finished

    def _beam_search_step(
        self, time: Tensor, logits: Tensor, next_cell_states: Any, beam_state: StateWrapper
    ) -> tuple[OutputWrapper, StateWrapper]:
        (batch, beams), words = beam_state.log_probs._shape, logits._shape[-1]
        log_probs = log_softmax(maps.widened(logits))
        is_end = creation.iota(words) == self.end_token
        only_end = where(is_end, creation.constant(0, log_probs.dtype), _IMPOSSIBLE)
        log_probs = where(beam_state.finished[..., None], only_end, log_probs)
        totals = log_probs + maps.cast(beam_state.log_probs, log_probs.dtype)[..., None]
        scores, best = topk(views.reshape(totals, (batch, beams * words)), beams)
        parents, tokens = best // words, best % words
        rows = views.reshape(creation.iota(batch), (batch, 1)) * beams + parents
        cell_states, finished, lengths = map_structure(
            lambda x: indexing.take(self._merge_batch_beams(x), rows),
            (next_cell_states, beam_state.finished, beam_state.lengths),
        )
        lengths = lengths + maps.cast(~finished, lengths.dtype)
        state = self.StateWrapper(
            cell_states, scores, finished | (tokens == self.end_token), lengths
        )
        return self.OutputWrapper(scores, tokens, parents), state

    def step(self, time: Tensor, inputs: Any, states: Any, **kwargs: Any) -> Any:
        """Runs the cell, which gets `kwargs`, and keeps the best continuations."""
        merged = map_structure(self._merge_batch_beams, (inputs, states.cell_states))
        logits, cell_states = map_structure(self._split_batch_beams, self.cell(*merged, **kwargs))
        logits = logits if self.output_fn is None else self.output_fn(logits)
        outputs, states = self._beam_search_step(time, logits, cell_states, states)
        return outputs, states, self._embedded(outputs.predicted_ids), states.finished

    def finalize(self, outputs: Any, final_states: Any, sequence_lengths: Tensor) -> Any:
        """The tokens of each final beam, as [time, batch, beams], and the states as they are."""
        return gather_tree(outputs.predicted_ids, outputs.parent_ids), final_states

    @property
    def tracks_own_finished(self) -> bool:
        return True


def dynamic_decode(
    decoder: Decoder,
    inits: Any = None,
    max_step_num: int | Tensor | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: bool = False,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """Steps `decoder` until all sequences are finished, or through time `max_step_num`.

    Time starts at 0, so there can be `max_step_num` + 1 steps. It returns the outputs as
    [batch, time, ...], the final states, and with `return_length` the lengths. With
    `impute_finished` a sequence keeps the states that it had before the step that finished it.
    """
    inputs, states, finished = decoder.initialize(inits)

    def step(carried: Any) -> tuple[Any, Any, Tensor]:
        time, inputs, before, was_finished, lengths = carried
        outputs, states, inputs, finished = decoder.step(time, inputs, before, **kwargs)
        if decoder.tracks_own_finished:
            lengths = getattr(states, "lengths", lengths)
        else:
            finished = finished | was_finished
            lengths = lengths + maps.cast(~finished, dtypes.int64)
            states = chosen(finished, before, states) if impute_finished else states
        more = ~finished.all()
        if max_step_num is not None:
            more = more & views.reshape(time < max_step_num, ())
        return outputs, (time + 1, inputs, states, finished, lengths), more

    time, lengths = (creation.full(shape, 0, dtypes.int64) for shape in ((1,), finished._shape))
    outputs, last = stacked_steps(step, (time, inputs, states, finished, lengths))
    _, _, states, _, lengths = last
    with contextlib.suppress(NotImplementedError):
        outputs, states = decoder.finalize(outputs, states, lengths)
    outputs = outputs if output_time_major else swap_leading(outputs)
    return (outputs, states, lengths) if return_length else (outputs, states)
