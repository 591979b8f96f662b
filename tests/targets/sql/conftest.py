import pytest

from c50compile.engines.registry import RUNNABLE, opened
from c50compile.support.errors import Unavailable
from c50compile.targets.sql.dialects import DIALECTS
from tests.helpers.engines import do_without


@pytest.fixture(params=RUNNABLE)
def dialect(request):
    """The name of each dialect whose engine can be run. Servers and Spark start once for the whole run."""
    try:
        with opened(DIALECTS[request.param]):
            return request.param
    except Unavailable as absence:
        do_without(f"{request.param}: {absence}")
