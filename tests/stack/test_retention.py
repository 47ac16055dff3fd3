"""Our expiry rules, in a bucket that has other people's."""

from dataclasses import replace

import pytest
from minio.versioningconfig import VersioningConfig

from linewatch.transport.storage import retention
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
    store.setting("lifecycle", config.encode())
    assert not retention.is_set(store, servers.settings)
    retention.ensure(store, servers.settings)
    assert retention.is_set(store, servers.settings)
    assert LARGE in store.setting("lifecycle").decode()


def test_a_versioned_bucket_loses_expired_frames_and_their_markers_but_no_station(servers):
    settings = replace(servers.settings, s3_bucket="versioned")
    store = Store(settings)
    store.ensure_bucket()
    retention.ensure(store, settings)
    store._client.set_bucket_versioning("versioned", VersioningConfig("Enabled"))
    assert not retention.is_set(store, settings)
    retention.ensure(store, settings)
    assert retention.is_set(store, settings)

    rules = store._client.get_bucket_lifecycle("versioned").rules
    folders = [f"{store.root}evidence/", f"{store.root}frames/"]
    for does in (
        lambda rule: rule.expiration.days,
        lambda rule: rule.expiration.expired_object_delete_marker,
        lambda rule: rule.noncurrent_version_expiration,
    ):
        assert sorted(rule.rule_filter.prefix for rule in rules if does(rule)) == folders
