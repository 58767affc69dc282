"""`%cluster`."""

import os
from argparse import Namespace

from ..api.clusters import ClusterInfo
from ..arguments import arg, flag, many
from ..model.clusters import is_credential
from ..model.errors import Invalid, NotFound
from ..widgets.drawing import Listing, Message
from .grammar import Magic
from .session import Session

cluster = Magic("%cluster", "where a branch's steps execute", default="list")

_NAME = arg("name", "the cluster", completes="clusters")
_SETTINGS = (
    arg("--python", "another interpreter for Python steps", metavar="PATH", completes="file"),
    arg("--spark", "local[N], spark://HOST:PORT or sc://HOST:PORT", metavar="URL"),
    arg("--memory", "the most for one step, or for one Spark executor, such as 4GB", metavar="SIZE"),
    arg("--threads", "the most for one step on a Python cluster", metavar="N", type=int),
)
_CONF = (
    many("--conf", "K=V", "settings of Spark"),
    many("--conf-from-env", "K=VAR", "credentials of Spark, from these environment variables"),
)


def _conf(args: Namespace) -> dict[str, str]:
    conf = _pairs("--conf", "KEY=VALUE", args.conf)
    for key, variable in _pairs("--conf-from-env", "KEY=VARIABLE", args.conf_from_env).items():
        if variable not in os.environ:
            raise NotFound(f"The environment has no {variable}.", "Set it before starting Jupyter.")
        if not is_credential(key, os.environ[variable]):
            raise Invalid(
                f"{key} does not look like a credential, so its value would be shown.",
                "Give it with `--conf`.",
            )
        conf[key] = os.environ[variable]
    return conf


def _pairs(option: str, shape: str, texts: list[str] | None) -> dict[str, str]:
    """A value may hold `=` itself, and is not repeated in the error: it may be a credential."""
    pairs = [text.partition("=") for text in texts or ()]
    if not all(key and equals for key, equals, _ in pairs):
        raise Invalid(f"{option} takes {shape}.", "Leave no space around the `=`.")
    return {key: value for key, _, value in pairs}


def _described(info: ClusterInfo) -> str:
    return ", ".join([info.summary, *(f"{key}={value}" for key, value in info.conf.items())])


@cluster.verb("add", arg("name", "its name"), _SETTINGS, _CONF)
def _add(session: Session, args: Namespace) -> object:
    """Define a cluster for the whole project: Spark with --spark, and otherwise Python."""
    info = session.project.add_cluster(
        args.name,
        python=args.python,
        spark=args.spark,
        memory=args.memory,
        threads=args.threads,
        conf=_conf(args),
    )
    return Message(f"The cluster {info.name} is {_described(info)}. Choose it with %cluster use {info.name}.")


@cluster.verb(
    "edit",
    _NAME,
    _SETTINGS,
    _CONF,
    (flag(f"--no-{each.name[2:]}", f"remove {each.name}") for each in _SETTINGS),
    many("--no-conf", "K", "remove these settings of Spark"),
)
def _edit(session: Session, args: Namespace) -> object:
    """Change a cluster, for every branch that uses it. What is left out keeps its value."""
    given = {}
    for name in (each.name[2:] for each in _SETTINGS):
        given[name] = getattr(args, name)
        if getattr(args, f"no_{name}"):
            if given[name] is not None:
                raise Invalid(f"--{name} and --no-{name} contradict each other.", "Keep one of them.")
            given[name] = 0 if name == "threads" else ""
    info = session.project.edit_cluster(args.name, **given, conf=_conf(args), remove_conf=args.no_conf or ())
    return Message(f"The cluster {info.name} is now {_described(info)}.")


@cluster.verb("use", _NAME)
def _use(session: Session, args: Namespace) -> object:
    """Run this branch on a cluster. `embedded` is the built-in one."""
    info = session.branch.use_cluster(args.name)
    return Message(f"{session.branch.name} now runs on {info.name}: {info.summary}.")


@cluster.verb("remove", _NAME)
def _remove(session: Session, args: Namespace) -> object:
    """Remove a cluster that no branch uses."""
    session.project.remove_cluster(args.name)
    return Message(f"Removed the cluster {args.name}.")


@cluster.verb("list")
def _list(session: Session, _: Namespace) -> object:
    """List the project's clusters, and mark this branch's."""
    current = session.reading.cluster().name if session.ref else None
    return Listing(
        session.project.clusters(),
        ("cluster", "runs on", "this branch"),
        lambda info: (info.name, _described(info), "uses it" if info.name == current else ""),
        empty="No clusters.",
    )
