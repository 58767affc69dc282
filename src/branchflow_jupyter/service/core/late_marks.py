"""Finds the rows from before a team that were written before a source behind them was marked.

Marking does not raise earlier versions. In format 0001 it also missed rows whose inputs had been made anew from others.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from ...model.definitions import Sensitivity
from ...state.backtracing import Held
from ...state.retracting import Mark
from .past_reads import PastReads, addresses_in, gathers


def at_marked_levels(
    results: Collection[Held], reads: PastReads, marks: Mapping[tuple[int, str], Mark]
) -> list[Held]:
    """`marks` are by dataflow and name."""
    behind = {each: reads.behind([each]) for each in reads.of.copy()} if marks else {}
    levels = defaultdict[str, list[Sensitivity]](list)
    for key, mark in marks.items():
        for source in reads.called[key]:
            for each in _missed(results, reads, behind, source, mark):
                levels[each].append(mark.level)
    return [
        each._replace(result=replace(each.result, sensitivity=Sensitivity.highest(levels[each.result.id])))
        if each.result.id in levels
        else each
        for each in results
    ]


def _missed(
    results: Collection[Held], reads: PastReads, behind: Mapping[int, set[int]], source: int, mark: Mark
) -> set[str]:
    """The ids of the open results that cannot be shown to have none of the source's rows from before the mark."""
    early = {each for each, when in reads.began.items() if when <= mark.at and source in behind[each]}
    reached = {source, *(each for each in behind if source in behind[each])}
    doubted = [each for each in results if each.dataset in reached and each.result.sensitivity.storable]
    cleared = set[tuple[int, str]]()
    """Datasets and identities."""

    def is_clear(held: Held) -> bool:
        if not addresses_in(held.result) and not (gathers(held.result) and held.dataset in reads.began):
            return held.dataset != source or bool(held.current) or held.created > mark.at
        if gathers(held.result):
            return early.isdisjoint(behind[held.dataset])
        return all(
            each not in reached or (each, identity) in cleared
            for address, identity in (held.result.recipe.inputs if held.result.recipe else ())
            for each in reads.named(reads.homes[held.dataset][0], [address])
        ) or early.isdisjoint(behind[held.dataset])

    while found := {each.result.id: each for each in doubted if is_clear(each)}:
        cleared.update((each.dataset, each.result.identity) for each in found.values())
        doubted = [each for each in doubted if each.result.id not in found]
    return {each.result.id for each in doubted}
