"""A `str` is text wherever it meets HTML."""

import pytest
from markupsafe import Markup

from tfdata_playground.views.blocks import (
    Cause,
    Code,
    Downloads,
    Figures,
    Fold,
    Heading,
    Headline,
    Note,
    Table,
)
from tfdata_playground.views.blocks.file import report_html
from tfdata_playground.views.blocks.html import as_html
from tfdata_playground.views.blocks.markup import fill, fill_rows, join
from tfdata_playground.views.blocks.tables import table_html

TEXT = '<i a="1">'


@pytest.mark.parametrize(
    "draw",
    [
        lambda: fill(Markup("<p>{}</p>"), TEXT),
        lambda: fill_rows(Markup("<p>{}</p>"), [[TEXT], [1]], TEXT),
        lambda: join([Markup("<br>"), TEXT]),
        lambda: as_html([Headline(TEXT), Cause(TEXT), Note(TEXT), Heading(TEXT), Figures({TEXT: TEXT})]),
        lambda: as_html([Fold(TEXT, [Code(TEXT)]), Downloads([(TEXT, TEXT, bytes)])]),
        lambda: table_html(Table([TEXT], [[TEXT]])),
        lambda: report_html(TEXT, [("A", Note(TEXT), False)], {"": TEXT}),
    ],
)
def test_text_is_escaped(draw):
    html = draw()
    assert isinstance(html, Markup)
    assert (TEXT in html, "&lt;i a=&#34;1&#34;&gt;" in html) == (False, True)


def test_a_template_must_be_markup():
    with pytest.raises(TypeError, match="must be Markup"):
        fill(TEXT)
