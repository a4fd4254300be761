"""The workloads' ratios as an SVG bar chart on a logarithmic axis."""

import math
import statistics
from html import escape

from benchmarks.measure import Results
from benchmarks.report import rival_name

_WIDTH, _LEFT, _RIGHT, _ROW = 860, 290, 800, 16
_FASTER, _SLOWER = "#2a7ab0", "#d9730d"


def plot(results: Results) -> str:
    ratios = {name: ratio for name in results.steady if (ratio := results.ratio(name))}
    powers = [-1, 1, *map(math.log2, ratios.values())]
    low, high = math.floor(min(powers)), math.ceil(max(powers))

    def position(ratio: float) -> float:
        return round(_LEFT + (math.log2(ratio) - low) / (high - low) * (_RIGHT - _LEFT), 1)

    shapes, y, even = [], 0, position(1)
    for group, names in results.groups().items():
        if not (bars := {name: ratios[name] for name in names if name in ratios}):
            continue
        bars["geometric mean"] = statistics.geometric_mean(bars.values())
        y += 2 * _ROW
        title = f"{group.title}: speed-up over {rival_name(group)}"
        shapes.append(_text(10, y, title, 'font-size="13" font-weight="bold"'))
        y += _ROW + 4
        for tick in (2.0**power for power in range(low, high + 1)):
            x, colour = position(tick), "#444" if tick == 1 else "#ddd"
            shapes.append(_text(x, y, f"{tick:g}x", 'text-anchor="middle"'))
            shapes.append(f'<path d="M{x} {y + 4}v{len(bars) * _ROW}" stroke="{colour}"/>')
        for name, ratio in bars.items():
            y += _ROW
            x, colour = position(ratio), _FASTER if ratio >= 1 else _SLOWER
            shapes += [
                _text(_LEFT - 10, y, name, 'text-anchor="end"'),
                f'<path d="M{even} {y - 4}H{x}" stroke="{colour}" stroke-width="11"/>',
                _text(max(x, even) + 5, y, f"{ratio:.2f}x"),
            ]
    size = f'width="{_WIDTH}" height="{y + _ROW}" viewBox="0 0 {_WIDTH} {y + _ROW}"'
    opening = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">',
        "<title>Oarlock's speed-up over its peers</title>",
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    return "\n".join([*opening, *shapes, "</svg>\n"])


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(words)}</text>'
