"""Our expiry rules, in a bucket that has other people's."""

from dataclasses import replace

import pytest

from linewatch.transport.storage.store import Store

LARGE = "<ObjectSizeGreaterThan>1000000</ObjectSizeGreaterThan>"


@pytest.mark.parametrize(
    "narrowing",
    [f"<Filter><And><Prefix>logs/</Prefix>{LARGE}</And></Filter>", f"<Filter>{LARGE}</Filter>"],
)
def test_another_rule_keeps_its_filter(servers, narrowing):
    store = Store(replace(servers.settings, s3_bucket="shared"))
    store.ensure_bucket()
    rule = f"<ID>theirs</ID><Status>Enabled</Status>{narrowing}<Expiration><Days>1</Days>"
    config = f"<LifecycleConfiguration><Rule>{rule}</Expiration></Rule></LifecycleConfiguration>"
    store._lifecycle("PUT", config.encode())
    assert not store.has_retention()
    store.ensure_retention()
    assert store.has_retention()
    assert LARGE in store._lifecycle("GET").decode()
