"""Every command that a page shows is one that exists, with options that it takes."""

import re

from tests.manual.pages import PAGES, ROOT, prose, shell_blocks
from tests.manual.reference.commands import COMMANDS

_SHOWN = [
    (page.name, line)
    for page in PAGES
    if page.name != "CHANGELOG.md"
    for text in (*shell_blocks(page), *re.findall(r"`([^`]+)`", prose(page)))
    for line in text.replace("\\\n", " ").splitlines()
]


def shown(pattern):
    found = [(page, *m.groups()) for page, line in _SHOWN for m in re.finditer(pattern, line)]
    assert found
    return found


def test_linewatch_takes_each_command_and_option():
    unknown = []
    for page, name, rest in shown(r"(?:^|-- |&& |=\w+ )linewatch ([a-z]+)\b([^#|&]*)"):
        parameters = COMMANDS[name].params if name in COMMANDS else ()
        known = {*COMMANDS, "--help", *(o for p in parameters for o in p.opts + p.secondary_opts)}
        unknown += [(page, name, w) for w in {name, *re.findall(r"--[\w-]+", rest)} - known]
    assert not unknown


def test_make_has_each_target():
    targets = re.findall(r"(?m)^([a-z][\w%-]*):", (ROOT / "Makefile").read_text())
    known = "|".join(targets).replace("%", ".+")
    assert not [at for at in shown(r"(?:^| )make ([\w-]+)") if not re.fullmatch(known, at[1])]


def test_python_has_each_module():
    def exists(module):
        path = module.replace(".", "/")
        return any((ROOT / top / f"{path}{end}").exists() for top, end in places)

    places = [(top, end) for top in (".", "models") for end in (".py", "/__main__.py")]
    assert not [at for at in shown(r"python -m ([\w.]+)") if not exists(at[1])]
