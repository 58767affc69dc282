"""Finds what makes a query's rows depend on more than its code, variables and inputs."""

from collections.abc import Set

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

CLOCK_WORDS = frozenset({"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"})
"""Not keywords to DuckDB, but names that it falls back on, quoted or not, when no column has them."""
_CLOCK_FUNCTIONS = frozenset(
    {"now", "today", "ago", "current_date", "get_current_time", "get_current_timestamp"}
    | {"transaction_timestamp", "current_localtime", "current_localtimestamp"}
    | {"pg_conf_load_time", "pg_postmaster_start_time"}
)
_RANDOM_AGGREGATE = "reservoir_quantile"
# `current_user`, `current_schema` and their like are not here: every worker gives the same answer.
_RANDOM_FUNCTIONS = frozenset(
    {"random", "setseed", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", _RANDOM_AGGREGATE}
    | {"current_setting", "current_query", "current_query_id", "current_connection_id"}
    | {"current_transaction_id", "txid_current", "nextval", "currval", "setval"}
    | {"stats", "vector_type", "pg_get_viewdef", "json_serialize_plan"}
)


def reads_clock(tree: exp.Expr, tokens: list[Token]) -> bool:
    if not _mentions(tokens, _CLOCK_FUNCTIONS | CLOCK_WORDS | {"age", "timezone", "zone"}):
        return False
    called = _called(tree, tokens)
    named = called & _CLOCK_FUNCTIONS or _names(tree, tokens) & CLOCK_WORDS
    return bool(named) or _ages(tree) or _moves_a_time_of_day(tree, called)


def is_random(tree: exp.Expr, tokens: list[Token]) -> bool:
    # `list_aggregate` takes an aggregate's name as text.
    if _mentions(tokens, {_RANDOM_AGGREGATE}):
        return True
    mentioned = _mentions(tokens, _RANDOM_FUNCTIONS | {"sample", "tablesample"})
    return mentioned and bool(_called(tree, tokens) & _RANDOM_FUNCTIONS or tree.find(exp.TableSample))


def _mentions(tokens: list[Token], words: Set[str]) -> bool:
    """Most queries have none of the words, and need no walk through their tree."""
    return any(not words.isdisjoint(token.text.lower().split()) for token in tokens)


def _uses(tree: exp.Expr, tokens: list[Token]) -> list[int]:
    """The places of the tokens that are neither text nor an alias being given."""
    aliases = [node.this for node in tree.find_all(exp.TableAlias)]
    aliases += [node.args.get("alias") for node in tree.find_all(exp.Alias)]
    given = {alias.meta.get("start") for alias in aliases if isinstance(alias, exp.Identifier)}
    return [
        place
        for place, token in enumerate(tokens)
        if token.start not in given and not token.token_type.name.endswith("STRING")
    ]


def _called(tree: exp.Expr, tokens: list[Token]) -> set[str]:
    opening = {place for place, token in enumerate(tokens) if token.token_type is TokenType.L_PAREN}
    return {tokens[place].text.lower() for place in _uses(tree, tokens) if place + 1 in opening}


def _names(tree: exp.Expr, tokens: list[Token]) -> set[str]:
    """Those that DuckDB looks up on their own. `t.name` can only be a member of `t`, unless `t` is `alias`."""

    def qualified(place: int) -> bool:
        if place < 2 or tokens[place - 1].token_type is not TokenType.DOT:
            return False
        return tokens[place - 2].text.lower() != "alias"

    return {tokens[place].text.lower() for place in _uses(tree, tokens) if not qualified(place)}


def _ages(tree: exp.Expr) -> bool:
    """With one argument, `age` counts to today."""
    return any(
        call.name.lower() == "age" and len(call.expressions) < 2 for call in tree.find_all(exp.Anonymous)
    )


def _moves_a_time_of_day(tree: exp.Expr, called: set[str]) -> bool:
    """Having no date, a `timetz` takes the offset that its new zone has today."""
    moves = "timezone" in called or tree.find(exp.AtTimeZone) is not None
    return moves and any(type_.is_type("timetz") for type_ in tree.find_all(exp.DataType))
