"""Each form shows every block, and shows its text only as text."""

import html as entities
import re
from typing import get_args

import pytest
from markdown_it import MarkdownIt

from litmus_conversation.trace import LostAt as InAConversation
from litmus_reports import document
from litmus_reports.document import Bar, ChartMark, Document, Span
from litmus_reports.forms import html, markdown, terminal
from litmus_reports.lost_at import LOST_AT
from litmus_verifier.findings import LostAt

HOSTILE = '"><img/src=x>[a](b)\x1b[2J@you'
SHOWN = HOSTILE.replace("\x1b", "\\x1b")
TEXT = [Span(HOSTILE, "strong"), " ", Span(HOSTILE, "name", link=HOSTILE, anchor=HOSTILE), Bar([("kept", 0.5)])]
INSIDE = [document.Paragraph(HOSTILE)]
BLOCKS = [
    document.Title(HOSTILE, HOSTILE),
    document.Heading(HOSTILE, HOSTILE),
    document.Paragraph(TEXT, "problem"),
    document.Items([TEXT]),
    document.Facts([(HOSTILE, TEXT)]),
    document.Facts([("label", HOSTILE)], "verbatim"),
    document.Table(["", HOSTILE], [["", HOSTILE]]),
    document.Quoted(HOSTILE, TEXT),
    document.Command([[HOSTILE]]),
    document.Scatter([document.Point(HOSTILE, 1, 9)], HOSTILE, HOSTILE, document.Table([HOSTILE], [[HOSTILE]])),
    document.Chart([1, 2], HOSTILE, [ChartMark(0.5, Span(HOSTILE))], HOSTILE),
    document.Columns(INSIDE, INSIDE),
    *(document.Section(TEXT, INSIDE, style, HOSTILE) for style in ("", "card", "open", "folded")),
]


def test_every_kind_of_block_is_tried():
    assert set(map(type, BLOCKS)) == set(get_args(document.Block))


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: type(block).__name__)
def test_a_blocks_text_is_only_text_in_every_form(block):
    whole = Document(HOSTILE, [block])
    printed, posted, page = terminal.render([block]), markdown.render(whole), html.render(whole)
    assert SHOWN in printed
    assert "\x1b" not in printed + posted + page
    assert "@you" not in re.sub("(?m)^    .*", "", posted)  # a code block notifies nobody
    for markup in (MarkdownIt().enable("table").render(posted), page.partition("<main>")[2]):
        assert not re.search(r'<img|href="(?!#)', markup)
        assert SHOWN in entities.unescape(markup).replace("\u2060", "")


def test_markup_that_is_split_between_spans_is_escaped():
    posted = markdown.render(
        Document("", [document.Paragraph([Span("@", "soft"), "you www", Span(".a.test", "mark")])])
    )
    assert not re.search(r"@you|www\.", posted)


def test_a_quote_after_a_list_is_still_verbatim():
    posted = markdown.render(Document("", [document.Items(["one"]), document.Quoted("", HOSTILE)]))
    assert "<img" not in MarkdownIt().render(posted)


def test_every_place_of_loss_has_its_words():
    assert set(LOST_AT) == set(get_args(LostAt))
    assert all(LOST_AT[place].of_a_text for place in get_args(InAConversation))
