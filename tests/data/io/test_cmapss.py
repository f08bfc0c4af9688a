import hashlib
import io
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from refmodel.data.io import cmapss


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


ARCHIVE = zipped({name: name for name in cmapss.NAMES} | {"../escape.txt": "no"})


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Stands in for NASA on loopback, and lists the paths asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    (tmp_path / "good.zip").write_bytes(ARCHIVE)
    (tmp_path / "bad.zip").write_bytes(ARCHIVE + b"x")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{http.server_port}"
        monkeypatch.setattr("time.sleep", lambda _: None)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(cmapss.pooch, "os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setattr(cmapss, "URLS", (f"{url}/gone.zip", f"{url}/good.zip"))
        monkeypatch.setattr(cmapss, "SHA256", hashlib.sha256(ARCHIVE).hexdigest())
        yield url, asked
        http.shutdown()


def test_a_download_tries_the_mirror_and_is_cached(server, reasoner):
    folder = Path(reasoner("fetch cmapss").stdout.strip())
    assert (folder / "RUL_FD004.txt").read_text() == "RUL_FD004.txt"
    reasoner("fetch cmapss -o elsewhere")
    assert server[1] == ["/gone.zip"] * 3 + ["/good.zip"]


def test_a_failed_download_names_the_status(server, reasoner):
    assert "HTTP 404" in reasoner(f"fetch cmapss --from {server[0]}/gone.zip", 2).stderr


def test_a_wrong_checksum_is_refused(server, reasoner):
    assert "checksum differs" in reasoner(f"fetch cmapss --from {server[0]}/bad.zip -o out", 2).stderr
    assert not Path("out").exists()


def test_a_local_zip_or_folder_needs_no_network(reasoner):
    Path("nasa.zip").write_bytes(zipped({"6. Turbofan/CMAPSSData.zip": ARCHIVE}))
    reasoner("fetch cmapss --from nasa.zip -o first/data")
    reasoner("fetch cmapss --from first -o second")
    assert sorted(path.name for path in Path("second").iterdir()) == sorted(cmapss.NAMES)
    assert not Path("first/escape.txt").exists()
