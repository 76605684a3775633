"""HTML in which all text is escaped, unless it is `Markup`."""

import base64
import html
from collections.abc import Iterable, Sequence
from typing import Any

GENERATOR = '<meta name="generator" content="Surefoot study report 1">'

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 62rem; margin: auto;
       padding: 1rem 1.25rem 3rem }
h1, p, li { overflow-wrap: anywhere }
h1 { line-height: 1.2 } h2 { margin-top: 2.2rem; border-bottom: 1px solid #ccc } h3 { margin-bottom: .3rem }
.wide { overflow-x: auto; margin: .8rem 0 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; min-width: 60% }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #e2e2e2; text-align: left; vertical-align: top }
thead th { border-bottom: 2px solid #888; vertical-align: bottom } tbody th { font-weight: 500 }
td { white-space: nowrap } small { display: block; color: #555; font-weight: 400 }
.significant { background: #ececec } .holds { background: #dcf2e3 } .opposite { background: #fbe0d9 }
.note { border-left: 4px solid #e69f00; padding-left: .7rem }
img { width: 100%; height: auto }
"""


class Markup(str):
    """Text that is HTML already."""


def tag(name: str, *content: Any, **attributes: str) -> Markup:
    named = "".join(f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items() if value)
    inner = "".join(each if isinstance(each, Markup) else html.escape(str(each)) for each in content)
    return Markup(f"<{name}{named}>{inner}</{name}>")


def table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Markup:
    """The first cell of a row is its heading. Any other may be a whole `td`."""

    def cell(content: Any) -> Markup:
        return content if isinstance(content, Markup) and content.startswith("<td") else tag("td", content)

    body = (tag("tr", tag("th", row[0], scope="row"), *map(cell, row[1:])) for row in rows)
    head = tag("tr", *(tag("th", each, scope="col") for each in header))
    return tag("div", tag("table", tag("thead", head), tag("tbody", *body)), class_="wide")


def picture(svg: bytes, description: str) -> Markup:
    return Markup(
        f'<img alt="{html.escape(description)}" src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'
    )


def page(title: str, parts: Iterable[Markup]) -> str:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    head = (
        f'<meta charset="utf-8">{GENERATOR}<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">{tag("title", title)}<style>{_STYLE}</style>'
    )
    body = "\n".join([tag("h1", title), *parts])
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n'
