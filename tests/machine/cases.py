"""The notable things that a successful operation did, so that a test can tell that they happen."""


def cases_of(operation, before, after):
    verb, address, arguments, options = operation
    was = before.branches[address]
    yield from (f"{verb} with {option}" for option, value in options.items() if value)
    if verb == "import_file":
        name, append, file = arguments
        yield f"import {'on a branch' if was.production else 'in production' if was.deployed else 'in a draft'}"
        if not file or (name in was.own and was.own[name].batch_of(file)):
            yield f"import {'an old' if file else 'an empty'} file to {'append' if append else 'replace'}"
    yield from after.cases
    yield from _keyed(verb, before, after)
    yield from _corrections(verb, address, before, after)
    if after.conflicts:
        yield f"{verb} with a conflict on {address.split('/')[1]}"
    for address in before.branches.keys() & after.branches.keys() if verb in ("run", "merge") else ():
        old, new = before.branches[address], after.branches[address]
        for name, table in new.own.items():
            held, code = old.own.get(name), name in new.definitions and new.definitions[name].code
            if held and code and table is not held:
                if old.waits_for(name):
                    yield f"{'append' if table.parts else 'pass on'} a batch that waited"
                if table.parts != held.parts:
                    where = "from the library" if "." in code.input else "in production"
                    yield f"append {'on a branch' if new.production else where}"
                if table.columns != held.columns:
                    yield "change columns"
                if table.fetched and held.fetched:
                    yield f"fetch {'the same' if table.batch == held.batch else 'a new'} batch"
            elif held and not code and table.parts != held.parts:
                yield "rows arrive in an append source"


def _corrections(verb, address, before, after):
    for other in before.branches.keys() & after.branches.keys():
        old, new = before.branches[other], after.branches[other]
        where = "on a branch" if new.production else "in production" if new.deployed else "in a draft"
        for name in after.pinned.keys() & new.definitions.keys():
            if old.definitions[name].called != new.definitions[name].called:
                yield f"{verb} renames {where}"
            if name in new.own and old.own.get(name, new.own[name]).rebuilds != new.own[name].rebuilds:
                yield f"{verb} rebuilds {where}"
            if other == address and old.awaited(name) is None and new.awaited(name) is not None:
                yield f"{verb} leaves a rebuild to the next run"
            if verb == "merge" and other == address and old.is_behind(name):
                yield "merge a branch that lacks a rebuild"


def _keyed(verb, before, after):
    for address in before.branches.keys() & after.branches.keys():
        old, new = before.branches[address], after.branches[address]
        for name, table in new.own.items():
            held, definition = old.own.get(name), new.definitions.get(name)
            if table is held or not (definition and definition.keyed):
                continue
            mode = "history" if definition.mode.history else "upsert"
            yield f"{verb} changes a keyed dataset"
            if held and verb in ("import_file", "run", "merge") and table.parts[len(held.parts) :]:
                effects = list(_effects(definition.mode, held, table))
                yield from (f"{mode} {effect}" for effect in effects)
                if "replaces a row" in effects:
                    yield f"{mode} in a {'step' if definition.code else 'source'}"
                    yield f"{mode} {'on a branch' if new.production else 'on main'}"
                if definition.code and "." in definition.code.input:
                    yield "a keyed step takes from the library"
                if old.waits_for(name):
                    yield "a keyed step takes a batch that waited"


def _effects(mode, held, table):
    was, now = ({row.k: row for row in each.rows if row.valid_to is None} for each in (held, table))
    if table.rows == held.rows:
        yield "takes a batch that changes nothing"
    if any(was[k] != now[k] for k in was.keys() & now.keys()):
        yield "replaces a row"
    if was.keys() - now.keys():
        yield "closes a missing key" if mode.close_missing and not mode.deleted_when else "deletes a key"
    if mode.latest_by and set(table.marks) - set(held.marks):
        yield "remembers a time"
    if any(row.valid_to and row.k in was for row in table.parts[-1].rows):
        yield "places a late row"
