from contextlib import closing

from benchmarks.support.commands import scrapy
from benchmarks.support.pages import page, text
from benchmarks.support.web import Answer
from crawler.storage.skipped import skipped_files
from crawler.storage.sqlite import SqliteStore
from tests.support.pdfs import BROKEN, ENCRYPTED, SCANNED, pdf, printed

PAPER = pdf(
    printed("Marsh birds", 750, 20) + printed(text("birds", "paper")),
    links={"/from-pdf": "70 745 200 770"},
)


def as_pdf(data):
    return Answer(data, content_type="application/pdf")


def test_documents_are_judged_exported_and_mined_for_links(serve, crawl, tmp_path):
    web = serve(fallback=lambda path: page("birds", path) if "from" in path else None)
    plain, markdown = text("birds", "notes"), f"# Owls\n\n{text('birds', 'owls')} [more](/from-md)"
    web.pages = {
        "/paper.pdf": as_pdf(PAPER),
        "/cars.pdf": as_pdf(pdf(printed(text("cars", "paper")))),
        "/notes.txt": Answer(f"{plain}\n{web.url}/from-text", content_type="text/plain"),
        "/owls.md": Answer(markdown, content_type="application/octet-stream"),
        "/locked.pdf": as_pdf(ENCRYPTED),
        "/scan.pdf": as_pdf(SCANNED),
        "/cut.pdf": as_pdf(BROKEN),
        "/nothing": Answer(status=204),
    }
    web.pages["/"] = page("cars", "front", [*web.pages, "/atlas.docx", "/LICENSE.txt"])
    run = crawl(seeds=web.url, JOBDIR=tmp_path / "job")
    documents = ["/notes.txt", "/owls.md", "/paper.pdf"]
    assert run.paths == ["/from-md", "/from-pdf", "/from-text", *documents]
    with closing(SqliteStore(tmp_path / "job", writable=False)) as store:
        causes = {file.url.removeprefix(web.url): file.cause for file in skipped_files(store)}
    assert causes == {
        "/atlas.docx": "a .docx file",
        "/LICENSE.txt": "a licence or a file for programs",
        "/locked.pdf": "PDF: encrypted",
        "/scan.pdf": "PDF: scanned, with no text",
        "/cut.pdf": "PDF: broken",
        "/nothing": "an empty response",
    }


def test_documents_are_examples_and_can_be_judged(serve, in_process, tmp_path):
    web = serve({"/paper": as_pdf(PAPER), "/locked": as_pdf(ENCRYPTED)})
    (tmp_path / "paper.pdf").write_bytes(PAPER)
    (tmp_path / "scan.pdf").write_bytes(SCANNED)
    in_process("train", tmp_path / "model", "--examples", tmp_path / "paper.pdf")
    inputs = tmp_path / "paper.pdf", f"{web.url}/paper", tmp_path / "scan.pdf", f"{web.url}/locked"
    items = scrapy("judge", tmp_path / "model", *inputs, "-s", "DOWNLOAD_DELAY=0").items
    assert [(item["title"], item["relevant"]) for item in items[:2]] == [("Marsh birds", True)] * 2
    assert "scanned" in items[2]["error"] and "encrypted" in items[3]["error"]
