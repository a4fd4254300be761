"""The containers, under PyTorch's path."""

from paddle.nn.layer.container import LayerDict, LayerList, ModuleDict, ModuleList

__all__ = ["LayerDict", "LayerList", "ModuleDict", "ModuleList"]
