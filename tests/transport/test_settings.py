import logging
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from linewatch.cli import app
from linewatch.errors import LinewatchError
from linewatch.transport import runner, telemetry
from linewatch.transport.rpc import check_exposure
from linewatch.transport.settings import Settings


@pytest.fixture
def parse(monkeypatch):
    def settings_of(*arguments, **environment):
        seen = []
        monkeypatch.setattr(runner, "serve", lambda _, settings: seen.append(settings))
        command = ["serve", "detect", *map(str, arguments)]
        CliRunner().invoke(app, command, env=environment, catch_exceptions=False)
        return seen[0]

    return settings_of


def test_a_flag_beats_a_variable_and_a_secret_comes_from_a_file(parse, tmp_path):
    (tmp_path / "token").write_text("from-file\r\n", "utf-8-sig")
    settings = parse(
        "--workers=7",
        LINEWATCH_WORKERS="2",
        LINEWATCH_KAFKA_TLS="true",
        LINEWATCH_TOKEN_FILE=str(tmp_path / "token"),
        LINEWATCH_CAPTURE_SERVICE_HOST="set by Kubernetes",
        LINEWATCH_CAPTURE_PORT_50051_TCP_ADDR="set by Kubernetes",
    )
    assert (settings.workers, settings.kafka_tls, settings.token) == (7, True, "from-file")
    assert "from-file" not in repr(settings)


def test_an_empty_list_of_captures_is_none_unless_a_flag_names_one(parse):
    assert parse(LINEWATCH_CAPTURES="").captures == ""
    assert parse("--captures=127.0.0.1:50051", LINEWATCH_CAPTURES="").captures == "127.0.0.1:50051"


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("KAFKA_TSL", "1", "Did you mean 'LINEWATCH_KAFKA_TLS'?"),
        ("KAFKA", "", "--kafka cannot be empty"),
        ("PREFIX", "", "--prefix cannot be empty"),
        ("WORKERS", "0", "--workers must be above 0"),
        ("KAFKA", "kafka", "--kafka must be HOST:PORT"),
        ("PREFIX", "a/b", "--prefix"),
        ("S3_URL", "minio:9000", "--s3-url"),
        ("KAFKA_USERNAME", "u", "LINEWATCH_KAFKA_PASSWORD"),
        ("TOKEN_FILE", "absent", "--token-file: cannot read absent"),
        ("KAFKA_CA_FILE", "absent", "--kafka-ca-file: there is no file"),
        ("FRAME_DAYS", "100", "--evidence-days"),
    ],
)
def test_a_bad_setting_is_named(parse, name, value, words):
    with pytest.raises(LinewatchError, match=re.escape(words)):
        parse(**{f"LINEWATCH_{name}": value})


@pytest.mark.parametrize("listen", ["0.0.0.0:1", "[::]:1", "localhost.example:1"])
def test_listening_beyond_loopback_takes_authentication_or_so_many_words(listen):
    file = Path(__file__)
    tls = {"tls_cert_file": file, "tls_key_file": file}
    for anonymous in ({}, tls):
        with pytest.raises(LinewatchError, match="--allow-unauthenticated"):
            check_exposure(Settings(listen=listen, **anonymous))
    for allowed in ({"token": "t"}, {"allow_unauthenticated": True}, tls | {"tls_ca_file": file}):
        check_exposure(Settings(listen=listen, **allowed))


def test_a_secret_that_a_library_quotes_does_not_reach_the_log():
    record = logging.makeLogRecord({"msg": "refused %s", "args": ('pä"ss',)})
    assert '"refused [secret]"' in telemetry._Formatter("detect", ['pä"ss']).format(record)
