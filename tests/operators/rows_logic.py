import numpy as np

from operators.rows_binary import shape_pair
from operators.table import Case, Row, T

PAIRS = [Case(T("m", "n"), T("m", "n")), Case(T("m", 1), T("n")), Case(T(), T())]
SINGLES = [Case(T("m", "n")), Case(T())]
ALIKE = [PAIRS[0], PAIRS[2]]
MISFIT = [(Case(T(2), T(3)), ValueError)]


def logic(name, reference=None, cases=PAIRS, kinds="buif", errors=MISFIT):
    reference = reference or getattr(np, name)

    def vary(dice):
        shape = dice.shape()
        if cases is PAIRS:
            return Case(*(T(*s) for s in shape_pair(dice)))
        if name.endswith("close"):
            return Case(T(*shape), T(*shape), dice.real(0, 1), dice.real(0, 3), dice.flag())
        return Case(*[T(*shape)] * len(cases[0].args))

    return Row(name, reference, cases, kinds, differentiable=False, errors=errors, vary=vary)


ROWS = [
    *(logic(name, kinds="buifc") for name in ["equal", "not_equal"]),
    *(logic(f"logical_{name}", kinds="buifc") for name in ["and", "or", "xor"]),
    *(logic(f"bitwise_{name}", kinds="bui") for name in ["and", "or", "xor"]),
    *map(logic, ["less_equal", "greater_equal"]),
    logic("less_than", np.less, errors=[*MISFIT, (Case(T(2), 1), ValueError)]),
    logic("greater_than", np.greater),
    logic("logical_not", cases=SINGLES, errors=[]),
    logic("bitwise_not", cases=SINGLES, kinds="bui", errors=[(Case(T(2)), TypeError)]),
    logic("equal_all", np.array_equal, [*ALIKE, Case(T("m"), T("m", 1))], errors=[]),
    logic("isclose", cases=[*ALIKE, Case(T("m", "n"), T("m", "n"), 0.25, 1.0)], kinds="ifc"),
    logic("allclose", cases=[*ALIKE, Case(T("m"), T("m"), 0.0, 9.0)], kinds="ifc"),
]
