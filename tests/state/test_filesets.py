"""A set of files can add to another and leave out any of its files, and neither ever changes."""

import itertools
from itertools import islice

from hypothesis import given
from hypothesis import strategies as st

from branchflow_jupyter.model.filesets import DataFile, FileChange
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.state import dataflows, datasets, filesets
from branchflow_jupyter.state.database import Caches


def test_any_tree_of_sets_reads_back_as_plain_lists_do(home, draft):
    db, numbers = Project(home).db, itertools.count()

    @given(st.data())
    def check(data):
        with db.write(durable=False) as tx:
            dataset = datasets.with_ids(tx, dataflows.get(tx, "shop"), ["orders"])["orders"]
            expected, names = {None: []}, (f"set {number}" for number in numbers)
            for name in islice(names, data.draw(st.integers(1, 8))):
                base = data.draw(st.sampled_from(list(expected)))
                kept = [file for file in expected[base] if data.draw(st.integers(0, 3))]
                removed = tuple(file for file in expected[base] if file not in kept)
                count = data.draw(st.integers(0, 2))
                added = tuple(
                    DataFile(f"{name}-{n}", 1, 1, partition=(str(n), n, None)) for n in range(count)
                )
                filesets.store(tx, dataset.id, FileChange(added, removed).over(base, name))
                expected[name] = [*kept, *added]
                assert filesets.change_between(tx, base, name) == FileChange(added, removed)

            assert {each: filesets.files_of(tx, each) for each in expected} == expected
            tx.caches = Caches()
            assert {each: filesets.files_of(tx, each) for each in expected} == expected
            used = data.draw(st.sets(st.sampled_from(list(expected)[1:])))
            in_any = set(filesets.files_in_any(filesets.every(tx), used))
            assert in_any == {file for each in used for file in expected[each]}
            tx.connection.exec_driver_sql("delete from file_sets where id like 'set %'")

    check()
