"""Saves a project with imports of many rows. `0001-many.zip` was made as `make_batches` says, and never changes."""

from ...support import batch, python
from .make_batches import save

MANY = 10_001


def many(value):
    return batch(*[value] * MANY)


def fill(project):
    main = (shop := project.create_dataflow("shop")).main
    main.import_frame("events", many(1), mode="append")
    main.import_frame("daily", many(1))
    main.transform("log", "from daily", mode="append")
    python(main, "fetched", f"return pa.table({{'id': [7] * {MANY}}})")
    main.transform("all_fetched", "from fetched", mode="append")
    shop.deploy()
    main.import_frame("daily", many(2))


if __name__ == "__main__":
    save(fill, "many")
