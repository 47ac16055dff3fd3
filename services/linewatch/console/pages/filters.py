"""The filters of the list of incidents, and of its downloads."""

from datetime import datetime, timedelta
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import Query, Request
from pydantic import BaseModel, Field

from linewatch.console.history.search import Search
from linewatch.console.pages.rendering import zone_of
from linewatch.errors import LinewatchError

MAX_TEXT_CHARACTERS = 1000
Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]


class Filters(BaseModel):
    camera: Text = ""
    kind: Text = ""
    tag: Text = ""
    review: Literal["", "new", "acknowledged", "false", "ongoing"] = ""
    since: Text = ""
    until: Text = ""
    before: Annotated[str, Field(pattern=r"^(-?[0-9]{1,17}_[0-9]{1,17})?$")] = ""

    def query(self, **changes: str) -> str:
        values = self.model_dump(exclude={"before"}) | changes
        return urlencode({name: value for name, value in values.items() if value})

    def search(self, request: Request) -> Search:
        """A time without an offset is in the reader's zone. `until` includes all that it names."""
        everything = Search()
        time_ms, _, number = self.before.partition("_")
        # A date, or a time to the minute as the form gives it.
        named = {10: timedelta(days=1), 16: timedelta(minutes=1), 19: timedelta(seconds=1)}
        rest = named.get(len(self.until), timedelta(milliseconds=1)) - timedelta(milliseconds=1)
        return Search(
            self.camera,
            self.kind,
            self.tag,
            self.review,
            _time_ms(self.since, request) if self.since else everything.since_ms,
            _time_ms(self.until, request, rest) if self.until else everything.until_ms,
            (int(time_ms), int(number)) if self.before else everything.before,
        )


def _time_ms(text: str, request: Request, later: timedelta = timedelta()) -> int:
    try:
        time = datetime.fromisoformat(text) + later
        return round(time.replace(tzinfo=time.tzinfo or zone_of(request)).timestamp() * 1000)
    except (ValueError, OverflowError):
        raise LinewatchError(f"'{text}' is not a time such as 2030-01-31T14:00.") from None


Chosen = Annotated[Filters, Query()]
