import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from support.needs import need_modules

from esgp_ros import EsgpError

need_modules("pooch")
from esgp_ros.bench import downloads  # noqa: E402

NAME, CONTENT = "cmu/bvh/walk.bvh", b"HIERARCHY\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A local stand-in for the mirror, which holds one file; the data folder starts empty."""
    served = tmp_path / "mirror/owner/name/abc/a folder/walk.bvh"
    served.parent.mkdir(parents=True)
    served.write_bytes(CONTENT)
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    )
    server.served = served
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    source = downloads.RemoteFile(
        "owner/name", "abc", "a folder/walk.bvh", hashlib.sha256(CONTENT).hexdigest()
    )
    monkeypatch.setattr(downloads, "SERVER", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(downloads, "sources", lambda: {NAME: source})
    monkeypatch.setenv("ESGP_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    downloads._show_credit.cache_clear()
    yield server
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once_with_its_credit(server, tmp_path, capsys):
    assert downloads.data_file(NAME) == tmp_path / "data" / NAME
    server.served.unlink()
    assert downloads.data_file(NAME).read_bytes() == CONTENT
    assert capsys.readouterr().err.count("may not be resold") == 1


def test_the_cache_is_used_when_no_folder_is_named(server, tmp_path, monkeypatch):
    monkeypatch.delenv("ESGP_DATA_DIR")
    monkeypatch.setattr(downloads.pooch, "os_cache", lambda name: tmp_path / name)
    assert downloads.data_file(NAME) == tmp_path / "esgp_ros" / NAME


def test_a_changed_download_is_refused_and_not_kept(server, tmp_path):
    server.served.write_bytes(b"other")
    with pytest.raises(EsgpError, match="wrong checksum"):
        downloads.data_file(NAME)
    assert not list((tmp_path / "data/cmu/bvh").iterdir())


def test_a_changed_local_file_is_refused_and_kept(server):
    path = downloads.data_file(NAME)
    path.write_bytes(b"edited")
    with pytest.raises(EsgpError, match="differs from the published file"):
        downloads.data_file(NAME)
    assert path.read_bytes() == b"edited"


def test_with_no_answer_the_error_says_which_file_to_put_where(server, tmp_path, monkeypatch):
    server.shutdown()
    monkeypatch.setattr(downloads, "_TIMEOUT", 0.1)
    with pytest.raises(EsgpError, match="cannot download") as caught:
        downloads.data_file(NAME)
    assert f"a%20folder/walk.bvh and save it as {tmp_path / 'data' / NAME}" in str(caught.value)


def test_the_pinned_checksums_are_those_of_the_data(data_dir):
    present = [name for name in downloads.sources() if (data_dir / name).is_file()]
    assert present
    assert all(downloads.data_file(name).samefile(data_dir / name) for name in present)
