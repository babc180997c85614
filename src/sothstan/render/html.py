"""One self-contained page: no script, and nothing to fetch."""

from __future__ import annotations

from html import escape

from ..text import Lang
from .page import Facts, Letter, Page, Section, Steps, Summary, Table, Words, say
from .words import AREAS, TONES, VERDICTS

_CELL_TONES: dict[Words, str] = {words: TONES[label] for label, words in VERDICTS.items()}
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
:root{--good:#16713c;--warn:#9a5b00;--bad:#b3261e;--none:#566070;--line:#dde1e6;--ink:#1b1f24}
*{box-sizing:border-box}
body{margin:0;color:var(--ink);background:#f5f6f8;overflow-wrap:anywhere;
font:16px/1.55 system-ui,-apple-system,"Segoe UI","PingFang SC","Microsoft YaHei",sans-serif}
main{max-width:58rem;margin:auto;padding:1rem}
header,section{border-radius:.6rem;padding:1rem 1.25rem;margin-bottom:.8rem}
header{color:#fff;background:var(--c)}
section{background:#fff;border:1px solid var(--line)}
h1{font-size:1.55rem;line-height:1.3;margin:0}h2{font-size:1.05rem;margin:0 0 .5rem}
p{margin:.35rem 0}section>p{color:var(--none);font-size:.92rem}
dl{display:grid;grid-template-columns:fit-content(14rem) 1fr;gap:.45rem 1.2rem;margin:0}
dt{font-weight:600;overflow-wrap:break-word;min-width:5rem}dd{margin:0}
table{width:100%;border-collapse:collapse;font-size:.92rem}
th,td{text-align:left;vertical-align:top;padding:.35rem .5rem;border-top:1px solid var(--line)}
th{border:0}td.short{overflow-wrap:normal}
.wide th,.wide td.short{white-space:nowrap}td:first-child{min-width:2em}
.good{--c:var(--good)}.warn{--c:var(--warn)}.bad{--c:var(--bad)}.none{--c:var(--none)}
.ours{--c:#1558c0}.claimed{--c:#16713c}.rival{--c:#c2570c}
td b{color:var(--c)}
.chips td{border:0;padding-top:0}.chips b{font-weight:500}.chips .bad b{font-weight:700}
.chips span{display:inline-block;padding:0 .5rem;margin-bottom:.15rem;font-size:.8rem;
border:1px solid var(--line);border-radius:1rem}.chips .bad{border-color:var(--c)}
section:has(.ranked)>p{color:var(--ink);font-size:1.05rem}
h1 small{display:block;font-size:.85rem;letter-spacing:.04em;margin-bottom:.25rem}
header p:last-child{font-size:.88rem;opacity:.88}
.line{display:grid;grid-template-columns:6.2rem 6.8rem 1fr;gap:.2rem .7rem;align-items:baseline}
.line+.line{border-top:1px solid var(--line);margin-top:.55rem;padding-top:.55rem}
.line strong{color:#fff;background:var(--c);border-radius:1rem;font-size:.85rem;text-align:center}
ul{margin:0;padding-left:1.2rem}li+li{margin-top:.3rem}
blockquote{margin:0;padding:.4rem .9rem;background:#f5f6f8;border-left:3px solid var(--none);
-webkit-user-select:all;user-select:all}
summary{cursor:pointer}summary h2{display:inline}details>p{color:var(--none);font-size:.92rem}
i{display:inline-block;width:.8em;height:.8em;border-radius:50%;background:var(--c);margin-right:.3em}
p span{display:inline-block;margin-right:1em}
svg{display:block;width:100%;overflow:visible}
svg text{font-size:13px;fill:var(--none)}svg line{stroke:var(--line)}
svg circle,svg rect{fill:var(--c)}svg .series line{stroke:var(--c);stroke-width:2}
svg .claimed.series line{stroke-width:7;opacity:.35}svg .rival.series line{stroke-dasharray:4 4}
svg .bar text{fill:var(--ink);font-size:14px;white-space:pre}svg .none.bar rect{opacity:.45}
svg line.change{stroke:var(--ink);stroke-dasharray:3 3}
@media(max-width:40rem){main{padding:.5rem}header,section{padding:.8rem}h1{font-size:1.25rem}
header p{font-size:.9rem}
dl{display:block}dd{margin-bottom:.5rem}.line span{grid-column:1/-1}
table{font-size:.85rem}th,td{padding:.3rem}
.wide thead{display:none}.wide tr{display:block;padding:.5rem 0;border-top:1px solid var(--line)}
.wide td{display:block;border:0;padding:0}.wide tr:first-child{border:0}
.wide td:before{content:attr(data-name) ": ";color:var(--none)}
.ranked tr{display:flex;flex-wrap:wrap;gap:0 .9rem}.ranked td:first-child{min-width:0}
.ranked td:nth-child(-n+3){font-weight:600;font-size:1rem}.ranked td:nth-child(3){flex:1 0 45%}
.ranked td:nth-child(-n+3):before,.chips td:empty{display:none}
.ranked .chips{border:0;padding-top:0}.ranked .chips td{font-weight:400}}
"""
_NARROW_COLUMNS = 4
_SHORT_CELL = 20


def _table(table: Table, lang: Lang) -> str:
    names = [escape(say(name, lang)) for name in table.header]

    def cell(name: str, words: Words) -> str:
        text = say(words, lang)
        short = ' class="short"' if len(text) <= _SHORT_CELL else ""
        colour = _CELL_TONES.get(words)
        shown = f'<b class="{colour}">{text}</b>' if colour else escape(text)
        return f'<td data-name="{name}"{short}>{shown}</td>'

    head = "".join(f"<th>{name}</th>" for name in names)
    listed = [f"<tr>{''.join(map(cell, names, row))}</tr>\n" for row in table.rows]
    for at, lines in enumerate(table.statuses):
        chips = " ".join(
            f'<span class="{line.tone}">{say(AREAS[line.area], lang)} '
            f"{element('b', line.state, lang)}</span>"
            for line in lines
        )
        listed[at] += f'<tr class="chips"><td></td><td colspan="{len(names) - 1}">{chips}</td></tr>'
    rows = "".join(listed)
    kind = "wide ranked" if table.statuses else "wide"
    wide = f' class="{kind}"' if len(names) > _NARROW_COLUMNS else ""
    return f"<table{wide}><thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody></table>"


def element(name: str, words: Words, lang: Lang) -> str:
    return f"<{name}>{escape(say(words, lang))}</{name}>" if words else ""


def write_body(section: Section, lang: Lang) -> str:
    def tag(name: str, words: Words) -> str:
        return element(name, words, lang)

    if isinstance(section, Summary):
        return "".join(
            f'<div class="line {line.tone}">'
            f"{tag('b', AREAS[line.area])}{tag('strong', line.state)}"
            f"{tag('span', line.text)}</div>"
            for line in section.lines
        )
    if isinstance(section, Facts):
        return f"<dl>{''.join(tag('dt', name) + tag('dd', it) for name, it in section.items)}</dl>"
    if isinstance(section, Steps):
        return f"<ul>{''.join(tag('li', item) for item in section.items)}</ul>"
    if isinstance(section, Letter):
        return f"<blockquote>{''.join(tag('p', it) for it in section.paragraphs)}</blockquote>"
    if isinstance(section, Table):
        return tag("p", section.caption) + _table(section, lang)
    keys = "".join(
        f'<span><i class="{style}"></i>{escape(say(name, lang))}</span> '
        for style, name in section.legend
    )
    return tag("p", section.caption) + say(section.svg, lang) + (keys and f"<p>{keys}</p>")


def write_section(section: Section, lang: Lang) -> str:
    heading, body = element("h2", section.heading, lang), write_body(section, lang)
    if isinstance(section, Table) and section.folded:
        return f"<section><details><summary>{heading}</summary>{body}</details></section>\n"
    return f"<section>{heading}{body}</section>\n"


def document(title: str, content: str, lang: Lang, style: str = "") -> str:
    return (
        f'<!doctype html>\n<html lang="{"zh-Hans" if lang == "zh" else "en"}"><head>'
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{escape(title)}</title><style>{_STYLE}{style}</style></head>\n"
        f"<body><main>{content}</main></body></html>\n"
    )


def write(page: Page, lang: Lang) -> str:
    title = f"<h1>{element('small', page.badge, lang)}{escape(say(page.title, lang))}</h1>"
    under = "".join(element("p", each, lang) for each in (*page.caveats, page.subject))
    header = f'<header class="{TONES[page.label]}">{title}{under}</header>\n'
    sections = (
        write_section(each, lang) for each in (*page.sections, *page.details, *page.closing)
    )
    return document(page.full_title(lang), header + "".join(sections), lang)
