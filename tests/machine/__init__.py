"""Random sequences of work on a real project, held against a reference model of the manual.

| File | Job |
|---|---|
| `model/` | What each operation should do. It shares no code with the product. |
| `product.py` | The same operations, through the Python API. |
| `choosing.py` | Which operation comes next. |
| `checking.py` | What must hold after each. |
| `cases.py` | Which notable things an operation did. |
| `machine.py` | Applies an operation to both sides, and shortens a sequence on which they disagree. |
| `soak.py` | `python -m tests.machine.soak 50000` |

A new operation is a function of one name in `model/data.py` or `model/edits.py`, `product.py` and `choosing.py`.
"""
