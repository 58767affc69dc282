import pytest

from branchflow_jupyter import Invalid


def test_a_cluster_from_adding_to_removing(notebook, project, shop):
    notebook("%dataflow use shop")
    notebook(
        "%cluster add big --spark local[2] --memory 2g --conf spark.a=-Dx=y --conf spark.my.token=hunter2"
    )
    notebook("%cluster use big")

    listing = notebook.text("%cluster")
    assert "Spark at local[2], 2GB of memory, spark.a=-Dx=y, spark.my.token=(hidden)" in listing
    assert [line.split()[0] for line in listing.splitlines() if "uses it" in line] == ["big"]

    notebook("%cluster edit big --no-memory --no-conf spark.a spark.my.token")
    assert (shop.main.cluster().memory, shop.main.cluster().conf) == (None, {})
    with pytest.raises(Invalid, match="KEY=VALUE"):
        notebook("%cluster edit big --conf spark.a")

    notebook("%cluster use embedded")
    notebook("%cluster remove big")
    assert [cluster.name for cluster in project.clusters()] == ["embedded"]
