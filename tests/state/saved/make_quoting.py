"""Saves a project whose errors quote rows. `0001-quoting.zip` was made as `make_batches` says."""

from contextlib import suppress

import pyarrow as pa

from branchflow_jupyter import RunFailed

from .make_batches import save

FAILING = "select ('secret ' || id)::bigint as id from {}"


def fill(project):
    """In each dataflow, `x` has open rows and then fails."""
    for number, name in enumerate(("edited", "checked", "marked", "open"), 1):
        main = project.create_dataflow(name).main
        level = {"sensitivity": "confidential"} if name == "edited" else {}
        main.import_frame("people", pa.table({"id": [number]}), **level)
        main.import_frame("other", pa.table({"id": [0]}))
        main.transform("copy", "from people")
        main.transform("x", "from other")
        main.run()
        if name == "checked":
            main.check("c", FAILING.format("people"), on="x")
        else:
            main.transform("x", FAILING.format("copy"))
        with suppress(RunFailed):
            main.run("x", force=True)
        if name == "checked":
            main.delete_check("c")
        for step in ("x", "copy"):
            main.transform(step, "from other")
        main.run()
        if name in ("checked", "marked"):
            main.set_metadata("people", sensitivity="confidential")
            main.delete_dataset("people")


if __name__ == "__main__":
    save(fill, "quoting")
