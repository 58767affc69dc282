from hypothesis import given
from hypothesis import strategies as st

from branchflow_jupyter.model.ledgers import NO_BATCHES, Entry


@given(st.lists(st.tuples(st.integers(0, 20), st.sets(st.sampled_from("abcde"), min_size=1)), max_size=20))
def test_ledgers_that_share_a_start_never_see_each_others_entries(steps):
    made = [(NO_BATCHES, [])]
    for number, (which, batches) in enumerate(steps):
        ledger, entries = made[which % len(made)]
        entry = Entry(str(number), tuple(sorted(batches)), content=min(batches).upper())
        made += [(ledger.extended(entry), [*entries, entry]) for _ in range(2)]

    for ledger, entries in made:
        for batch in "abcde":
            assert ledger.holds(batch) == any(batch in entry.batches for entry in entries)
            assert ledger.batch_of(batch.upper()) == next(
                (batch for e in entries if e.content == batch.upper()), None
            )
        for number in map(str, range(len(steps))):
            start = next((at + 1 for at, entry in enumerate(entries) if entry.id == number), 0)
            assert ledger.entries(after=number) == entries[start:]
