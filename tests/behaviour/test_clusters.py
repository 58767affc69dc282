import shutil
import sysconfig
import venv
from pathlib import Path

import pytest

from branchflow_jupyter import Invalid, NotFound, Refused, RunFailed

from ..support import as_user, column, merge, python, read, states


def names(project):
    return [cluster.name for cluster in project.clusters()]


def test_a_choice_is_copied_to_new_branches_and_never_merges(project, shop, branch):
    project.add_cluster("small", threads=1)
    branch.use_cluster("SMALL")
    child = shop.create_branch("child", parent="fix")
    branch.transform("large", "from orders")

    merge(branch)
    child.update()

    assert [each.cluster().name for each in (shop.main, branch, child)] == ["embedded", "small", "small"]


def test_only_a_branchs_owner_chooses_its_cluster(project, shop, branch):
    project.add_cluster("small", threads=1)

    for place in (shop.main, branch):
        with pytest.raises(Refused, match="Only ann"):
            as_user(place, "bob").use_cluster("small")
        assert place.cluster().name == "embedded"


def test_a_cluster_in_use_cannot_be_removed(project, branch):
    project.add_cluster("small", threads=1)
    branch.use_cluster("small")

    with pytest.raises(Refused, match="in use by 'shop@fix'"):
        project.remove_cluster("small")
    with pytest.raises(Refused, match="built in"):
        project.remove_cluster("embedded")
    branch.delete()
    project.remove_cluster("small")

    assert names(project) == ["embedded"]


def test_adding_again_does_no_harm(project):
    first = project.add_cluster("small", memory="1.5GB")

    assert project.add_cluster("small", memory="1536m") == first
    with pytest.raises(Refused, match="%cluster edit small"):
        project.add_cluster("Small", memory="2GB")
    with pytest.raises(NotFound, match="Did you mean 'small'"):
        project.edit_cluster("smal", threads=1)


def test_settings_that_cannot_work_are_refused(project):
    for settings, message in [
        ({"memory": "4"}, "not an amount of memory"),
        ({"memory": "1MB"}, "too little"),
        ({"threads": -1}, "threads"),
        ({"python": "/no/such/python"}, "not a program"),
        ({"spark": "yarn"}, "not the address"),
        ({"spark": "spark://host:99999"}, "not the address"),
        ({"conf": {"spark.a": "b"}}, "Python cluster"),
        ({"spark": "local", "threads": 2}, "Spark cluster"),
        ({"spark": "sc://host", "memory": "1GB"}, "its own memory"),
        ({"spark": "local", "conf": {"spark.sql.ansi.enabled": "false"}}, "cannot be changed"),
    ]:
        with pytest.raises(Invalid, match=message):
            project.add_cluster("bad", **settings)

    assert names(project) == ["embedded"]


def test_credentials_are_not_shown_and_survive_an_edit_of_what_was(project):
    conf = {
        "spark.hadoop.fs.s3a.secret.key": "hunter1",
        "spark.db": "jdbc:postgresql://ann:hunter2@db/shop",
        "spark.cores.max": "4",
    }
    shown = project.add_cluster("far", spark="sc://far/;use_ssl=true;token=hunter3", conf=conf)

    project.edit_cluster("far", spark=shown.spark, conf=shown.conf)

    assert "hunter" not in repr((project.clusters(), project.audit()))
    assert (shown.spark, shown.conf["spark.cores.max"]) == ("sc://far/;use_ssl=true;token=(hidden)", "4")
    assert project.add_cluster("far", spark="sc://far/;use_ssl=true;token=hunter3", conf=conf) == shown


def test_settings_make_nothing_stale_and_results_are_reused_only_under_the_same(project, shop, branch):
    project.add_cluster("small", threads=1)
    project.add_cluster("alike", threads=1)
    before = states(shop.main)
    shop.main.use_cluster("small")
    assert states(shop.main) == before

    outcomes = []
    for cluster in ("embedded", "small", "alike"):
        other = shop.create_branch(f"on-{cluster}")
        other.use_cluster(cluster)
        other.transform("large", "from orders")
        outcomes.append(other.run("large").outcomes["large"])

    assert outcomes == ["computed", "computed", "reused"]


def test_limits_reach_sql_and_python_and_approval_uses_the_targets(project, shop, branch):
    project.add_cluster("small", threads=1, memory="1GB")
    project.add_cluster("wide", threads=3)
    shop.main.use_cluster("small")
    branch.use_cluster("wide")
    branch.transform(
        "duck", "select current_setting('threads') as n, current_setting('memory_limit') as memory"
    )
    python(branch, "frames", "return pa.table({'n': [pl.thread_pool_size(), pa.cpu_count()]})")
    branch.run()

    merge(branch)

    assert (column(branch, "duck", "n"), column(branch, "frames", "n")) == ([3], [3, 3])
    assert read(shop.main, "duck").to_pylist() == [{"n": 1, "memory": "1.0 GiB"}]
    assert column(shop.main, "frames", "n") == [1, 1]


def test_a_python_step_that_outgrows_its_cluster_fails_alone(project, draft):
    draft.use_cluster(project.add_cluster("small", memory="400MB").name)
    python(draft, "greedy", "held = b'x' * 500_000_000\ntime.sleep(600)\nreturn held")

    with pytest.raises(RunFailed, match="more than its cluster's 400MB") as caught:
        draft.run()

    assert caught.value.run.outcomes == {"greedy": "failed", "large": "computed", "total": "computed"}


def test_another_interpreter_brings_its_own_libraries(project, shop, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    libraries = Path(sysconfig.get_path("purelib", "venv", {"base": tmp_path / "env"}))
    project.add_cluster("new", python=str(tmp_path / "env" / "bin" / "python"))

    def run_with(version, name):
        (libraries / "cronsim.py").write_text(f"VERSION = {version!r}")
        (libraries / "cronsim.dist-info").mkdir(exist_ok=True)
        (libraries / "cronsim.dist-info" / "METADATA").write_text(f"Name: cronsim\nVersion: {version}\n")
        branch = shop.create_branch(name)
        branch.use_cluster("new")
        python(
            branch, "tried", "import cronsim\nreturn orders.assign(v=cronsim.VERSION)", "orders", pure=True
        )
        return branch, branch.run().outcomes["tried"], column(branch, "tried", "v")[0]

    assert run_with("98", "a")[1:] == ("computed", "98")
    branch, *upgraded = run_with("99.1", "b")
    assert upgraded == ["computed", "99.1"]

    shutil.rmtree(tmp_path / "env")
    with pytest.raises(RunFailed, match=r"(?s)is missing.*%cluster edit"):
        branch.run("tried", force=True)
