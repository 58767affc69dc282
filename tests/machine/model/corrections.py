"""The operations that rebuild or rename a dataset. Each gets the branch, and the world as it was before."""

from dataclasses import replace

from . import rebuilding, waiting
from .lines import Rebuild, is_from_inputs, is_query, since, undone_to
from .outcomes import Failure, refuse_if, skip_if
from .running import Run


def _begin(branch, name):
    skip_if(name not in branch.definitions)
    refuse_if(branch.deployed, "production is not edited")
    branch.world.pin(branch, name)
    return branch.definitions[name]


def _unmerged(branch, name):
    merged = since(branch.production.definitions[name].rebuilds) if branch.production else ()
    return [each for each in since(branch.definitions[name].rebuilds) if each not in merged]


def rename(branch, before, name, called):
    skip_if(name in branch.definitions and branch.definitions[name].called == called)
    known = _begin(branch, name)
    branch.define(branch.definitions | {name: replace(known, called=called)})


def rebuild(branch, before, name, add=None, drop=None):
    known = _begin(branch, name)
    skip_if(not (held := branch.last_rows(name)) or (known.code and not known.code.input))
    refuse_if(branch.is_behind(name), "production has rebuilt it since")
    if add is None:
        refuse_if(known.source, "it has no inputs")
    else:
        refuse_if(known.follows, "its rows follow from its code")
        refuse_if(branch.production and any(map(is_from_inputs, _unmerged(branch, name))), "merge that first")
        # A deploy drops the retired columns that no file has, and the model has no files.
        skip_if(held.retired and not branch.production)
    line = (*known.rebuilds, Rebuild(add, drop, known.partition_by))
    _carry_out(branch, before, name, replace(known, rebuilds=line))


def undo_rebuild(branch, before, name):
    skip_if(name not in branch.world.pinned)
    known = _begin(branch, name)
    refuse_if(not (own := _unmerged(branch, name)), "production has them all")
    line = undone_to(known.rebuilds, known.rebuilds[: known.rebuilds.index(own[-1])])
    _carry_out(branch, before, name, replace(known, rebuilds=line, partition_by=own[-1].partition_by))


def _carry_out(branch, before, name, definition):
    """A query runs alone. Otherwise the step runs too, after what is stale upstream."""
    branch.define(branch.definitions | {name: definition})
    skip_if((awaited := branch.awaited(name)) is None)
    run = Run(branch)
    if awaited and is_query(awaited[-1]):
        rebuilding.check(branch, name)
        rebuilding.rebuild(branch, name)
    elif run.execute([name]).failed:
        raise Failure
    waiting.keep_replaced(before, branch.world, passed=run.passed)
