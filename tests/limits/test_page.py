"""docs/limits.md against the code. A row's comment names its constants and its tests."""

import ast
import functools
import re
from pathlib import Path

import pytest

from linewatch.transport.settings import Settings, flag

ROOT = Path(__file__).parents[2]
LINES = (ROOT / "docs" / "limits.md").read_text().splitlines()
ROWS = [line for line in LINES if line.startswith("|") and not re.match(r"\| (What|---) ", line)]
UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "megapixels": 10**6, "": 1}
# They bound an error, a tolerance, or what the stock models of a study list, and no input.
NOT_LIMITS = {"from_board.MAX_ERROR", "title.MAX_TOLERANCE_STEPS", "model.MAX_OBJECTS"}


@functools.cache
def constants():
    """Each one's expression, as FILE.NAME. Importing them all would load torch."""
    found = {}
    for file in (*ROOT.glob("services/**/*.py"), *ROOT.glob("models/**/*.py")):
        module = file.parent.name if file.stem == "__init__" else file.stem
        for line in re.findall(
            r"(?m)^[A-Z_][A-Z_, =]* = [-+*/\d_., e]+(?:#.*)?$", file.read_text()
        ):
            for target in (assignment := ast.parse(line).body[0]).targets:
                names, values = (
                    getattr(each, "elts", [each]) for each in (target, assignment.value)
                )
                found |= {
                    f"{module}.{n.id}": ast.unparse(v) for n, v in zip(names, values, strict=False)
                }
    return found


@functools.cache
def sources_of_tests():
    text = "\n".join(file.read_text() for file in ROOT.glob("tests/**/test_*.py"))
    return dict(re.findall(r"(?m)^def (test_\w+)(.*\n(?:[ )].*\n|\n)*)", text))


def check(row):
    limit, comment = re.fullmatch(r"\| [^|]+ \| ([^|<]+).*<!-- (.*) --> \|", row).groups()
    tests = [word for word in comment.split() if word.startswith("test_")]
    names = [word for word in comment.split() if word not in tests]
    assert tests, "it names no test"
    assert set(tests) <= set(sources_of_tests()), "its test is gone"
    stated = re.findall(rf"(\d[\d,]*) ?({'|'.join(UNITS)})", limit)
    stated = [(int(number.replace(",", "")), UNITS[unit]) for number, unit in stated]
    if not names:  # then the test itself must state it
        assert all(f"{number:_}" in sources_of_tests()[tests[0]] for number, _ in stated)
        return
    for name, (number, unit) in zip(names, stated, strict=True):
        if name.startswith("--"):
            assert flag(name[2:]) in limit
            value = getattr(Settings, name[2:])
        else:
            value = eval(constants()[name])
        assert value * (unit if name.lower().endswith("_mb") else 1) == number * unit, name


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.split("|")[1].strip())
def test_a_row_has_the_codes_value_and_a_test(row):
    check(row)


@pytest.mark.parametrize(
    ("old", "new"),
    [("80 mega", "90 mega"), ("80 megapixels", "80"), ("test_a_", "test_no_"), (" test_", " ")],
)
def test_a_stale_row_is_noticed(old, new):
    check(ROWS[0])
    with pytest.raises(AssertionError):
        check(ROWS[0].replace(old, new))


def test_every_public_maximum_in_the_code_has_a_row():
    named = set(" ".join(ROWS).split())
    assert {name for name in constants() if ".MAX_" in name} - named - NOT_LIMITS == set()
