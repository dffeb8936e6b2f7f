"""Text with nothing in it that a terminal would obey."""


def visible(text: str, keep: str = "") -> str:
    """`text` with control and direction characters written as escapes, apart from those to `keep`."""
    if text.isprintable():
        return text
    return "".join(
        each if each.isprintable() or each in keep else " " if each == "\t" else ascii(each)[1:-1] for each in text
    )
