"""The operations that change a branch's definitions. Each gets the branch, and the world as it was before."""

import contextlib
from dataclasses import replace

from . import definitions as rules
from . import waiting
from .branches import Branch, Version
from .data import arrived
from .definitions import Definition, downstream, feeds, input_of, way_to
from .lines import kept_by_an_update, less, undone_to
from .outcomes import Failure, Refusal, refuse_if, skip_if
from .running import Run


def choice_of(address):
    """How a branch resolves every conflict. A resolution outlives a failed approval, so it never wavers."""
    return "theirs" if address.endswith("/yielding") else "mine"


def transform(branch, before, name, mode, code):
    known = branch.definitions.get(name, Definition(mode))
    skip_if(known.code == code)
    refuse_if(branch.deployed, "production is not edited")
    refuse_if(known.source, "a source has the name")
    branch.define(branch.definitions | {name: replace(known, code=code)})
    if (
        known.keyed
        and code.input
        and (feed := branch.definition_of(way_to(branch.definitions, name)[0])).keyed
    ):
        refuse_if(not feed.mode.can_feed(mode), "it would miss deletions or unchanged rows")


def partition(branch, before, name, column):
    skip_if(name not in branch.definitions or branch.definitions[name].partition_by == column)
    refuse_if(branch.deployed, "production is not edited")
    branch.define(branch.definitions | {name: replace(branch.definitions[name], partition_by=column)})
    branch.world.has_partitions = True


def delete(branch, before, name):
    """A step, a source or an orphan."""
    definitions = branch.definitions
    skip_if(name not in definitions)
    known, in_production = definitions[name], branch.production and name in branch.production.definitions
    refuse_if(len(downstream(definitions, [name])) > 1, "it is read")
    refuse_if(branch.deployed and not known.orphan, "production is not edited")
    refuse_if(known.orphan and in_production, "a merge deletes no rows")
    skip_if(branch.deployed and f"shop.{name}" in branch.world.library and branch.world.has_readers)
    rest = {other: each for other, each in definitions.items() if other != name}
    branch.define(rest | {name: replace(known, code=None)} if known.code and in_production else rest)


def restore_version(branch, before, back):
    line = branch.version.line()
    skip_if(back >= len(line) - 1)
    refuse_if(branch.deployed, "production is not edited")
    branch.define(_with_rebuilds_undone(branch.definitions, line[back].definitions), restoring=True)


def _with_rebuilds_undone(now, earlier):
    """`earlier`, to take the place of `now`. A line of rebuilds only grows."""
    return earlier | {
        name: replace(earlier[name], rebuilds=undone_to(each.rebuilds, earlier[name].rebuilds))
        for name, each in now.items()
        if each.rebuilds and name in earlier
    }


def create_branch(main, before, name):
    address = main.address.replace("/main", f"/{name}")
    skip_if(main.production or address in main.world.branches)
    refuse_if(not main.deployed, "a draft has no branches")
    main.world.branches[address] = Branch(main.world, address, main.version, dict(main.globals), main)


def delete_branch(branch, before):
    skip_if(not branch.production)
    del branch.world.branches[branch.address]


def with_orphans(definitions, earlier):
    return {name: replace(each, code=None, source=False) for name, each in earlier.items()} | definitions


def base_of(branch):
    """Work of the branch that was reverted is left out, so that its next merge brings it again."""
    base = branch.version.base_with(branch.production.version).definitions
    undone = (each for each in reversed(branch.landed) if each in branch.undone)
    for landing in filter(branch.production.is_reverted, undone):
        without = with_orphans(landing.parent.definitions, landing.definitions)
        base, unclear = rules.merge(landing.definitions, without, base, "mine")
        earlier = landing.merged.base_with(landing.parent).definitions
        base = {name: each for name, each in base.items() if name not in unclear}
        base |= {name: earlier[name] for name in unclear & earlier.keys()}
        for name in base.keys() & without.keys() & landing.definitions.keys():
            brought = set(landing.definitions[name].rebuilds) - set(without[name].rebuilds)
            base[name] = replace(base[name], rebuilds=less(base[name].rebuilds, brought))
    branch.world.check_pins(branch, base)
    return base


def merged_with_production(branch):
    branch.world.check_pins(branch, branch.definitions)
    return rules.merge(
        base_of(branch), branch.definitions, branch.production.definitions, choice_of(branch.address)
    )


def update(branch, before):
    skip_if(not branch.production)
    merged, branch.world.conflicts = merged_with_production(branch)
    if branch.production.version not in branch.version.ancestors():
        for name in merged.keys() & branch.definitions.keys() & branch.production.definitions.keys():
            sides = (branch.definitions, branch.production.definitions, merged)
            merged[name] = replace(
                merged[name], rebuilds=kept_by_an_update(*(x[name].rebuilds for x in sides))
            )
        branch.define(merged, merged=branch.production.version)
        branch.undone = frozenset()
    branch.globals = dict(branch.production.globals)


def merge(branch, before, delete_branch=False):
    skip_if(not branch.production or branch.version in branch.production.version.ancestors())
    main, old = branch.production, branch.production.definitions
    merged, branch.world.conflicts = merged_with_production(branch)
    new = with_orphans(merged, old)
    skip_if(new == old and not branch.world.conflicts)
    _check_nothing_is_lost(new, branch.definitions, old)
    arriving = {name for name, each in new.items() if each != old.get(name) and _arrives(branch, name, each)}
    refuse_if(arriving - branch.own.keys(), "a new source has no rows")
    refuse_if(_strands_a_batch(main, new, arriving), "a batch waits")
    main.define(new, merged=branch.version)
    for name in arriving:
        main.own[name] = arrived(main.own.get(name), branch.own[name], new[name])
    edited = {name for name, each in new.items() if each.code and each.code != old.get(name, each).code}
    edited |= {name for name in new.keys() - old.keys() if new[name].code}
    edited |= {name for name, feed in feeds(new).items() if feeds(old).get(name) != feed}
    rebuilt = {name for name in new.keys() & old.keys() if new[name].rebuilds != old[name].rebuilds}
    affected = downstream(new, edited | arriving | rebuilt)
    run = Run(main, forced={name for name in edited if new[name].append}, affected=affected)
    if run.execute(affected | {name for name in new if _is_rechecked(new[name], old.get(name))}).failed:
        raise Failure
    waiting.keep_replaced(before, main.world, passed=run.passed)
    main.merges += (main.version,)
    branch.landed, branch.undone = (*branch.landed, main.version), frozenset()
    if delete_branch:
        del main.world.branches[branch.address]


def _is_rechecked(new, old):
    """An approval also brings up to date a dataset whose partitions change, or a keyed one whose settings do."""
    if old and replace(new.bare, code=None) == replace(old.bare, code=None):
        return False
    return new.keyed or new.partition_by != (old and old.partition_by)


def _check_nothing_is_lost(merged, *sides):
    for name in merged:
        if (read := input_of(merged, name)) in merged and merged[read].orphan:
            on_purpose = any(input_of(side, name) == read and side[read].orphan for side in sides)
            refuse_if(not on_purpose, "one side reads what the other deleted")


def _strands_a_batch(main, merged, arriving):
    """Whether rows arrive ahead of a batch that waits, or its way into another dataflow is cut."""
    for branch, step in waiting.readers(main.world):
        for (at, taker, feed), untaken in waiting.untaken_by(branch, step):
            cut = at is not branch and not (input_of(merged, taker) and way_to(merged, taker)[0] == feed)
            if at is main and untaken and (feed in arriving or cut):
                return True
    return False


def _arrives(branch, name, definition):
    """Whether it is a source that production lacks. An orphan can become its old source again as it is."""
    theirs, rows = branch.production.definitions.get(name), branch.production.own.get(name)
    if not definition.source or not theirs or theirs.first_file != definition.first_file:
        return definition.source
    return not theirs.source and (name in branch.own or bool(rows and rows.recipe))


def revert(main, before, back):
    skip_if(back >= len(main.merges))
    undone = main.merges[-1 - back]
    main.merges = tuple(each for each in main.merges if each is not undone)
    address = main.address.replace("/main", "/revert")
    earlier = _with_rebuilds_undone(undone.definitions, undone.parent.definitions)
    branch = Branch(main.world, address, Version(earlier, undone), main.globals, main)
    if not merged_with_production(branch)[1]:
        with contextlib.suppress(Refusal):
            update(branch, before)
    merge(branch, before)
    main.reverts[undone] = main.version
    for other in main.world.branches.values():
        other.undone |= {undone}.intersection(other.landed)
