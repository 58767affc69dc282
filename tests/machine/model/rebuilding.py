"""What a rebuild needs, and what it makes of a dataset's rows."""

from dataclasses import replace

from .definitions import input_of, way_to
from .keyed import VALIDITY, taking
from .lines import is_from_inputs, is_query, since, up_to
from .outcomes import Failure, refuse_if, skip_if
from .tables import Table

BLANK = Table(was_reset=True, data=None)


def batches_of(table):
    return {batch for part in table.parts for batch in part.batches}


def at_hand(branch, name):
    """The batches that a step would get if it started from nothing."""
    if not input_of(branch.definitions, name):
        return set()
    feed = way_to(branch.definitions, name)[0]
    found = {table.batch for _, table in branch.waiting.get(name, ())}
    rows, is_due = branch.last_rows(feed), input_of(branch.definitions, feed) and branch.is_stale(feed)
    if branch.is_append(feed):
        return found | batches_of(rows or Table()) | (at_hand(branch, feed) if is_due else set())
    if not rows or (feed in branch.definitions and branch.definitions[feed].code and branch.is_stale(feed)):
        return found
    return found | {branch.batch_in(feed), rows.batch}


def check(branch, name):
    refuse_if(branch.is_behind(name), "production has rebuilt it since")
    definition, held = branch.definitions[name], branch.last_rows(name)
    for each in branch.awaited(name):
        if is_from_inputs(each):
            lost = definition.append and batches_of(held) - at_hand(branch, name)
            # Production keeps what it replaces for a branch's copy, until a run finds that the copy has it already.
            skip_if(lost and branch.production and name in branch.own and _is_fed_by_production(branch, name))
            refuse_if(lost, "it would lose rows")
            skip_if(definition.append and name in branch.own and _may_be_kept_corrected(branch, name))
        elif not is_query(each):
            before = up_to(definition.rebuilds, each)[:-1]
            refuse_if(since(before) != since(up_to(before, each.last)), "it was rebuilt again since")
            refuse_if(not (definition.follows or _version_before(branch, name, each)), "it is no longer kept")


def _is_fed_by_production(branch, name):
    feed = way_to(branch.definitions, name)[0]
    return feed not in branch.own and not branch.is_append(feed)


def _may_be_kept_corrected(branch, name):
    """Whether its feed's batch came again after a query, which corrected what production kept of it."""
    if not (branch.production and input_of(branch.definitions, name)):
        return False
    rows = branch.own.get(feed := way_to(branch.definitions, name)[0])
    again = rows and rows.rebuilds and not branch.is_append(feed) and branch.own[name].holds(rows.batch)
    return again and isinstance(rows.data, tuple) and rows.data[0] == "file"


def _version_before(branch, name, undo):
    line = branch.definitions[name].rebuilds
    like = [line[:end] for end in range(len(line)) if since(line[:end]) == since(up_to(line, undo.to))]
    if branch.production and (branch.address, name) in branch.world.own_rebuilt:
        # Whether production's will do depends on whose rows that copy had.
        skip_if(not any(each.rebuilds in like for each in branch.world.history(branch.address, name)))
    homes = filter(None, (branch, branch.production))
    versions = (table for home in homes for table in branch.world.history(home.address, name))
    return next((table for table in versions if table.rebuilds in like), None)


def rebuild(branch, name):
    """Take a dataset through what it awaits. One that its step is to fill is left blank."""
    definition, table, awaited = branch.definitions[name], branch.last_rows(name), branch.awaited(name)
    if any("v" not in table.schema for each in awaited if is_query(each)):
        raise Failure
    for each in awaited:
        if is_query(each):
            _correct_what_waits(branch, name, table.rebuilds, each)
            table = corrected(table, each, definition)
            branch.world.cases |= {f"a query rebuilds {_kind(definition)}"}
        elif is_from_inputs(each):
            table = BLANK
            branch.world.cases |= {f"the inputs rebuild {_kind(definition)}"}
        else:
            table = _gone_back(branch, name, table, _version_before(branch, name, each))
            branch.world.cases |= {f"a rebuild of {_kind(definition)} is undone"}
        table = replace(table, rebuilds=up_to(definition.rebuilds, each))
    if name not in branch.own:
        branch.take_productions_place(name)
        # What waited in production is the copy's only once it is published, so it stays stale for one more run.
        skip_if(branch.waiting.get(name) and any(map(is_from_inputs, awaited)))
    else:
        branch.world.own_rebuilt |= {(branch.address, name)}
    branch.own[name] = replace(table, rebuilds=definition.rebuilds)


def _kind(definition):
    mode = "a keyed" if definition.keyed else "an append" if definition.append else "a replace"
    return f"{mode} {'step' if definition.code else 'source'}"


def corrected(table, query, definition):
    remembers = definition.keyed and definition.mode.latest_by
    # A deletion outlasts its key's rows, unless it was only the end of a version. The model does not tell which.
    deleted = [each for each in table.marks if remembers and not (each.row or query.spares(each.k))]
    skip_if(deleted and definition.mode.history)
    marks = [
        each._replace(row=each.row and query.corrected([each.row])[0])
        for each in table.marks
        if query.spares(each.k) or each in deleted
    ]
    rows = query.corrected(table.rows)
    table = replace(
        table,
        rows=rows,
        parts=tuple(
            replace(part, rows=query.corrected(part.rows), changed_by=(*part.changed_by, query))
            for part in table.parts
        ),
        marks=tuple(marks),
        as_rebuilt=True,
        filled=table.filled if definition.append else table.schema,
        batch=table.batch if rows else None,
        emptied_of=table.emptied_of if rows else table.batch or table.emptied_of,
        data=(up_to(definition.rebuilds, query), definition.partition_by, table.identity),
    )
    return _renumbered(table) if definition.keyed and not definition.mode.latest_by else table


def _renumbered(table):
    """Without `--latest-by`, a history's times count the batches that show in its rows."""
    times = {getattr(row, each) for row in table.rows for each in VALIDITY} - {None}

    def number(time):
        return time and sum(each <= time for each in times)

    rows = (row._replace(**{each: number(getattr(row, each)) for each in VALIDITY}) for row in table.rows)
    marks = (each._replace(time=number(each.time)) for each in table.marks)
    return replace(table, rows=tuple(rows), marks=tuple(marks))


def _correct_what_waits(home, name, done, query):
    """For the steps of its branch and, in production, of other dataflows."""
    dataflow = home.address.partition("/")[0]
    for branch in home.world.branches.values():
        elsewhere = home.deployed and not branch.address.startswith(dataflow)
        address = name if branch is home else elsewhere and f"{dataflow}.{name}"
        for step, kept in branch.waiting.items():
            due = [table for feed, table in kept if feed == address and table.rebuilds == done]
            line = up_to(home.definitions[name].rebuilds, query)
            made = {
                id(t): replace(t, rows=query.corrected(t.rows), data=object(), rebuilds=line) for t in due
            }
            branch.waiting[step] = tuple((feed, made.get(id(table), table)) for feed, table in kept)
            home.world.cases |= {"a query corrects a batch that waits" for _ in due}


def _gone_back(branch, name, held, old):
    """The rows from before, and the batches that came since, but for those that its step can take again."""
    definition = branch.definitions[name]
    if definition.follows:
        return replace(BLANK, columns=old.columns, retired=old.retired) if old else BLANK
    if not definition.append:
        had_another = held.emptied_of != (old.batch or old.emptied_of)
        if held.was_reset and (held.as_rebuilt or had_another) and name in branch.own:
            return replace(held, columns=old.columns, retired=old.retired)
        if not held.batch or held.as_rebuilt or held.batch == (old.batch or old.emptied_of):
            return replace(old, files=held.files)
        branch.world.cases |= {"a batch outlasts an undone rebuild"}
        return replace(
            held,
            data=object(),
            as_rebuilt=False,
            columns=old.columns | held.filled,
            retired=old.retired - held.filled,
        )
    table, again = old, at_hand(branch, name)
    for part in held.parts:
        if (new := set(part.batches) - batches_of(old)) <= again:
            continue
        merged = branch.production and branch.production.definitions.get(name)
        if merged and any(each not in merged.rebuilds for each in part.changed_by):
            # Production has lost it since, unless it is the branch's own.
            skip_if(
                (branch.address, name) in branch.world.own_rebuilt
                and len(held.rebuilds) > len(old.rebuilds) + 1
            )
            continue
        if part.rows and len(new) < len(part.batches):
            raise Failure
        rows, columns = part.given or (part.rows, held.schema if part.rows else ())
        # A step's batch that comes back with another column does not retire it, as its next write would in the model.
        skip_if(definition.code and set(columns) - table.columns)
        table = taking(table, definition.mode, replace(part, rows=rows), columns)
        table = table.showing(table.columns | set(columns))
        branch.world.cases |= {"a batch outlasts an undone rebuild"}
    return replace(table, was_reset=old.was_reset) if held.recipe else table
