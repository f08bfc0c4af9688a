"""Getting NASA's C-MAPSS data, which is not shipped."""

import gzip
import io
import logging
import zipfile
import zlib
from pathlib import Path, PurePosixPath

import pooch

from refmodel import files, limits
from refmodel.errors import InputError
from refmodel.names import listing
from refmodel.progress import DownloadBar

URLS = (
    "https://data.nasa.gov/docs/legacy/CMAPSSData.zip",
    "https://zenodo.org/records/15346912/files/CMAPSSData.zip",
)
SHA256 = "74bef434a34db25c7bf72e668ea4cd52afe5f2cf8e44367c55a82bfd91a5a34f"
NAMES = tuple(f"{kind}_FD00{subset}.txt" for subset in "1234" for kind in ("train", "test", "RUL"))
CREDIT = "C-MAPSS is simulated data by Saxena, Goebel, Simon and Eklund (2008), NASA Prognostics Center of Excellence."
_ZIP, _RETRIES = "CMAPSSData.zip", 2
_LARGEST = 2**28  # Bytes unpacked; the data has 45 million.


def fetch(folder: files.PathLike | None = None, source: files.PathLike | None = None) -> Path:
    """The folder with the twelve text files. `source` is a local zip or folder, or a mirror's URL."""
    cache = Path(pooch.os_cache("refmodel"))
    target = Path(folder) if folder is not None else cache / "cmapss"
    if source is None and all((target / name).exists() for name in NAMES):
        return target
    if source is None or "://" in str(source):
        source = _download(URLS if source is None else (str(source),), cache)
    try:
        found = _from_folder(Path(source)) if Path(source).is_dir() else _from_zip(Path(source), 2)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{source} cannot be read: {error}. Name NASA's CMAPSSData.zip, or a folder of its files."
        ) from None
    if absent := [name for name in NAMES if name not in found]:
        raise InputError(f"{source} lacks {listing(absent, 4)}. Name NASA's CMAPSSData.zip, or a folder of its files.")
    for name in NAMES:
        if not (target / name).exists() or (target / name).read_bytes() != found[name]:
            with files.replacing(target / name) as draft:
                draft.write_bytes(found[name])
    return target


def _download(urls: tuple[str, ...], cache: Path) -> str:
    pooch.get_logger().setLevel(logging.ERROR)
    failures = []
    for url in urls:
        try:
            store = pooch.create(
                cache, "", registry={_ZIP: f"sha256:{SHA256}"}, urls={_ZIP: url}, retry_if_failed=_RETRIES
            )
            return store.fetch(_ZIP, downloader=pooch.HTTPDownloader(progressbar=DownloadBar(), timeout=30))
        except OSError as error:
            answer = getattr(error, "response", None)
            cause = type(error).__name__ if answer is None else f"HTTP {answer.status_code} {answer.reason}"
            failures.append(f"{url}: {cause}")
        except ValueError:  # How pooch refuses a file with another hash.
            failures.append(f"{url}: the checksum differs")
    raise InputError(
        f"the download failed ({'; '.join(failures)}). Get CMAPSSData.zip another way, and give it to --from."
    )


def _from_zip(source: Path | io.BytesIO, depth: int) -> dict[str, bytes]:
    """One of NASA's downloads wraps the zip in another."""
    found = {}
    with zipfile.ZipFile(source) as archive:
        limits.at_most(sum(m.file_size for m in archive.infolist()), _LARGEST, "bytes unpacked", "Is this C-MAPSS?")
        for member in archive.namelist():
            name = PurePosixPath(member).name
            if name in NAMES:
                found[name] = archive.read(member)
            elif name == _ZIP and depth > 1:
                return _from_zip(io.BytesIO(archive.read(member)), depth - 1)
    return found


def _from_folder(folder: Path) -> dict[str, bytes]:
    found = {}
    for path in folder.rglob("*_FD00?.txt*"):
        if (name := path.name.removesuffix(".gz")) in NAMES:
            with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
                found[name] = stream.read(_LARGEST + 1)
            limits.at_most(len(found[name]), _LARGEST, f"bytes in {path}", "Is this C-MAPSS?")
    return found
