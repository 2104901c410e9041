"""Small PDFs, written by hand."""

import textwrap

# Bold, TeX's encoding, monospaced, and a font that names no letters for its two-byte codes.
_OTHER_FONTS = " ".join(
    f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{font} >>"
    for name, font in {"B": "Helvetica-Bold", "T": "Times-Roman", "M": "Courier"}.items()
) + (
    " /C << /Type /Font /Subtype /Type0 /BaseFont /X /Encoding /Identity-H /DescendantFonts "
    "[<< /Type /Font /Subtype /CIDFontType2 /BaseFont /X /DW 500 /CIDToGIDMap /Identity >>] >>"
)


def pdf(*pages, info="", links=None, trailer="", forms=()):
    """Each page is a content stream. `links` maps a URL to its box on the first page."""
    annotations = "".join(
        f"<< /Subtype /Link /Rect [{box}] /A << /S /URI /URI ({url}) >> >>"
        for url, box in (links or {}).items()
    )
    first_form = 4 + 2 * len(pages)
    names = "".join(f"/X{n} {first_form + n} 0 R " for n in range(len(forms)))
    resources = (
        "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica "
        f"/Encoding /WinAnsiEncoding >> {_OTHER_FONTS} >> /XObject << {names}>> >>"
    )
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        f"<< {info} >>",
    ]
    for number, content in enumerate(pages):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] {resources} "
            f"/Contents {5 + 2 * number} 0 R /Annots [{'' if number else annotations}] >>",
            _stream(content),
        ]
    objects += [_stream(form, f"/Subtype /Form /BBox [0 0 612 792] {resources}") for form in forms]
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 3 0 R {trailer} >>\n"
    return f"{text}{table}{end}startxref\n{len(text)}\n%%EOF\n".encode("cp1252")


def _stream(content, entries=""):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"


def printed(text, top=700, size=10, left=72, font="F"):
    """The content stream of a paragraph whose first baseline is at `top`."""
    lines = "".join(f"({line}) Tj T* " for line in textwrap.wrap(text, 80))
    return f"BT /{font} {size} Tf {1.2 * size} TL {left} {top} Td {lines}ET\n"


SCANNED = pdf("600 0 0 780 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI")
ENCRYPTED = pdf(
    printed("A secret."),
    trailer=f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 "
    f"/O <{'11' * 32}> /U <{'22' * 32}> >>",
)
BROKEN = b"%PDF-1.4\n1 0 obj\n<< /Type /Cat"
# Each form draws the next ten times: a trillion words.
BOMB = pdf("/X0 Do", forms=[f"/X{n + 1} Do " * 10 for n in range(12)] + [printed("word")])
