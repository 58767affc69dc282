"""`%load_ext branchflow_jupyter`."""

from collections.abc import Callable
from typing import Any

from IPython.core.magic import no_var_expand

from ..api.folders import Applied
from ..model.errors import BranchflowError, RunFailed
from ..widgets import formatters
from ..widgets.picture import Picture
from . import (
    alerts,
    branches,
    clusters,
    completion,
    connections,
    dataflows,
    datasets,
    library,
    lineage,
    query,
    rebuilds,
    requests,
    runs,
    shared_code,
    syntax,
    transforms,
    unit_tests,
    variables,
    watches,
)
from .gate import Gate
from .grammar import HelpWanted, Magic
from .session import Session
from .whereabouts import announcing_a_move

MAGICS = {
    magic.name: magic
    for module in (
        dataflows,
        branches,
        variables,
        connections,
        clusters,
        transforms,
        shared_code,
        unit_tests,
        runs,
        datasets,
        rebuilds,
        watches,
        library,
        lineage,
        query,
        requests,
        alerts,
    )
    for magic in vars(module).values()
    if isinstance(magic, Magic)
}


def load(shell: Any) -> None:
    if hasattr(shell, "branchflow"):
        return
    session = shell.branchflow = Session(shell)
    gate = Gate(session)
    for name, magic in MAGICS.items():
        shell.register_magic_function(
            _function(session, gate, magic), "cell" if name.startswith("%%") else "line", name.lstrip("%")
        )
    names = {name.lstrip("%") for name in MAGICS}
    formatters.register(shell)
    shell.Completer.custom_matchers.append(completion.matcher(session, MAGICS))
    shell.input_transformers_cleanup.append(syntax.keep_question_marks(names))
    shell.ast_transformers.append(syntax.ShowEveryResult(names))
    syntax.AnnotationChecker(shell, shell.prefilter_manager, priority=650).names = names  # type: ignore[no-untyped-call]


def _function(session: Session, gate: Gate, magic: Magic) -> Callable[..., object]:
    @no_var_expand
    def call(line: str, cell: str | None = None) -> object:
        try:
            with announcing_a_move(session):
                result = magic(session, line, cell)
            if "--sensitivity" in line or isinstance(result, Applied):
                gate.retract()
            return result
        except HelpWanted as wanted:
            return Picture().code(str(wanted))
        except KeyboardInterrupt as interrupt:
            raise RunFailed(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", ())])) from None
        except BranchflowError as error:
            raise gate.error(error) from None

    call.__doc__ = magic.help()
    return call
