import pytest
from IPython.core.completer import provisionalcompleter


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("%%transform late\nselect * from fl|", ["flights"]),
        ("%%transform late --class gold\nselect DEP| from flights", ['"dep time"', "dep_delay"]),
        ("%%query\nselect a.| from flights f join airlines as a using (carrier)", ["carrier", "name"]),
        ("%%query\nselect flights.c| from flights", ["carrier"]),
        ("%%check c --on flights\nfrom flights\nwhere dep_delay < $m|", ["$min_delay"]),
        ("%query select na| from airlines", ["name"]),
        ('%%query\nselect "dep t| from flights', ['"dep time"']),
        ("%%query\nfrom ord|", ['"order"']),
        ('%%query\nselect gr| from "order"', ['"group"']),
        ('%%query\nselect "order".| from "order", flights', ['"group"']),
        ('%%query\nselect "A (x".| from flights, airlines "A (x"', ["carrier", "name"]),
        ("%%query\nfrom airlines where carrier = '5\"' and na|", ["name"]),
        ("%%query\n-- Ann's\nselect /* \" */ na| from airlines", ["name"]),
        ("%%query\nfrom airlines where carrier = 'na|'", []),
        ("%%query\nfrom airlines -- na|", []),
        ("%%query\nselect na| from flights", []),
        ("%%transform late --python\nflig|", []),
    ],
)
def test_sql_completes_the_names_that_it_can_use(notebook, cell, expected):
    notebook("%dataflow create airline\n%variable set min_delay 15")
    notebook("%%run_transform flights\nselect 'AA' as carrier, 1 as dep_delay, 2 as \"dep time\"")
    notebook("%%run_transform airlines\nselect 'AA' as carrier, 'American' as name")
    notebook('%%run_transform order\nselect 1 as "group"')

    with provisionalcompleter():
        found = list(notebook.shell.Completer.completions(cell.replace("|", ""), cell.index("|")))

    assert sorted(each.text for each in found) == expected
