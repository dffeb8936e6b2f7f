"""The pages of the manual, as CommonMark reads them."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt

from support import ROOT

PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


@dataclass(frozen=True)
class Block:
    place: str
    heading: str
    language: str
    text: str

    @property
    def file(self):
        """The file that a comment on its first line names."""
        named = re.match(r"(?:#|//) ([\w./-]+\.\w+)\n", self.text)
        return named and named[1]


def blocks(page):
    heading, tokens = "", _tokens(PAGES[page])
    for number, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = tokens[number + 1].content
        elif token.type in ("fence", "code_block"):
            yield Block(f"{PAGES[page].name}:{token.map[0] + 1}", heading, token.info.strip(), token.content)


def links(path):
    inline = (child for token in _tokens(path) for child in token.children or ())
    return [each.attrs.get("href") or each.attrs["src"] for each in inline if each.type in ("link_open", "image")]


def anchors(path):
    """As GitHub makes them."""
    tokens, seen = _tokens(path), []
    for opening, title in pairwise(tokens):
        if opening.type == "heading_open":
            slug = re.sub(r"[^\w\- ]", "", "".join(child.content for child in title.children).lower()).replace(" ", "-")
            yield f"{slug}-{seen.count(slug)}" if slug in seen else slug
            seen.append(slug)


@cache
def _tokens(path):
    return MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
