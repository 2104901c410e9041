"""What a page shows by markup alone must reach both `text` and Markdown."""

import pytest

from models.page.markdown import markdown_of
from models.page.segment import segment_document

TEX = '<annotation encoding="application/x-tex">x_i^2</annotation>'
MATHML = f"<math><semantics><msup><mi>x</mi><mn>2</mn></msup>{TEX}</semantics></math>"


def page_of(html):
    return segment_document(html, "http://a.test/", "text/html")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>5</sup> and 10<sup>-3</sup> m<sup>2</sup>", "10⁵ and 10⁻³ m²"),
        ("H<sub>2</sub>O, x<sub><i>max</i></sub>", "H₂O, x_max"),
        ("2<sup>n</sup>, e<sup>n + 1</sup>, a<sup>b</sup>c", "2^n, e^(n + 1), a^(b)c"),
        ("the 21<sup>st</sup> Brand<sup>®</sup>", "the 21st Brand®"),
        (
            'in 1998<sup><a href="#n">1</a></sup> or <a href="#m"><sup>2</sup></a>',
            "in 1998[1] or [2]",
        ),
        ("is <del>open </del>closed, <s><b>$9</b></s> $7", "is ~~open~~ closed, ~~$9~~ $7"),
        ("<del><p>one<p>two</p></del>", "~~one~~\n~~two~~"),
        ('<span style="text-decoration: line-through">open</span> shut', "~~open~~ shut"),
        ('3<span style="vertical-align:super">2</span>', "3²"),
        ("<q>Hi</q> <ruby>漢<rt>kan</rt></ruby>", "“Hi” 漢(kan)"),
        ("<li><input type=checkbox checked disabled> done<li><input type=checkbox>a", "☑ done\na"),
        ('<h2>Eggs <a href="/edit">[edit]</a></h2><h2><a href="#e">Edit</a></h2>', "Eggs\nEdit"),
        ('Well done <img alt="🎉" src="e.png">', "Well done 🎉"),
        ('<h2>Nests<a class="headerlink" href="#nests">¶</a></h2>', "Nests"),
        ('<h2><a href="/a#c"><span>#</span></a> C#</h2>', "C#"),
        ('<h2><a href="#nests">Nests</a></h2>', "Nests"),
        ('<h2>Nests</h2><span class="mw-editsection">[<a href="/e">edit</a>]</span>', "Nests"),
        ('<a href="/b">Owls<span class="sr-only"> (opens in a new tab)</span></a>', "Owls"),
        ('<table><tr><td><span style="display:none">007</span>7<td><i title="Yes"></i>', "7 Yes"),
        ("<div><button>Copy</button>Owls</div><p>Press <button>Save</button>", "Owls\nPress Save"),
    ],
)
def test_the_text_says_what_a_browser_shows(html, text):
    assert page_of(html).text == text


@pytest.mark.parametrize(
    "formula",
    [
        f'<span><span>{MATHML}</span><span class="katex-html"><span>x</span>2</span></span>',
        f'<span><span style="display:none">{MATHML}</span><img class="mwe-math-fallback-image"'
        ' alt="x_i^2" src="x.svg"></span>',
        '<span class="MathJax_Preview">x2</span><script type="math/tex">x_i^2</script>',
        r'<span class="math notranslate">\(x_i^2\)</span>',
        '<img class="latex" alt="x_i^2" src="x.png">',
        r'<math alttext="{\displaystyle x_i^2}"><mi>x</mi></math>',
        "<math><msubsup><mi>x</mi><mi>i</mi><mn>2</mn></msubsup></math>",
    ],
)
def test_a_formula_stands_once_as_tex(formula):
    page = page_of(f"<p>So {formula} holds.</p>")
    assert (page.text, markdown_of(page)) == ("So $x_i^2$ holds.", "So $`x_i^2`$ holds.")


def test_mathml_keeps_its_fractions_and_roots():
    html = "<math><mfrac><mn>1</mn><msqrt><mi>n</mi><mo>+</mo><mn>2</mn></msqrt></mfrac></math>"
    assert page_of(html).text == r"$\frac{1}{\sqrt{n+2}}$"


@pytest.mark.parametrize(
    "html",
    [
        '<pre><span class="linenos">1</span>if a:\n<span class="linenos">2</span>\n'
        '<span class="linenos">3</span>  <b>b</b><i>c</i></pre>',
        '<pre><span style="user-select:none">1</span>if a:\n\n  bc<button>Copy</button></pre>',
        '<pre><span class="line">if a:</span><span class="line"></span>'
        '<span class="line">  bc</span></pre>',
        '<pre><span class="line">if a:</span>\n<span class="line"></span>\n'
        '<span class="line">  bc</span></pre>',
        "<pre><div>if a:</div><div><br></div><div>  bc</div></pre>",
        "<pre>if a:<br><br>  bc</pre>",
        "<pre><ol><li>if a:</li><li></li><li>  bc</li></ol></pre>",
        '<div class="code" style="white-space:pre">if a:\n\n  <i>b</i><i>c</i></div>',
        "<table>\n"
        + "".join(
            f'<tr>\n <td class="blob-num">{n}</td>\n <td class="blob-code">{code}</td>\n</tr>\n'
            for n, code in enumerate(["if a:", "", "  bc"], 1)
        )
        + "</table>",
        "<table><tr><td><pre>1\n2\n3</pre></td><td><div><pre>if a:\n\n  bc</pre></div></table>",
        '<div><pre>if a:\n\n  bc</pre><div class="line-numbers"><b>1</b><br>2<br>3</div></div>',
    ],
)
def test_code_is_as_its_author_typed_it(html):
    assert markdown_of(page_of(html)) == "```\nif a:\n\n  bc\n```"


def test_numbers_that_are_part_of_the_code_or_of_a_table_stay():
    html = '<pre><span class="mi">1</span> a\n<span class="mi">2</span> b</pre>'
    assert page_of(f"{html}<table><tr><td>7<td><pre>c</pre></table>").text == "1 a\n2 b\n7\nc"


def test_a_link_keeps_the_words_that_only_screen_readers_get():
    (link,) = page_of('<a href="/b">More<span class="sr-only"> on owls</span></a>').links
    assert link.anchor == "More on owls"
