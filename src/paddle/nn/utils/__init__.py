"""Tools that work on a layer's parameters."""

from paddle._operator import export
from paddle.nn.utils.clip_grad_norm_ import clip_grad_norm_
from paddle.nn.utils.clip_grad_value_ import clip_grad_value_
from paddle.nn.utils.spectral_norm_hook import spectral_norm
from paddle.nn.utils.transform_parameters import parameters_to_vector, vector_to_parameters
from paddle.nn.utils.weight_norm_hook import remove_weight_norm, weight_norm

export(globals())
