"""Our expiry rules in the bucket's lifecycle, beside everyone else's.

They are handled as XML, since minio's classes drop or refuse parts of other people's rules.
"""

import logging
from xml.etree.ElementTree import Element, fromstring, tostring

from minio.error import S3Error

from linewatch.transport.failures import OutageError
from linewatch.transport.settings import Settings
from linewatch.transport.storage.store import EVIDENCE, FRAMES, Store

_S3 = "http://s3.amazonaws.com/doc/2006-03-01/"
_RULE = "<Rule><ID>{}</ID><Status>Enabled</Status><Filter><Prefix>{}</Prefix></Filter>{}</Rule>"
_EXPIRE = "<Expiration><Days>{}</Days></Expiration>"
# With versioning, expiry only hides an object behind a marker. These remove both.
_PURGE = (
    "<Expiration><ExpiredObjectDeleteMarker>true</ExpiredObjectDeleteMarker></Expiration>"
    "<NoncurrentVersionExpiration><NoncurrentDays>1</NoncurrentDays></NoncurrentVersionExpiration>"
)
_ACTIONS = "Status", "Days", "NoncurrentDays"
log = logging.getLogger(__name__)


def is_set(store: Store, settings: Settings) -> bool:
    return not _rules(store, settings)[1]


def ensure(store: Store, settings: Settings) -> None:
    try:
        kept, lacking = _rules(store, settings)
        if lacking:
            config = Element("LifecycleConfiguration", xmlns=_S3)
            config.extend(kept + lacking)
            for element in config.iter():
                element.tag = element.tag.rpartition("}")[2]
            store.setting("lifecycle", tostring(config))
    except OutageError as error:
        if not _is_refusal(error):
            raise
        log.warning("Nothing will expire until the bucket's owner sets rules (%s)", error)


def _is_refusal(error: OutageError) -> bool:
    """As against S3's "slow down" and "internal error", which ask for another try."""
    cause = error.__cause__
    passing = {"SlowDown", "InternalError", "ServiceUnavailable", "OperationAborted"}
    return isinstance(cause, S3Error) and cause.code not in passing


def _rules(store: Store, settings: Settings) -> tuple[list[Element], list[Element]]:
    """The bucket's rules that may stay, and those of ours that it lacks."""
    rules, lacking = fromstring(store.setting("lifecycle") or "<None/>").findall("{*}Rule"), []
    for wanted in _wanted(store, settings):
        held = [rule for rule in rules if rule.findtext("{*}ID") == wanted.findtext("ID")]
        if [*map(_actions, held)] != [_actions(wanted)]:
            rules = [rule for rule in rules if rule not in held]
            lacking.append(wanted)
    return rules, lacking


def _actions(rule: Element) -> list[str | None]:
    return [rule.findtext(f".//{{*}}{name}") for name in _ACTIONS]


def _wanted(store: Store, settings: Settings) -> list[Element]:
    rules, versioned = [], _may_be_versioned(store)
    for folder, days in ((FRAMES, settings.frame_days), (EVIDENCE, settings.evidence_days)):
        name, prefix = f"{settings.prefix}-{folder}", f"{store.root}{folder}/"
        rules.append(_RULE.format(name, prefix, _EXPIRE.format(days)))
        if versioned:  # a store with no versioning may refuse the words
            rules.append(_RULE.format(f"{name}-versions", prefix, _PURGE))
    return [fromstring(rule) for rule in rules]


def _may_be_versioned(store: Store) -> bool:
    try:
        return bool(fromstring(store.setting("versioning") or "<None/>").findtext("{*}Status"))
    except OutageError as error:
        if not _is_refusal(error):
            raise
        return True
