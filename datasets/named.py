"""The public data sets, by name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from ..methods.support.checks import checked
from ..methods.support.errors import InputError
from ..methods.support.memory import TooLargeError
from . import parsers, store
from .bundled import MOVIELENS_CITATION
from .dataset import SPLITS, UNTIMED_SPLITS, About, Contents, Source, require_fingerprint
from .errors import DAMAGED_ARCHIVE


@dataclass(frozen=True, kw_only=True, eq=False)
class Edition(About):
    """A named set's description, and how to find, check and read a copy of it.

    `copies` are the names that a copy may have, the download's first, and `members` the files read in a folder.
    """

    copies: tuple[str, ...]
    members: tuple[str, ...]
    parser: Callable[[Path, bool], Contents]
    url: str | None = None
    known_hash: str | None = None
    fingerprint: str | None = None
    splits: tuple[str, ...] = SPLITS
    one_unit: bool = True


def _movielens(copies: tuple[str, ...], lowest: float, sharing: str = "no redistribution.", **rest: Any) -> Edition:
    terms = f"GroupLens: research use with acknowledgement; no commercial use without permission; {sharing}"
    url = f"https://files.grouplens.org/datasets/movielens/{copies[0]}"
    return Edition(copies=copies, url=url, value_range=(lowest, 5.0), terms=terms, citation=MOVIELENS_CITATION, **rest)


def _monti(name: str, file: str, lowest: float, **rest: Any) -> Edition:
    return Edition(
        copies=(f"{name}.mat",),
        members=("*.mat",),
        parser=parsers.monti,
        value_range=(lowest, 5.0),
        terms="The 3,000 x 3,000 subset of Monti, Bronstein and Bresson, who state no terms for the data.",
        citation="Monti, Bronstein and Bresson (2017). "
        "Geometric Matrix Completion with Recurrent Multi-Graph Neural Networks. NIPS.",
        url=f"https://raw.githubusercontent.com/fmonti/mgcnn/75843411c72c1a81c9c086d21cda4ec98f1d9226/Data/{name}/{file}",
        splits=("official", *UNTIMED_SPLITS),
        **rest,
    )


EDITIONS = {
    "ml100k": _movielens(
        copies=("ml-100k.zip", "ml-100k"),
        members=("u.data", "u?.test"),
        parser=parsers.movielens_100k,
        lowest=1.0,
        known_hash="sha256:50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
        fingerprint="3c725782912edeaf02a684f48ff66a5410760c3bdaf9a75feeca9ff7712ee050",
        splits=(*SPLITS, "official", "ua", "ub"),
    ),
    "ml1m": _movielens(
        copies=("ml-1m.zip", "ml-1m"),
        members=("ratings.dat",),
        parser=parsers.movielens_dat,
        lowest=1.0,
        known_hash="sha256:a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        fingerprint="162a031b9781b14c9345473dd1bf8162641cc89e5f72b6c95be35df47007cedc",
    ),
    "ml10m": _movielens(
        copies=("ml-10m.zip", "ml-10M100K", "ml-10m"),
        members=("ratings.dat",),
        parser=parsers.movielens_dat,
        lowest=0.5,
        known_hash="md5:ce571fd55effeba0271552578f2648bd",
        fingerprint="7201c6bce0d4c5750b692b019d24295270991556c3c6286e36eb26202667ec80",
    ),
    "ml_latest_small": _movielens(
        copies=("ml-latest-small.zip", "ml-latest-small"),
        members=("ratings.csv",),
        parser=parsers.movielens_csv,
        lowest=0.5,
        sharing="redistribution on the same terms. A development set: this is its 2018 edition.",
        known_hash="sha256:696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436",
        fingerprint="bff4e47423b94380656e7ac78328688eea674a4c2bd0aaa9ced42f2793bc298b",
    ),
    "coat": Edition(
        copies=("coat.zip", "coat"),
        members=("train.ascii", "test.ascii"),
        parser=parsers.coat,
        value_range=(1.0, 5.0),
        terms="CC BY-NC 4.0, as third parties state it.",
        citation="Schnabel, Swaminathan, Singh, Chandak and Joachims (2016). "
        "Recommendations as Treatments: Debiasing Learning and Evaluation. ICML.",
        url="https://www.cs.cornell.edu/~schnabts/mnar/coat.zip",
        known_hash="sha256:6073d0b515ed1f6e830e4fead66dc76ad7991a7553eaa58e228b234a9d19daed",
        fingerprint="0084a0fbcf988e76b2ff73975c21cf0616229d3e643cd2f420b282e226f2702c",
        splits=("official", *UNTIMED_SPLITS),
    ),
    "douban": _monti(
        name="douban",
        file="training_test_dataset.mat",
        lowest=1.0,
        known_hash="sha256:1f4476321cbfe0f606e7e35d0695ca15447a1b0b2c811df130109b6cb9a067ae",
        fingerprint="31d895203fe256fdd21e27375144e38ec47aa5399940c7c206cff44da146ed6c",
    ),
    "flixster": _monti(
        name="flixster",
        file="training_test_dataset_10_NNs.mat",
        lowest=0.5,
        known_hash="sha256:8b07e0387edfe7ffdccead2826bb3844ddbd9e6a8ccba264ce81a3b59b273197",
        fingerprint="20005e36905a2bf28e9a43c642b5a707d1c483ab4b933c82b3356d6fbdf0e4f2",
    ),
    "jester": Edition(
        copies=("jester-data-1.zip", "jester-data-1.xls", "jester-data-1.csv", "jester-data-1"),
        members=("jester-data-1.xls", "jester-data-1.csv"),
        parser=parsers.jester,
        value_range=(-10.0, 10.0),
        terms="Free for research use, with the citation.",
        citation="Goldberg, Roeder, Gupta and Perkins (2001). "
        "Eigentaste: A Constant Time Collaborative Filtering Algorithm. Information Retrieval 4(2).",
        url="https://goldberg.berkeley.edu/jester-data/jester-data-1.zip",
        fingerprint="9c03648f7106f44e0da8fea203d841a6937a3d1bb34a9fcc80bd06a84da1bb90",
        splits=UNTIMED_SPLITS,
    ),
    "netflix": Edition(
        copies=("netflix", "netflix.zip"),
        members=parsers.NETFLIX_FILES,
        parser=parsers.netflix,
        value_range=(1.0, 5.0),
        terms="Netflix Prize data: the terms that came with your copy apply.",
        citation="Bennett and Lanning (2007). The Netflix Prize. KDD Cup and Workshop.",
    ),
}

NETFLIX_RATINGS = 100_480_507

_CONGRESS = Field(pattern="^[SH][0-9]{1,3}$", description="S or H and a number, like S111 or H116")


@dataclass(frozen=True, kw_only=True)
class Named(Source):
    """A public set. `path` is a copy outside `MCBENCH_DATA`, and `url` a mirror to download from."""

    path: str | PathLike[str] | None = None
    url: str | None = None

    def edition(self) -> Edition:
        """The set that the options name."""
        return EDITIONS[checked("name", self.name, Literal[tuple(EDITIONS)])]

    def splits(self) -> tuple[str, ...]:
        return self.edition().splits

    def unused_options(self) -> dict[str, str]:
        local = {} if self.path is None else {"url": "dataset.path names a copy, so nothing is downloaded"}
        return super().unused_options() | local

    def read(self) -> Contents:
        edition, timed = self.edition(), self.split == "time"
        copy = self._copy(edition)
        contents = self._downloaded(edition, timed) if copy is None else _read(edition, copy, timed)
        notes = contents.notes
        if self.name == "netflix" and len(contents.observations) != NETFLIX_RATINGS:
            notes += (f"This copy is not the whole set, which has {NETFLIX_RATINGS:,} ratings",)
        return replace(contents, about=edition, notes=notes)

    def _copy(self, edition: Edition) -> Path | None:
        if self.path is not None:
            if not (path := Path(self.path).expanduser()).exists():
                raise FileNotFoundError(f"there is no file or folder {path.absolute()}")
            return path
        return store.find(edition.copies)

    def _downloaded(self, edition: Edition, timed: bool) -> Contents:
        """Not every set has a hash, so a download is kept only once it has been read."""
        if not (url := self.url or edition.url):
            raise store.NoCopyError(
                f"{self.name} has no open address. Put your copy's files ({' or '.join(edition.members)}) in "
                f"{store.data_folder() / edition.copies[0]}, or give their folder as dataset.path"
            )
        copy = store.download(url, edition.copies[0], edition.known_hash)
        try:
            return _read(edition, copy, timed)
        except TooLargeError:
            raise
        except InputError as error:
            copy.unlink()
            raise store.not_downloaded(url, copy.name, f"it is not the data ({error.__cause__ or error})") from None


@dataclass(frozen=True, kw_only=True)
class Voteview(Named):
    """The roll calls of one chamber of one United States Congress: S111 is the 111th Senate, H116 the 116th House."""

    name: str = "voteview"
    congress: Annotated[str, _CONGRESS] = "S111"

    def edition(self) -> Edition:
        file = f"{self.congress[0]}{int(self.congress[1:]):03}_votes.csv"
        return Edition(
            copies=(file,),
            members=(file,),
            parser=parsers.voteview,
            value_range=(0.0, 1.0),
            terms="Public records, compiled by Voteview, which asks for the citation. It revises its files.",
            citation="Lewis, Poole, Rosenthal, Boche, Rudkin and Sonnet. "
            "Voteview: Congressional Roll-Call Votes Database. https://voteview.com/",
            url=f"https://voteview.com/static/data/out/votes/{file}",
        )

    def read(self) -> Contents:
        contents = super().read()
        return replace(contents, notes=(f"Roll calls of {self.congress}: 1 is yea and 0 nay", *contents.notes))


def _read(edition: Edition, copy: Path, timed: bool) -> Contents:
    files = store.files_of(copy, edition.members)
    return store.cached(edition.copies[0], files, timed, lambda: _parse(edition, copy, timed))


def _parse(edition: Edition, copy: Path, timed: bool) -> Contents:
    try:
        contents = edition.parser(copy, timed)
    except TooLargeError:
        raise
    except (InputError, *DAMAGED_ARCHIVE) as error:
        raise InputError(f"{copy} is not a sound copy ({error}); replace or remove it") from error
    return replace(contents, fingerprint=require_fingerprint(contents.observations, edition.fingerprint, str(copy)))
