import os

import pytest

from ..server.leaving import leftovers, querying, worker_writing_in
from ..support import eventually

pytestmark = pytest.mark.xdist_group("team")


def test_the_service_cancels_a_query_whose_caller_has_gone(hub):
    shop = hub.project_of("ann").create_dataflow("shop")
    before = leftovers(hub.home)

    with querying(hub.service, hub.tokens["ann"]):
        worker = worker_writing_in(hub.home, os.getpid())

    eventually(lambda: not worker.is_running() and leftovers(hub.home) == before)
    shop.delete()
