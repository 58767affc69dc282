from datetime import UTC, datetime, timedelta

import pytest

from branchflow_jupyter import Invalid, Refused
from branchflow_jupyter.model.alert_places import check_allowed, checked_place, lab_address
from branchflow_jupyter.model.alerts import Subject, follow, occasions_in, pause_after
from branchflow_jupyter.service.core.alerts.destinations import destination_of

SECRET = "S3CRET"


def told(outcomes, minutes):
    """What is sent for each of a step's runs, where x is a failure: `!` tells of one, and `+` clears it."""
    troubles, said, step = (), "", [Subject("step", "fetch")]
    for number, outcome in enumerate(outcomes):
        moment = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=minutes * number)
        followed = follow(troubles, step * (outcome == "x"), step * (outcome == "o"), moment)
        troubles, said = (
            followed.troubles,
            said + ("!" if followed.news else "+" if followed.cleared else "."),
        )
    return said


@pytest.mark.parametrize(
    ("outcomes", "minutes", "said"),
    [
        ("oxxxxoo", 1, ".!...+."),
        ("xxxo", 24 * 60, "!!!+"),
        ("x-o", 1, "!.+"),
        ("xoxoxoxoxooooo", 15, "!+!+!.......+."),
        ("xoxoxoxo", 60, "!+!+!+!+"),
    ],
)
def test_a_failure_is_told_once_a_day_and_does_not_flood_by_coming_and_going(outcomes, minutes, said):
    assert told(outcomes, minutes) == said


def test_retries_slow_down_to_twice_an_hour():
    assert [pause_after(each).total_seconds() for each in (1, 2, 3, 10**6)] == [10, 20, 40, 1800]


def test_occasions_are_read_as_people_type_them():
    assert occasions_in(["Decision, failure", "failure"]) == ("failure", "decision")
    with pytest.raises(Invalid, match="Did you mean 'failure'"):
        occasions_in(["failures"])


@pytest.mark.parametrize(
    ("url", "shown", "places"),
    [
        (
            f"https://hooks.slack.com/services/T01/B02/{SECRET}",
            "Slack at hooks.slack.com",
            "hooks.slack.com/t01",
        ),
        (f"slack://xoxb-1-{SECRET}/#data", "Slack at slack.com", "slack.com"),
        (
            "https://a.environment.api.powerplatform.com:443/powerautomate/automations/direct/workflows/w1"
            f"/triggers/manual/paths/invoke?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig={SECRET}",
            "Teams at a.environment.api.powerplatform.com",
            "a.environment.api.powerplatform.com",
        ),
        (f"https://Example.com/{SECRET}?template=x", "webhook at example.com", "example.com"),
        (
            f"jsons://good.example:{SECRET}@b.example/?port=22&+Key={SECRET}",
            "webhook at b.example:22",
            "b.example:22",
        ),
        (
            f"mailtos://me:{SECRET}@a.example?smtp=b.example&to=x@a.example&bcc=y@c.example",
            "email to x@a.example, y@c.example",
            "b.example x@a.example y@c.example",
        ),
        (f"mailto://me:{SECRET}@gmail.com", "email to me@gmail.com", "smtp.gmail.com me@gmail.com"),
    ],
)
def test_a_url_is_judged_by_where_it_really_leads(url, shown, places):
    destination = destination_of(url)

    assert (destination.shown, destination.places) == (shown, tuple(places.split()))


@pytest.mark.parametrize(
    "url",
    [
        "",
        SECRET,
        "syslog://",
        "dbus://",
        f"file:///{SECRET}",
        f"apprise://a.example/{SECRET}",
        f"slack://T01/B02/{SECRET}?template=/etc/hostname",
        f"slack://T01/B02/{SECRET}?TEMPLATE=/etc/hostname",
        f"slack://T01/B02/{SECRET}?format=markdown",
        f"slack://{SECRET}",
        f"workflow://a.example/w/{SECRET}?template=card.json",
        f"json://a.example/{SECRET}?redirect=yes",
        f"json://a.example/{SECRET}?emojis=yes",
        f"json://a.example/{SECRET}?overflow=attach",
        f"json://a.example/{SECRET}\nHost: b.example",
        f"json://a.example/{SECRET * 1000}",
        f"mailto://me:{SECRET}@a.example?pgpprv=key.asc",
        f"mailto://me:{SECRET}@a.example?to=nobody",
        f"mailto://me:pass?{SECRET}@a.example",
        f"https://[{SECRET}",
    ],
    ids=lambda url: url[:60],
)
def test_a_url_that_is_wrong_or_reaches_this_machine_is_refused_without_being_repeated(url, caplog):
    caplog.set_level(1)

    with pytest.raises(Invalid) as refusal:
        destination_of(url)

    assert SECRET.lower() not in f"{refusal.value} {refusal.value.__context__} {caplog.text}".lower()


@pytest.mark.parametrize(
    ("allowed", "covered", "barred"),
    [
        (
            "Example.com:443",
            "example.com",
            "example.com:22 a.example.com example.com.evil.test ann@example.com",
        ),
        ("*.example.com", "a.example.com a.b.example.com", "example.com badexample.com ann@a.example.com"),
        ("@example.com", "ann@example.com", "example.com ann@badexample.com ann@a.example.com"),
        ("ann@example.com", "ann@example.com", "joann@example.com"),
        ("hooks.slack.com", "hooks.slack.com/t01 hooks.slack.com/t02", "slack.com"),
        ("hooks.slack.com/T01", "hooks.slack.com/t01", "hooks.slack.com/t012 hooks.slack.com"),
    ],
)
def test_an_allowed_place_covers_no_more_than_it_says(allowed, covered, barred):
    check_allowed(covered.split(), [checked_place(allowed)])
    for place in barred.split():
        with pytest.raises(Refused, match="may not go"):
            check_allowed([place], [checked_place(allowed)])


def test_a_link_that_is_copied_from_the_browser_loses_its_token_and_its_notebook():
    assert (
        lab_address("https://me:pw@a.example/lab/lab/tree/lab/x.ipynb?token=t#c") == "https://a.example/lab/"
    )
    for wrong in ("javascript:alert(1)", "a.example", "https://a.example/<b>", "https://[x"):
        with pytest.raises(Invalid):
            lab_address(wrong)
