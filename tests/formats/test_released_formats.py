"""What a release stored must open, whole, in every later one. Never make these files again.

For a new format, add a folder and a migration. Folder 1 came from these commands on the sample web:

    scrapy train model --topic "cooking recipes" --objects examples/ingredients.txt
    scrapy train paper --examples RECIPES --counterexamples SPORT --objects examples/ingredients.txt
        -s FOCUS_FILTER=M2 -s FOCUS_DETECTOR=paper
    scrapy crawl focused -a seeds=http://town.test/ -a model=model -s FOCUS_BUDGET=20 -s JOBDIR=job
"""

import json
import lzma
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from examples import sample_web
from models.model import Model
from models.page import segment
from models.verdict import Judge

FORMATS = sorted(Path(__file__).parent.glob("[0-9]*"))
TOWN = sample_web.pages()


@pytest.mark.parametrize("name", ["model", "paper"])
@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_released_model_still_judges(folder, name):
    judge = Judge(Model.load(folder / f"{name}.npz"))
    recipes = {path for path in TOWN if path.endswith("-recipe")}
    accepted = {path for path, html in TOWN.items() if judge(segment(html)).relevant}
    assert accepted == recipes


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_released_job_goes_on_with_all_that_it_had(folder, serve, crawl, tmp_path):
    (tmp_path / "job.sqlite").write_bytes(lzma.decompress((folder / "job.sqlite.xz").read_bytes()))
    earlier = json.loads((folder / "fetched.json").read_text())
    web = serve(fallback=lambda url: TOWN.get(urlsplit(url).path))
    run = crawl(proxy=web, topic=None, JOBDIR=tmp_path, FOCUS_BUDGET=45)
    assert len(web.fetched) == 45 - len(earlier)
    assert not set(web.fetched) & set(earlier)
    assert run.paths == sorted(path for path in TOWN if path.endswith("-recipe"))
