"""nbval compares the tour's outputs with those saved in it. This holds the saved figures against plain pandas."""

from pathlib import Path

import nbformat
import pandas as pd

from ..support import FLIGHTS, column

TOUR = nbformat.read(Path(__file__).parents[2] / "notebooks" / "01-tour.ipynb", as_version=4)


def saved_output(source):
    (cell,) = (cell for cell in TOUR.cells if cell.cell_type == "code" and source in cell.source)
    return [line.split() for output in cell.outputs for line in output.data["text/plain"].splitlines()]


def test_the_tour_runs_twice_and_its_figures_are_those_of_pandas(notebook, project):
    flights = pd.read_csv(FLIGHTS)
    late, trimmed = flights[flights.dep_delay >= 15], flights[flights.dep_delay.between(15, 600)]
    before, after = (rows.groupby("carrier").dep_delay.mean().round(2) for rows in (late, trimmed))

    for _ in range(2):
        for cell in TOUR.cells:
            if cell.cell_type == "code":
                notebook(cell.source)

    main = project.dataflow("airline").main
    assert main.dataset("flights").row_count == len(flights) == 336_776
    assert column(main, "late_flights", "dep_delay") == sorted(trimmed.dep_delay)
    assert notebook("worst").set_index("carrier").dep_delay.to_dict() == after.to_dict()
    changed = [row[1:] for row in saved_output("%diff") if row[0] == "changed"]
    saved = {carrier: (float(old), float(new)) for carrier, old, new in changed}
    assert saved == {carrier: (before[carrier], after[carrier]) for carrier in before.index[before != after]}
    assert ["late_flights", "computed", f"{len(trimmed):,}"] in [
        row[:3] for row in saved_output("%run_transform")
    ]
