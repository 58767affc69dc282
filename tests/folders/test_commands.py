"""The `branchflow` commands of a CI job, and the magics."""

import io
import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from branchflow_jupyter import Refused, try_folder
from branchflow_jupyter.cli import main

from ..support import ORDERS, merge, total
from .support import LARGE, TOTAL

TEST = (
    "# ---\n# on: large\n# ---\ngiven: {orders: [{id: 1, amount: 5}, {id: 2, amount: 50}]}\nexpect: [{id: 2}]"
)


@pytest.fixture
def command(home, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("BRANCHFLOW_HOME", str(home))
    monkeypatch.setenv("BRANCHFLOW_USER", "ann")
    monkeypatch.chdir(tmp_path)

    def run(line, code=0):
        ended = main(shlex.split(line))
        printed = capsys.readouterr()
        assert ended == code, printed
        return json.loads(printed.out) if "--json" in line else printed.out + printed.err

    return run


def test_the_job_in_the_manual_opens_a_request(shop, folder, command):
    manual = (Path(__file__).parents[2] / "docs/git-and-ci.md").read_text(encoding="utf-8")
    jobs = yaml.safe_load(re.search(r"```yaml\n(name: .*?)```", manual, re.DOTALL)[1])["jobs"]
    scripts = "\n".join(step.get("run", "") for job in jobs.values() for step in job["steps"])
    lines = re.findall(r"^branchflow ([^>\n]*)", re.sub(r"\$[A-Z]+", "pr-7", scripts), re.MULTILINE)
    command("export shop pipeline")
    folder.update({"tests/keeps_large.yaml": TEST, "variables.yaml": "least: 30"})

    shown = dict(zip((line.split()[0] for line in lines), map(command, lines), strict=True))

    assert list(shown) == ["test", "apply", "run", "diff", "submit"]
    assert "1 passed" in shown["test"]
    assert "| `large` | 0 | 1 | 0 | 1 |  |\n" in shown["diff"]
    assert "- `least`: `20` → `30`" in shown["diff"]
    assert total(shop.main) == 50
    shop.branch("pr-7").request().approve()
    assert total(shop.main) == 30


def test_json_has_the_outcome_and_the_errors(shop, folder, command):
    assert command("export shop pipeline --json")["written"][0] == "sources/orders.yaml"
    folder[TOTAL] = "\nfrom nowhere"

    refused = command("apply shop pipeline --branch fix --create --json", 1)

    assert (refused["ok"], refused["error"]["kind"]) == (False, "Invalid")
    assert [(each["path"], each["line"]) for each in refused["faults"]] == [(TOTAL, 2)]
    folder[TOTAL] = "select 1::bigint as amount, $other as other"
    assert not command("apply shop pipeline --branch fix --create --dry-run --json")["done"]
    assert [each.name for each in shop.branches()] == ["main"]
    assert "only by an approved request" in command("apply shop pipeline", 1)
    assert command("apply shop pipeline --branch fix --create --json")["done"]
    assert command("apply fresh pipeline --create --json")["version"] == 1
    assert command("diff shop --branch fix --json")["not_run"] == ["total"]
    assert "+select 1::bigint" in command("diff shop --branch fix")
    assert "'other'" in command("submit shop --branch fix --title T --json", 1)["obstacle"]["message"]
    assert command("diff shpo --branch fix --json", 1)["error"]["hint"] == "Did you mean 'shop'?"


def test_a_summary_has_no_value_no_secret_and_no_markup_of_the_users(branch, command):
    branch.import_frame("people", ORDERS.append_column("name", [["Secretia"] * 3]))
    branch.set_secret("token", "s3cr3t")
    branch.import_frame("vips", ORDERS.append_column("name", [["Secretia"] * 3]), sensitivity="confidential")
    branch.transform("by_name", "pivot vips on name using sum(amount)")
    title = "` <b> @ann [x](y) #1 www.example.com :tada:"
    branch.transform("total", 'select 1 as "a|b" -- ```', title=title)
    branch.transform("long", f"select 1 as n -- {'x' * 70_000}")
    branch.run()

    text = command("diff shop --branch fix --markdown")

    assert not re.search("Secretia|s3cr3t|token", text + json.dumps(command("diff shop --branch fix --json")))
    assert f"- `title`: `` {title} ``\n" in text
    assert "added `a\\|b`" in text
    assert "| `by_name` | 3 | 0 | 0 | 0 | 2 not named" in text
    assert "\n````diff\n" in text
    assert text.endswith("want of room: 1 more.\n")


def test_a_summary_does_not_blame_a_branch_for_what_it_only_lacks(shop, branch, command, monkeypatch):
    branch.set_variable("most", 1)
    branch.transform("mine", "select '→' as n")
    (other := shop.create_branch("other")).transform("theirs", "select 1 as n")
    merge(other)
    shop.main.set_variable("least", 5)

    summary = command("diff shop --branch fix --json")
    monkeypatch.setattr("sys.stdout", windows := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    main(["diff", "shop", "--branch", "fix", "--markdown"])

    assert {each["name"] for each in summary["changes"]} == {"mine"}
    assert [each["field"] for each in summary["variables"]] == ["most"]
    assert "lacks production's changes to `theirs`, `$least`" in windows.buffer.getvalue().decode()


def test_a_pull_request_that_changes_nothing_need_not_fail(branch, command):
    assert "nothing to approve" in command("submit shop --branch fix --title T", 1)
    assert command("submit shop --branch fix --title T --if-changed --json")["status"] == "unchanged"


def test_promoting_all_leaves_productions_secrets(shop, branch, command):
    shop.main.set_secret("token", "s3cr3t")
    branch.set_variable("token", "for trying")
    branch.set_variable("least", 1)

    submitted = command("submit shop --branch fix --title T --promote-all --json")

    assert [each["field"] for each in submitted["promoted"]] == ["least"]


def test_a_folder_is_tested_with_no_project(folder, command, home):
    folder.update({"sources/orders.yaml": "", "variables.yaml": "least: 20", "tests/t.yaml": TEST})
    folder["transformations/large.py"] = (
        "# ---\n# pure: true\n# ---\ndef transform(orders, *, least):\n    return 1 / 0"
    )
    assert "transformations/large.py:5:\n    return 1 / 0" in command("test pipeline", 1)
    del folder["transformations/large.py"]
    folder[LARGE] = "from orders where amount < $least"
    assert command("test pipeline --json", 1)["tests"][0]["diff"]["missing"] == 1
    folder[LARGE] = "from orders\nwhere amount >="
    assert f"{LARGE}:2: " in command("test pipeline", 1)
    assert not home.exists()


def test_what_a_folder_reads_from_elsewhere_has_its_types_with_no_project(project, shop, branch, folder):
    shop.main.reference("large")
    mart = project.create_dataflow("mart").main
    mart.transform(
        "log", "select id, typeof(amount) as type from shop.large", mode="append", feed="shop.orders"
    )
    mart.test("t", "given: {shop.large: [{id: 1}]}\nexpect: [{id: 1, type: BIGINT}]", on="log")
    mart.export_folder(folder)
    folder["transformations/other.sql"] = 'select n from unheard.of, "log@main", "log@fix"'

    tried = try_folder(folder)
    assert (tried.faults, [each.outcome for each in tried.tests]) == ((), ["passed"])

    folder["transformations/other.sql"] = "select amont from SHOP.large"
    assert 'Did you mean "amount"' in try_folder(folder).faults[0].message


def test_by_magics(notebook, draft, folder):
    assert "Wrote sources/orders.yaml" in notebook.text("%dataflow use shop\n%branch export pipeline")
    assert "is up to date" in notebook.text("%branch export pipeline")
    del folder["sources/orders.yaml"], folder[TOTAL]
    folder[LARGE] = "select 1 as id"

    shown = notebook.text("%branch apply pipeline --dry-run")
    with pytest.raises(Refused, match="--yes"):
        notebook("%branch apply pipeline")

    for words in (
        "A dry run",
        "Deleted transformation total",
        "+select 1 as id",
        "would delete 3 rows of orders",
    ):
        assert words in shown
    assert "Applied the folder" in notebook.text("%branch apply pipeline --yes")
    assert [each.name for each in draft.datasets()] == ["large"]
