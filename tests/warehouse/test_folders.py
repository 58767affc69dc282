from pathlib import Path

from branchflow_jupyter.warehouse.folders import Folder


def test_parts_are_found_and_compared_by_relative_path(tmp_path):
    warehouse = Folder(tmp_path)
    whole, other = (warehouse.new_data_file("flow/set") for _ in range(2))
    first, second = (whole.replace(".parquet", f"-{n}.parquet") for n in (1, 2))
    for relative, text in ((first, "same"), (second, "same"), (other, "else")):
        Path(warehouse.path(relative)).write_text(text)

    assert sorted(warehouse.parts_beside(whole)) == [first, second]
    assert [warehouse.same_bytes(first, each) for each in (second, other, whole)] == [True, False, False]
    assert not warehouse.same_bytes(whole, whole)
