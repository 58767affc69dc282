from scripts import generate_types


def test_the_committed_typescript_types_match_the_api() -> None:
    committed = generate_types.TARGET.read_text(encoding="utf-8")

    assert committed == generate_types.typescript(), "Run `uv run scripts/generate_types.py`."


def test_the_forms_have_the_options_as_they_are_declared() -> None:
    committed = generate_types.OPTIONS_TARGET.read_text(encoding="utf-8")

    assert committed == generate_types.options(), "Run `uv run scripts/generate_types.py`."
