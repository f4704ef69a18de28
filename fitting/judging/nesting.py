"""Whether one model is a special case of another."""

from dataclasses import replace

import numpy as np

from fitting.bases import Basis, Product
from fitting.block import Block, lift
from fitting.data.rows import Rows, Source
from fitting.design import Design
from fitting.model import Model
from fitting.solver.aliasing import independent, unit_gram


def are_nested(a: Model, a_rows: Rows, b: Model, b_rows: Rows) -> bool:
    """Whether, over the rows, one model's columns are all combinations of the other's."""
    blocks: list[Block] = []
    sources: dict[str, Source] = {}
    for side, (model, rows) in enumerate([(a, a_rows), (b, b_rows)]):
        blocks += [replace(block, basis=_on_side(block.basis, side)) for block in model.blocks]
        sources |= {f"{side}:{name}": rows.by_place().sources[name] for name in model.variables}
    design = Design([block.basis for block in blocks])
    gram = design.gram(Rows(sources, range(len(a_rows)), a_rows.crew))
    unit = unit_gram(gram, lift(design, blocks))
    count = 1 + sum(len(block.means) for block in a.blocks)
    swapped = np.r_[0, count : len(unit), 1:count]
    a_groups, b_groups = ({m.groups.grouping.column} if m.groups else set() for m in (a, b))
    return (b_groups <= a_groups and not independent(unit)[count:].any()) or (
        a_groups <= b_groups
        and not independent(unit[np.ix_(swapped, swapped)])[len(unit) - count + 1 :].any()
    )


def _on_side(basis: Basis, side: int) -> Basis:
    """The same basis, reading its own model's copy of each column."""
    if isinstance(basis, Product):
        inner = replace(basis.inner, column=f"{side}:{basis.inner.column}")
        return Product(_on_side(basis.outer, side), inner)
    return replace(basis, column=f"{side}:{basis.column}")
