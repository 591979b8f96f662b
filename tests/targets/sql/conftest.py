import pytest

from c50compile.support.errors import Unavailable
from c50compile.targets.sql.dialects import DIALECTS
from c50compile.targets.sql.running.engines import RUNNABLE, opened
from tests.helpers.engines import do_without


@pytest.fixture(params=RUNNABLE)
def dialect(request):
    """The name of each dialect whose engine can be run. Servers and Spark start once for the whole run."""
    try:
        with opened(DIALECTS[request.param]):
            return request.param
    except Unavailable as absence:
        do_without(f"{request.param}: {absence}")
