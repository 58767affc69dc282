"""The operations that change a branch's rows. Each gets the branch, and the world as it was before."""

from dataclasses import replace

from . import waiting
from .definitions import Definition, downstream, feeds
from .keyed import own_columns, taking
from .outcomes import Failure, Refusal, refuse_if, skip_if
from .running import Run
from .tables import Part, Table, columns_of_file, rows_of_file


def import_file(branch, before, name, mode, file, again=False, overwrite=False):
    known = branch.definitions.get(name)
    refuse_if(known and known.code, "a transformation has the name")
    if is_new := not (known and known.source):
        refuse_if(branch.deployed, "production is not edited")
        refuse_if(not known and branch.production and name in branch.production.definitions, "update first")
        by = known and known.partition_by
        branch.define(
            branch.definitions | {name: Definition(mode, source=True, first_file=file, partition_by=by)}
        )
    branch.check_writable(name)
    read = branch.read(name)
    base = (branch.own.get(name) if mode else read) or Table()
    # That makes no version, so a restore would find a table that the model does not know by it.
    skip_if(base.was_reset and not mode and not rows_of_file(file))
    seen = base.batch_of(file)
    revives = is_new and name not in branch.own
    if again or revives or not (seen if mode else base.data == ("file", file)):
        rows = rows_of_file(file)
        batch = (object() if again else seen or ("file", file)) if rows else None
        if mode:
            part = Part((batch,), rows, None if seen else file)
            try:
                table = taking(base, mode, part, columns_of_file(file)) if rows else base
            except Failure:
                raise Refusal("a key repeats") from None
            table = replace(table, was_reset=False)
        else:
            table = Table(rows, data=("file", file), batch=batch, files=(*base.files, (file, batch)))
            table = table if rows else replace(table, files=base.files)
            table = replace(table, filled=frozenset(columns_of_file(file)))
        columns = {*columns_of_file(file), *own_columns(mode), *(read.columns if read else ())}
        table = replace(table, rebuilds=branch.definitions[name].rebuilds)
        branch.own[name] = table.showing(columns, branch.schema(name))
    # The rows that a step left under the name are no batch of the source that takes it.
    left = before.branches[branch.address].own.get(name)
    drops = overwrite or (is_new and left and left.recipe)
    waiting.keep_replaced(before, branch.world, dropping=(branch.address, name) if drops else None)


def arrived(base, table, definition):
    """What a source's rows from a merged branch leave in production. They land as imports would."""
    # The model knows the file of a replace source's rows only until a rebuild has changed them.
    skip_if(table.batch and not (isinstance(table.data, tuple) and table.data[0] == "file"))
    if not base:
        files = [(table.data[1], table.batch)] if table.batch else []
        return replace(table, files=tuple(files)).showing(table.schema)
    if definition.append:
        lacking = [
            part
            for part in table.parts
            if not any(map(base.holds, part.batches))
            and not (part.batches == (("file", part.file),) and base.batch_of(part.file))
        ]
        landed = replace(base.plus(lacking), recipe=None)
        if definition.keyed and lacking:
            refuse_if(
                base.parts and base.parts[-1] not in table.parts, "each has batches that the other lacks"
            )
            landed = table
    elif table.batch:
        file = table.data[1]
        batch = (table.batch == ("file", file) and base.batch_of(file)) or table.batch
        landed = replace(table, batch=batch, files=(*base.files, (file, batch)))
    else:
        landed = replace(table, files=base.files)
    return landed.showing(base.schema | table.schema)


def run(branch, before, *targets, all=False, force=False):
    definitions = branch.definitions
    refuse_if(force and not (targets or all), "nothing is named")
    named = set(definitions) if all else set()
    for target in targets:
        name = target.removesuffix("+")
        refuse_if(name not in definitions or (name == target and not definitions[name].code), "no such step")
        named |= {name} if name == target else downstream(definitions, [name])
    done = Run(branch, forced=named if force else set(), named=named).execute(
        named if targets else definitions
    )
    if len(done.stuck) == 1 and done.failed <= downstream(definitions, done.stuck):
        branch.world.stuck = branch.address, *next(iter(done.stuck.values()))
    if done.failed and branch.deployed:
        raise Failure
    waiting.keep_replaced(before, branch.world, passed=done.passed)
    return "failed" if done.failed else None


def drop_batch(branch, before):
    """The one on which the last run failed."""
    skip_if(not before.stuck or before.stuck[0] != branch.address)
    for name, kept in branch.waiting.items():
        branch.waiting[name] = tuple((feed, t) for feed, t in kept if (feed, t.batch) != before.stuck[1:])


def deploy(branch, before):
    refuse_if(branch.deployed or branch.production, "it is in production already")
    if Run(branch).execute(branch.definitions).failed:
        raise Failure
    waiting.keep_replaced(before, branch.world)
    branch.deployed = True
    branch.own = {name: table for name, table in branch.own.items() if name in branch.definitions}
    for name, table in branch.own.items():
        filled = {
            column for column in table.retired for row in table.rows if getattr(row, column) is not None
        }
        branch.own[name] = replace(table, retired=frozenset(filled) | (table.retired & table.filled))
    branch.world.library |= {f"{branch.address.partition('/')[0]}.{name}" for name in branch.definitions}


def set_variable(branch, before, name, value):
    (branch.locals if branch.production else branch.globals)[name] = value


def _changed(branch, before, name, **options):
    waiting.keep_replaced(before, branch.world, dropping=(branch.address, name), **options)
    waiting.release(branch, name)


def reset(branch, before, name):
    refuse_if(name not in branch.definitions or branch.deployed, "production is never reset")
    branch.check_writable(name)
    if schema := branch.schema(name):
        held = branch.read(name) or Table(columns=schema)
        empty = Table(
            was_reset=True, emptied_of=held.batch or held.emptied_of, files=held.files, fetched=held.fetched
        )
        empty = replace(empty, rebuilds=branch.definitions[name].rebuilds)
        branch.own[name] = empty.showing(held.columns, schema)
        _changed(branch, before, name)


def clone(branch, before, name):
    refuse_if(name not in branch.definitions or not branch.production, "only a branch has copies")
    refuse_if(branch.is_behind(name), "production has rebuilt it since")
    table = branch.production.own.get(name)
    refuse_if(not (table and branch.definitions[name].can_have(table)), "production has none")
    branch.own[name] = table
    branch.take_productions_place(name)
    _changed(branch, before, name)


def discard(branch, before, name):
    refuse_if(name not in branch.definitions or not branch.production, "only a branch has copies")
    had_a_copy = branch.own.pop(name, None)
    if (feed := feeds(branch.definitions).get(name)) and feed not in branch.own:
        branch.waiting.pop(name, None)
    for step, its_feed in feeds(branch.definitions).items():
        if had_a_copy and its_feed == name:
            branch.waiting.pop(step, None)
    _changed(branch, before, name)


def restore_dataset(branch, before, name, history, overwrite=False):
    """Restore the last table of `history`, which is newest first."""
    definition, held, old = branch.definitions[name], branch.read(name), history[-1]
    skip_if(not held)
    branch.check_writable(name)
    refuse_if(old.rebuilds != held.rebuilds, "that version is from before a rebuild")
    refuse_if(not (definition.source or definition.append), "its rows follow from its code")
    refuse_if(old.recipe and not definition.append, "a step wrote that version")
    # A column that went and came back is a new one, unless another branch held it meanwhile.
    skip_if(any((old.schema & held.schema) - table.schema for table in history))
    later = {table.batch for table in history[:-1]} - {old.batch, old.emptied_of}
    dropped = later & waiting.untaken_in(branch, name)
    refuse_if(dropped and branch.deployed and not overwrite, "it would drop a batch")
    old = old if old.schema <= held.schema else old.without(old.schema - held.schema)
    table = replace(old, retired=frozenset(), files=held.files, shape=held.shape)
    if definition.source or old.imported:
        table = replace(table, recipe=None if definition.source else held.recipe)
    table = replace(table, columns=held.columns if definition.append else held.schema)
    branch.own[name] = table.showing(table.columns, held.schema)
    _changed(branch, before, name, drops=later.__contains__)
