"""A data file whose bytes have changed."""

import pyarrow as pa
import pytest

from branchflow_jupyter import RunFailed


@pytest.mark.parametrize("spoilt", [slice(4, 204), slice(-4, None)])
def test_a_step_that_cannot_decode_its_input_does_not_blame_its_sql(project, home, spoilt):
    main = project.create_dataflow("shop").main
    main.import_frame("numbers", pa.table({"id": range(5000)}))
    main.transform("copied", "from numbers")
    (path,) = home.glob("warehouse/**/*.parquet")
    content = bytearray(path.read_bytes())
    content[spoilt] = b"\xff" * len(content[spoilt])
    path.write_bytes(content)

    with pytest.raises(RunFailed, match=r"(?s)A file cannot be decoded.*branchflow verify"):
        main.run()
