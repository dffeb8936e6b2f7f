"""The text of a file that a person saved."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE

WIDE_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)
"""How UTF-16 and UTF-32 begin. Windows PowerShell's `>` writes UTF-16."""


def decoded(content: bytes, errors: str = "strict") -> str:
    """UTF-8, unless a byte order mark says otherwise. A guess from the content could be steered to hide it."""
    if not content.startswith(WIDE_MARKS):
        return content.decode("utf-8-sig", errors)
    from json import detect_encoding

    return content.decode(detect_encoding(content), errors)
