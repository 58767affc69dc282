"""Pictures of who may read a dataset."""

from ..api.access import AccessInfo, Grantee
from .drawing import draw
from .picture import Picture


def _grantee(grantee: Grantee) -> str:
    return grantee.name if grantee.here else f"{grantee.name} (on {grantee.on})"


@draw.register
def _access(info: AccessInfo) -> Picture:
    picture = Picture().title(f"Who may read {info.dataset}")
    if not info.sources:
        return picture.line("Everyone: no confidential or restricted source leads to it.")
    picture.table(
        ("source", "sensitivity", "owners", "granted to"),
        (
            (each.name, each.level, ", ".join(each.owners), ", ".join(map(_grantee, each.grantees)))
            for each in info.sources
        ),
    )
    if info.sources[1:]:
        picture.note("A reader needs the right to each source.")
    if not info.enforced:
        return picture.note("This project is not a team's, so everyone can read it.")
    if unmet := sorted({one.name for each in info.sources for one in each.grantees if not one.met}):
        picture.warning(f"No user or group of this name has used Branchflow yet: {', '.join(unmet)}.")
    return picture
