"""The signatures of functions, which compiled ones give only in their docstrings."""

import ast
import inspect
import re
from inspect import Parameter

UNKNOWN = object()  # a default that is no literal


def _parts(text):
    """The parameters between a line's first parentheses."""
    depth, parts = 0, [""]
    for letter in text[text.index("(") + 1 :]:
        depth += (letter in "([") - (letter in ")]")
        if depth < 0:
            break
        if letter == "," and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip().replace("\\", "") for part in parts if part.strip()]


def _default(text):
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError):
        return UNKNOWN


def _parsed(line):
    found, kind = [], Parameter.POSITIONAL_OR_KEYWORD
    for part in _parts(line):
        head, has_default, default = part.partition("=")
        name = head.partition(":")[0].split()[-1]
        if name == "/":
            found = [parameter.replace(kind=Parameter.POSITIONAL_ONLY) for parameter in found]
        elif name.startswith("**"):
            found.append(Parameter(name[2:], Parameter.VAR_KEYWORD))
        elif name.startswith("*"):
            found += [Parameter(name[1:], Parameter.VAR_POSITIONAL)] if name[1:] else []
            kind = Parameter.KEYWORD_ONLY
        else:
            value = _default(default) if has_default else Parameter.empty
            found.append(Parameter(name, kind, default=value))
    return found


def overloads(function):
    """The parameters of each of its forms, without `self`."""
    name = re.escape(function.__name__.removeprefix("cupy_"))
    forms = re.findall(rf"^(?:\w+\.)?{name}\(.*", function.__doc__ or "", re.MULTILINE)
    if forms and not inspect.isfunction(function):
        found = map(_parsed, forms)
    else:
        found = [inspect.signature(function).parameters.values()]
    return [[parameter for parameter in form if parameter.name != "self"] for form in found]


def accepts(form, count, keywords):
    """Whether a call with `count` positional arguments and these keywords binds."""
    signature = inspect.Signature(form, __validate_parameters__=False)
    try:
        signature.bind(*range(count), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def is_narrowing(own, real):
    """Whether every call that the form `own` takes means the same to the form `real`."""
    by_name = {parameter.name: parameter for parameter in real}
    for place, parameter in enumerate(own):
        twin = by_name.get(parameter.name)
        if twin is None:
            return False
        if parameter.kind is Parameter.KEYWORD_ONLY:
            if twin.kind is Parameter.POSITIONAL_ONLY:
                return False
        elif real[place] is not twin or not parameter.kind <= twin.kind < Parameter.KEYWORD_ONLY:
            return False
        if twin.default is not UNKNOWN and parameter.default not in (Parameter.empty, twin.default):
            return False
    needed = {p.name for p in real if p.default is p.empty and "VAR" not in p.kind.name}
    return needed <= {parameter.name for parameter in own}
