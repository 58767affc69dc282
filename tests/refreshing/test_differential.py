from collections import Counter

from .differential import play


def test_random_pipelines_have_the_rows_of_a_whole_run_and_often_do_less():
    counts = sum(map(play, range(6)), Counter())

    assert counts["cases"] > 300
    assert counts["partitions"] >= 20
    assert counts["new rows"] >= 10
    assert counts["kept"] >= 3
    assert not counts["fell back"]
