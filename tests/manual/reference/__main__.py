import sys

from tests.manual.reference import commands, files, python_api, services

SECTIONS = (
    commands.commands,
    commands.exit_codes,
    files.files,
    commands.settings,
    python_api.python_api,
    files.records,
    services.topics,
    services.metrics,
    services.grpc,
)

blocks = [block for section in SECTIONS for block in section() if block]
titles = [block.removeprefix("## ") for block in blocks if block.startswith("## ")]
contents = "\n".join(f"- [{title}](#{title.lower().replace(' ', '-')})" for title in titles)
origin = "`make reference` makes this page from the code. [Limits](limits.md) has every limit."
sys.stdout.buffer.write("\n\n".join(["# Reference", origin, contents, *blocks]).encode() + b"\n")
