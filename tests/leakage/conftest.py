from concurrent.futures import ThreadPoolExecutor

import pytest

from ed25519m4.checks.leakage.campaign import assess


@pytest.fixture(scope="session")
def assessed():
    """`assessed(campaign, **options)` runs it on one thread, which keeps its simulator's memory."""
    with ThreadPoolExecutor(1) as executor:
        yield lambda campaign, **options: assess(campaign, executor, jobs=1, **options)
