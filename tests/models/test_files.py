import os

import pytest

from models.files import atomic_write


@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_a_draft_has_no_name_that_a_kill_could_leave(tmp_path, monkeypatch, has_unnamed_files):
    if not has_unnamed_files:
        monkeypatch.setattr(os, "O_TMPFILE", 0, raising=False)  # as on a file system without it
        monkeypatch.setattr(os, "link", lambda *args, **kwargs: os.fstat(-1))
    path = tmp_path / "out.txt"
    path.write_text("earlier")
    path.chmod(0o640)
    with atomic_write(path) as file:
        file.write(b"later" * 10_000)
        assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "later" * 10_000)
    assert path.stat().st_mode & 0o777 == 0o640
