"""How to read an imported file, where the file itself leaves room for doubt."""

from dataclasses import dataclass, fields, replace


@dataclass(frozen=True)
class FileOptions:
    """A field left as None is worked out from the file."""

    separator: str | None = None
    nulls: tuple[str, ...] | None = None
    """Markers that mean a missing value in every column, text columns included."""

    def over(self, remembered: "FileOptions") -> "FileOptions":
        given = {
            field.name: value for field in fields(self) if (value := getattr(self, field.name)) is not None
        }
        return replace(remembered, **given)
