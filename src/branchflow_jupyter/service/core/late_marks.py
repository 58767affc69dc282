"""Finds the rows from before a team that were written before a source behind them was marked.

Marking raises the level of present rows, along the way that their present inputs show. It misses earlier versions,
and rows whose inputs have since been made from something else.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from ...model.definitions import Sensitivity
from ...state.backtracing import Held
from .past_reads import PastReads, gathers


def at_marked_levels(
    results: Collection[Held], reads: PastReads, marked: Mapping[int, Sensitivity]
) -> list[Held]:
    """`marked` has the level to which each such source was raised."""
    behind = {each: reads.behind([each]) & marked.keys() for each in reads.homes} if marked else {}
    doubted = {
        each.result.id: each
        for each in results
        if behind.get(each.dataset) and each.result.sensitivity.storable
    }
    cleared = set[tuple[int, str]]()
    """The datasets and identities of present rows that have nothing of those sources."""

    def is_clear(held: Held) -> bool:
        flow, inputs = reads.homes[held.dataset][0], held.result.recipe.inputs if held.result.recipe else ()
        if gathers(held.result) and reads.of[held.dataset]:
            return False
        if not inputs:
            return bool(held.current) or held.dataset not in marked
        return all(
            not (reads.behind([each]) & marked.keys()) or (each, identity) in cleared
            for address, identity in inputs
            for each in reads.named(flow, [address])
        )

    while found := [each for each in doubted.values() if is_clear(each)]:
        for each in found:
            del doubted[each.result.id]
            cleared.update([(each.dataset, each.result.identity)] * bool(each.current))

    def raised(held: Held) -> Held:
        level = Sensitivity.highest(marked[each] for each in behind[held.dataset])
        return held._replace(result=replace(held.result, sensitivity=level))

    return [raised(each) if each.result.id in doubted else each for each in results]
