"""Saves a project whose source had the same rows twice. `0001-twice.zip` was made as `make_batches` says."""

from ...support import batch, take
from .make_batches import save


def fill(project):
    main = (shop := project.create_dataflow("shop")).main
    main.import_frame("daily", batch(1))
    main.transform("clean", "from daily")
    main.transform("log", "from clean", mode="append")
    shop.deploy(reference_all=True)
    (archive := project.create_dataflow("archive")).main.transform("log", "from shop.clean", mode="append")
    archive.deploy()
    take(main, "daily", 3, 1, 2)
    archive.main.run()


if __name__ == "__main__":
    save(fill, "twice")
