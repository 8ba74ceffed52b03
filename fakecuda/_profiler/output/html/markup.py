"""Builds HTML in which every string is text, unless it came from here."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from typing import Union

Content = Union[str, None, Iterable["Content"]]  # noqa: UP007


class Markup(str):
    """Already HTML."""


def joined(content: Content) -> Markup:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return Markup(escape(content.encode(errors="replace").decode(), quote=False))
    return Markup("".join(map(joined, content or ())))


def tag(name: str, /, *content: Content, **attributes: str | float | None) -> Markup:
    """`tag("td.number", "1", col_span=2)`: classes follow the name, and a hyphen in an attribute is an underscore."""
    name, *classes = name.split(".")
    attributes["class"] = " ".join(filter(None, classes)) or None
    written = "".join(
        f' {key.replace("_", "-")}="{escape(value) if isinstance(value, str) else f"{value:.5g}"}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>" + ("" if name == "meta" else f"{joined(content)}</{name}>"))


ESTIMATE = tag("span.estimate", "estimate", title="From a model of the card. Nothing was timed.")
