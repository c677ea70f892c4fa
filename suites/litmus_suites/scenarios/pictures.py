"""A step's text as an image."""

import base64
import io
import textwrap

_COLUMNS, _FONT_SIZE, _MARGIN = 60, 24, 20
LONGEST_TEXT = 1_000


def picture_of(text: str) -> str:
    """A PNG, in base64. A model reads the pixels. litmus reads the same text in its metadata."""
    from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

    lines = (textwrap.fill(line, _COLUMNS, break_on_hyphens=False) for line in text.splitlines())
    wrapped, font = "\n".join(lines), ImageFont.load_default(_FONT_SIZE)
    *_, width, height = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((0, 0), wrapped, font)
    image = Image.new("L", (int(width) + 2 * _MARGIN, int(height) + 2 * _MARGIN), "white")
    ImageDraw.Draw(image).text((_MARGIN, _MARGIN), wrapped, "black", font)
    metadata, file = PngImagePlugin.PngInfo(), io.BytesIO()
    metadata.add_text("litmus", text)
    image.save(file, "PNG", pnginfo=metadata)
    return base64.b64encode(file.getvalue()).decode()
