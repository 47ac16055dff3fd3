import re

import httpx
import pytest

from linewatch.console.access import Access
from linewatch.console.embedded import EmbeddedConsole
from linewatch.console.history.database import Database
from linewatch.console.history.keeping import History
from linewatch.console.history.retention import Retention
from tests.console import made


class Visitor(httpx.Client):
    def submit(self, path, page="/stations", **fields):
        """A form, with the token of one of our pages."""
        token = re.search(r'name="token" value="([^"]+)"', self.get(page).text)[1]
        return self.post(path, data={"token": token} | fields)


@pytest.fixture
def history(tmp_path):
    database = Database(tmp_path / "history")
    yield History(database, Retention())
    database.close()


@pytest.fixture
def cameras():
    return made.Cameras(table="hulls", gatherer="books")


@pytest.fixture
def password():
    return ""


@pytest.fixture
def running(tmp_path, cameras, password):
    with EmbeddedConsole(tmp_path, Access(port=0, password=password), cameras) as console:
        yield console


@pytest.fixture
def take(running):
    return running.console.history.take


@pytest.fixture
def visitor(running):
    with Visitor(base_url=running.url, trust_env=False, timeout=60) as client:
        yield client
