"""The object store. Keys hold only ids and digests, never a name that a user chose."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.credentials.providers import IamAwsProvider
from minio.error import MinioException, S3Error
from minio.helpers import DictType, md5sum_hash

from linewatch.errors import LinewatchError
from linewatch.transport.failures import BadMessageError, FullError, MissingError, OutageError
from linewatch.transport.settings import Settings

FRAMES, EVIDENCE = "frames", "evidence"
_FULL = {"XMinioAdminBucketQuotaExceeded", "XMinioStorageFull", "QuotaExceeded"}
_KEY = re.compile(r"[a-z]+(/[a-z0-9][a-z0-9.-]{0,79}){1,2}")
_PART_BYTES = 128 * 2**20  # so that a frame goes up in one request


@contextmanager
def _translated(key: str = "") -> Iterator[None]:
    try:
        yield
    except S3Error as error:
        if error.code == "NoSuchKey":
            raise MissingError(f"The store has no {key}.") from None
        kind = FullError if error.code in _FULL else OutageError
        raise kind("the store", f"{error.code}: {error.message}") from error
    except (MinioException, urllib3.exceptions.HTTPError, OSError, ValueError) as error:
        raise OutageError("the store", getattr(error, "reason", error)) from error


class Store:
    """Keys are relative to `root`. Threads may share a store."""

    def __init__(self, settings: Settings) -> None:
        if bool(settings.s3_access_key) == settings.s3_identity:
            raise LinewatchError(
                "The store needs either LINEWATCH_S3_ACCESS_KEY and LINEWATCH_S3_SECRET_KEY, or "
                "--s3-identity. After `make up`, run `. .stack/env`."
            )
        url = urlsplit(settings.s3_url)
        http = urllib3.PoolManager(
            timeout=urllib3.Timeout(connect=5, read=15),
            retries=urllib3.Retry(1),  # for a kept connection that the other end has closed
            maxsize=32,
            ca_certs=str(settings.s3_ca_file) if settings.s3_ca_file else None,
        )
        identity_http = urllib3.PoolManager(timeout=5, retries=1)
        try:
            self._client = Minio(
                url.netloc,
                settings.s3_access_key or None,
                settings.s3_secret_key or None,
                secure=url.scheme == "https",
                region=settings.s3_region or None,
                http_client=http,
                credentials=IamAwsProvider(http_client=identity_http)
                if settings.s3_identity
                else None,
            )
        except ValueError as error:
            raise LinewatchError(f"--s3-url or --s3-region: {error}") from None
        self._settings, self._bucket = settings, settings.s3_bucket
        self.root = f"{settings.prefix}/v1/"

    def put(self, key: str, data: bytes) -> None:
        kind = "image/jpeg" if key.endswith(".jpg") else "application/octet-stream"
        name, body = self._name(key), io.BytesIO(data)
        with _translated():
            self._client.put_object(
                self._bucket, name, body, len(data), kind, part_size=_PART_BYTES
            )

    def get(self, key: str) -> bytes:
        name = self._name(key)
        with _translated(key):
            response = self._client.get_object(self._bucket, name)
            try:
                return response.read()
            finally:
                response.release_conn()

    def keys(self, folder: str) -> list[str]:
        with _translated():
            found = self._client.list_objects(self._bucket, f"{self.root}{folder}/", recursive=True)
            return [str(each.object_name).removeprefix(self.root) for each in found]

    def ensure_bucket(self) -> None:
        with _translated():
            if not self._client.bucket_exists(self._bucket):
                self._client.make_bucket(self._bucket, self._settings.s3_region or None)

    def setting(self, name: str, body: bytes | None = None) -> bytes | None:
        """Read or write one of the bucket's settings, as XML. None if it has none."""
        checksum: DictType = {"Content-MD5": str(md5sum_hash(body))} if body else {}
        with _translated():
            try:
                method = "PUT" if body else "GET"
                return self._client._execute(
                    method, self._bucket, None, body, checksum, {name: ""}
                ).data
            except S3Error as error:
                if body or error.code not in {"NoSuchLifecycleConfiguration", "NotImplemented"}:
                    raise
                return None

    def _name(self, key: str) -> str:
        if not _KEY.fullmatch(key):
            raise BadMessageError(f"{key[:100]!r} is not one of our keys.")
        return self.root + key
