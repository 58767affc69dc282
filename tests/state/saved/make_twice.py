"""Saves a project whose sources had rows twice, or lost them. `0001-twice.zip` was made as `make_batches` says."""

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

    for name, last in (("lost", 2), ("back", 1)):
        main = (flow := project.create_dataflow(name)).main
        main.import_frame("daily", batch(1))
        main.transform("clean", "from daily")
        main.transform("log", "from clean", mode="append")
        flow.deploy(reference_all=True)
        (reader := project.create_dataflow(f"of_{name}")).main.transform(
            "log", f"from {name}.clean", mode="append"
        )
        reader.deploy()
        main.import_frame("daily", batch(3))
        main.import_frame("daily", batch(last), overwrite=True)
        if name == "lost":
            main.run()
            reader.main.run()

    main = (flow := project.create_dataflow("joined")).main
    main.import_frame("daily", batch(1))
    main.import_frame("names", batch(0))
    main.transform("pair", "select daily.id from daily, names")
    flow.deploy(reference_all=True)
    for name, feed in (("near", "joined.pair"), ("behind", "near.log")):
        project.create_dataflow(name).main.transform("log", f"from {feed}", mode="append")
        project.dataflow(name).deploy(reference_all=True)
    for number in (3, 1):
        take(main, "daily", number)
        project.dataflow("near").main.run()


if __name__ == "__main__":
    save(fill, "twice")
