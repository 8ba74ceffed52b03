"""The page as a whole."""

from __future__ import annotations

import base64
import re
import zlib
from pathlib import Path

from fakecuda._profiler.columns import COLUMNS, plural
from fakecuda._profiler.output.html import kernels, roofline, streams
from fakecuda._profiler.output.html.markup import ESTIMATE, Content, Markup, tag
from fakecuda._profiler.output.summaries import summarise
from fakecuda._profiler.recording import Recording

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_DATA_NAME = "fakecuda-profile"


def page(recording: Recording) -> str:
    data = base64.b64encode(zlib.compress(recording.to_json().encode())).decode()
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="fakecuda-run", content=recording.run),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", "fakecuda profile"),
        tag("style", Markup(Path(__file__).with_name("style.css").read_text("utf-8"))),
        tag("meta", name=_DATA_NAME, content=data),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', _header(recording), _main(recording)), lang='en')}\n"


def embedded_json(text: str) -> str:
    """The profile that a page was made from; a ValueError if it holds none."""
    data = re.search(f'<meta name="{_DATA_NAME}" content="([^"]*)">', text)
    try:
        return zlib.decompress(base64.b64decode(data[1] if data else "")).decode()
    except zlib.error:
        raise ValueError("the page holds no profile") from None


def _header(recording: Recording) -> Content:
    names = {launch.symbol for launch in recording.launches}
    facts = [f"{plural(len(recording.launches), 'launch', 'es')} of {plural(len(names), 'kernel')}", *recording.devices]
    promise = (
        "Counters are exact counts of what the kernels did. Times and speeds are a model's, and marked ",
        ESTIMATE,
    )
    return tag("header", tag("h1", "fakecuda profile"), tag("p.facts", " · ".join(facts)), tag("p.note", promise))


def _main(recording: Recording) -> Content:
    summaries = dict(enumerate(summarise(recording.launches), 1))
    timelines = [streams.section(timeline, len(recording.timelines) > 1) for timeline in recording.timelines]
    if not summaries:
        return tag("main", tag("section", tag("p", "No kernel was launched.")), timelines)
    rooflines = [roofline.section(device, summaries) for device in recording.devices.values()]
    return tag(
        "main",
        kernels.overview(summaries),
        tag("div.pair", kernels.all_advice(summaries), tag("div", rooflines)),
        timelines,
        (kernels.details(number, summary) for number, summary in summaries.items()),
        _glossary(),
    )


def _glossary() -> Content:
    terms = (tag("div", tag("dt", column.title), tag("dd", column.meaning)) for column in COLUMNS.values())
    return tag("section", tag("h2", "What the columns mean"), tag("dl.glossary", terms))
