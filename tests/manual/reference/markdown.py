"""The few pieces of Markdown that the reference is made of."""


def line(text):
    return " ".join((text or "").split())


def code(*words):
    return ", ".join(f"`{word}`" for word in words)


def table(heads, rows):
    def row(cells):
        return "| " + " | ".join(line(cell).replace("|", r"\|") for cell in cells) + " |"

    return "\n".join(map(row, [heads, ["---"] * len(heads), *rows]))
