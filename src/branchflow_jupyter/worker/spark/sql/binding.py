"""A query's plan, with its constants computed."""

import json
import re
from collections.abc import Mapping

from ....model.errors import Invalid
from ....model.variables import Value
from ... import duck
from ...planning import plan_text
from .nodes import Node

_TEXT_OR_NAN = re.compile(r'"(?:[^"\\]|\\.)*"|-?NAN')


def plan_of(connection: duck.Connection, query: str, variables: Mapping[str, Value]) -> Node:
    text = plan_text(connection, query, variables, folding=True)
    answer = json.loads(_TEXT_OR_NAN.sub(lambda found: found[0] if found[0][0] == '"' else "NaN", text))
    if not answer["error"]:
        return dict(answer["plans"][0])
    raise Invalid(answer["error_message"], "Correct the SQL and run it again.")
