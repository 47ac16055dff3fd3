"""What `import linewatch` offers, from its signatures and docstrings."""

import dataclasses
import inspect

import linewatch
from tests.manual.reference.markdown import code, line, table


def _prose(thing):
    """Its docstring without examples, unless that is only the signature that dataclasses write."""
    text = inspect.cleandoc(thing.__doc__ or "").partition(">>>")[0]
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else line(text)


def _call(name, function):
    """Without types, whose aliases Python spells out differently in each version."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def _members(cls):
    for name, member in vars(cls).items():
        if name.startswith("_"):
            continue
        if isinstance(member, property):
            yield code(name), _prose(member)
        elif inspect.isfunction(member):
            yield code(_call(name, member)), _prose(member)


def python_api():
    yield "## Python API"
    yield "These are imported from `linewatch`. [Inspect](inspect.md#from-python) has an example."
    things = {name: getattr(linewatch, name) for name in linewatch.__all__}
    for name in sorted(things, key=lambda name: name != "Inspector"):
        thing = things[name]
        yield f"### linewatch.{name}"
        if dataclasses.is_dataclass(thing):
            yield f"Fields: {code(*(field.name for field in dataclasses.fields(thing)))}."
        elif inspect.isfunction(thing) or "__init__" in vars(thing):
            yield code(_call(name, thing))
        yield _prose(thing)
        if inspect.isclass(thing) and (rows := list(_members(thing))):
            yield table(["Member", "Meaning"], rows)
