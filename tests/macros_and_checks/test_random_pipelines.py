"""Random pipelines whose queries are all in macros give the rows of whole runs in plain DuckDB."""

from ..refreshing.differential import Pipeline


class InMacros(Pipeline):
    def text_for(self, branch, name, query):
        branch.macro(f"rows_of_{name}", f"create macro rows_of_{name}() as table {query}", overwrite=True)
        return f"from rows_of_{name}()"


def test_through_changes_and_merges_and_still_computing_only_parts(home):
    pipeline = InMacros(home, 4)

    pipeline.play()

    assert pipeline.counts["partitions"] + pipeline.counts["new rows"] > 0
    assert not pipeline.counts["fell back"]
