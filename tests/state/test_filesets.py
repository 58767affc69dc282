"""A set of files can add to another and leave out any of its files, and neither ever changes."""

from hypothesis import given
from hypothesis import strategies as st

from branchflow_jupyter.model.filesets import DataFile, FileSet
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.state import dataflows, datasets, filesets


def test_any_tree_of_sets_reads_back_as_plain_lists_do(home, draft):
    db = Project(home).db

    @given(st.data())
    def check(data):
        with db.write(durable=False) as tx:
            dataset = datasets.ensure(tx, dataflows.get(tx, "shop"), ["orders"])["orders"]
            expected = {None: []}
            for number in range(data.draw(st.integers(1, 8))):
                base = data.draw(st.sampled_from(list(expected)))
                kept = [file for file in expected[base] if data.draw(st.integers(0, 3))]
                removed = tuple(file.path for file in expected[base] if file not in kept)
                count = data.draw(st.integers(0, 2))
                added = tuple(DataFile(f"{number}-{n}", 1, 1, partition=(str(n), None)) for n in range(count))
                filesets.store(tx, dataset.id, FileSet(f"set {number}", base, added, removed))
                expected[f"set {number}"] = [*kept, *added]
                assert filesets.added_since(tx, base, f"set {number}") == (None if removed else list(added))

            assert {each: filesets.files_of(tx, each) for each in expected} == expected
            used = data.draw(st.sets(st.sampled_from(list(expected)[1:])))
            in_any = set(filesets.files_in_any(filesets.every(tx), used))
            assert in_any == {file for each in used for file in expected[each]}
            tx.connection.exec_driver_sql("delete from file_sets where id like 'set %'")

    check()
