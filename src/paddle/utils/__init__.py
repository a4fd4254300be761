"""Small helpers: names, nests of lists and dicts, versions and DLPack."""

from paddle import _lazy
from paddle.utils import dlpack, unique_name
from paddle.utils._checks import deprecated, require_version, run_check, try_import
from paddle.utils.layers_utils import *

__getattr__ = _lazy.load_on_use(globals(), {"download": "utils.download"})
