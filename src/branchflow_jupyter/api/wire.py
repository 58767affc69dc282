"""How operations travel over HTTP, and how a kernel finds the server that started it.

A call is `POST <base URL>branchflow/api/<route>` with its arguments as JSON. Where bytes follow the JSON,
in either direction, `JSON_LENGTH` says where it ends. An error is a `Problem`, with a status of 400 or more.
"""

PREFIX = "branchflow/api/"

USER = "Branchflow-User"
IMPLIED_USER = "Branchflow-Implied-User"
"""The name that a caller has by default. A team's service ignores it, where it refuses a `USER` that is not theirs."""
KEY = "Branchflow-Key"
JSON_LENGTH = "Branchflow-Json-Length"

SERVER_VARIABLE = "BRANCHFLOW_SERVER"
"""Set by the server extension for its kernels: JSON with `info_file`, `key`, `home` and `certificate`."""
STEP_VARIABLE = "BRANCHFLOW_STEP"
"""Inside a step, it names the file of all that `connect()` finds there."""
