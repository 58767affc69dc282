"""A draft that reads nothing of the project around it. A folder says what the outside looks like."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from ...model.authoring import parse_types
from ...model.definitions import Dataset, Definitions
from ...model.lineage.outlook import Outlook, Surroundings
from ...model.names import MAIN, Address, spelled
from ...model.reading import BranchState, Reading, Readings
from ...model.types import Field
from ...state import ledgers
from . import binder
from .branch_views import BranchView

_NAMELESS = "this folder"
"""No address can lead back to it."""


@dataclass(frozen=True)
class AloneView(BranchView):
    stand_ins: dict[str, Mapping[str, str]] = field(default_factory=dict)
    """The columns of each dataset outside. One that is not among them is taken to exist, with unknown columns."""

    def resolve_input(self, text: str) -> str:
        Address.parse(text)
        self.stand_ins.setdefault(address := spelled(text, self.stand_ins) or text, {})
        return address

    def readings_of(self, state: BranchState, **_: object) -> Readings:
        return self._readings(replace(state, name=_NAMELESS, dataflow=_NAMELESS))

    def outlook(self, readings: Readings) -> Outlook:
        return Outlook(readings, Surroundings(binder, cache(self._elsewhere), tuple))

    def _readings(self, state: BranchState) -> Readings:
        return Readings(state, None, self._stand_in, ledgers.loader(self.tx))

    def _stand_in(self, text: str) -> Reading:
        return self._elsewhere(*_home_of(address := Address.parse(text)))[address.dataset]

    def _elsewhere(self, dataflow: str, branch: str) -> Readings:
        schemas = {
            address.dataset: tuple(map(Field, columns, parse_types(columns).values()))
            for text, columns in self.stand_ins.items()
            if _home_of(address := Address.parse(text)) == (dataflow, branch)
        }
        sources = Definitions.of(Dataset(name, source=True) for name in schemas)
        return self._readings(BranchState(branch, sources, schemas=schemas, dataflow=dataflow))


def _home_of(address: Address) -> tuple[str, str]:
    return address.dataflow or _NAMELESS, address.branch or MAIN
