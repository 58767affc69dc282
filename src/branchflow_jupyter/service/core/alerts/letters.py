"""Puts news into words, from what the state database holds. All of that has passed the gate."""

from ....model import alert_texts
from ....model.alert_places import DEFAULT_LAB, link_to
from ....model.alert_texts import Letter
from ....model.alerts import News
from ....model.status import RunKind
from ....state import dataflows, requests, runs, settings
from ....state.alerts import Alert
from ....state.database import Tx


def lab_of(tx: Tx, alert: Alert) -> str:
    return alert.link or settings.get(tx, "lab") or DEFAULT_LAB


def letter_of(tx: Tx, alert: Alert, news: News) -> Letter:
    dataflow, lab = dataflows.by_id(tx, alert.dataflow_id).name, lab_of(tx, alert)
    if news.kind in ("request", "decision"):
        request = requests.get(tx, news.number)
        facts = {
            "Title": request.title,
            "Branch": f"{request.source}, into {request.target}",
            "Author": request.author,
        }
        link = link_to(lab, "request", news.number)
        approver = news.user or request.approver
        return alert_texts.about_a_request(news, dataflow, facts, request.status, approver, link)
    described, causes = str(news.number), {}
    if run := runs.find(tx, news.number):
        started = "its schedule" if run.kind is RunKind.SCHEDULE else run.user
        described += f", by {started}, at {run.ended or run.created:%Y-%m-%d %H:%M} UTC"
        steps = runs.steps_of(tx, run.id)
        causes = {(step.name, ""): step.problem.message for step in steps if step.problem}
        causes |= {(each.dataset, each.check): each.message for step in steps for each in step.warnings}
        causes |= {("", ""): run.problem.message} if run.problem else {}
    link = link_to(lab, "run", news.number)
    return alert_texts.about_a_run(news, dataflow, alert.branch, described, causes, link)
