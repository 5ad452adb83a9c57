"""Which of the keywords in XMP a person gave."""

from collections.abc import Iterable

from fwt_search.photos.metadata import Metadata
from fwt_search.photos.tags import values
from fwt_search.photos.tags.ledger import DIGIKAM, FLAT, LIGHTROOM, OWN_BRANCH, Ledger, digest, digests
from fwt_search.photos.tags.rdf import Properties

# Where darktable and digiKam keep notes to themselves, such as `darktable|changed`.
_INTERNAL = ("darktable|", "_Digikam_Internal_Tags_|")


def paths_in(xmp: Properties) -> tuple[str, ...]:
    """The hierarchical keywords of both lists, joined by `|`."""
    return values.distinct([*items(xmp, LIGHTROOM).values(), *items(xmp, DIGIKAM).values()])


def items(xmp: Properties, name: str) -> dict[str, str]:
    """Each text in one of the lists, with the keyword or the path that it stands for."""
    if name != DIGIKAM:
        return {text: values.clean(text) if name == FLAT else joined(text.split("|")) for text in xmp.texts(name)}
    # digiKam's separator may be part of a name, which Lightroom's spelling of the same path then shows.
    known = {path.replace("|", "/"): path for path in items(xmp, LIGHTROOM).values()}
    return {text: known.get(text) or joined(text.split("/")) for text in xmp.texts(name)}


def joined(path: Iterable[str]) -> str:
    return "|".join(filter(None, map(values.clean, path)))


def levels(paths: Iterable[str]) -> set[str]:
    return {level for path in paths for level in path.split("|")}


def leaf(path: str) -> str:
    return path.rpartition("|")[2]


def is_guess(path: str) -> bool:
    return path.partition("|")[0].lower() == OWN_BRANCH


def flattened_guesses(xmp: Properties, ledger: Ledger | None) -> set[str]:
    """The flat keywords that an editor made of our branch. An export may have those and no hierarchy."""
    flat, paths = values.distinct(xmp.texts(FLAT)), paths_in(xmp)
    branch = [path for path in (*paths, *flat) if is_guess(path)]
    if ledger is None or not ledger.guesses:
        found = levels(branch)
    elif any(map(is_guess, flat)) or (digests(map(leaf, branch)) or ledger.guesses) <= digests(flat):
        found = {OWN_BRANCH, *map(leaf, branch)}
    else:
        return set()  # An editor flattens them all, so the user has added those that are here.
    found |= {word for word in flat if ledger and digest(word) in ledger.ever_guessed and found}
    return {*found, *branch} - levels(path for path in paths if not is_guess(path))


def typed(xmp: Properties, ledger: Ledger | None) -> Metadata:
    """`keywords` and `hierarchical`, without what we or an editor added."""
    flat, paths = values.distinct(xmp.texts(FLAT)), paths_in(xmp)
    internal = [path for path in (*paths, *flat) if path.startswith(_INTERNAL)]
    theirs = [path for path in paths if not (is_guess(path) or path in internal)]
    added = ({*internal, *levels(internal)} - levels(theirs)) | flattened_guesses(xmp, ledger)
    if ledger and ledger.mirrored:
        in_digikam = set(items(xmp, DIGIKAM).values())
        theirs = [path for path in theirs if digest(path) not in ledger.mirrored or path in in_digikam]
    gone = _removed_in_immich(xmp, ledger, (*flat, *theirs)) if ledger and ledger.guesses else set()
    return _with_leaves([x for x in flat if x not in added and x not in gone], [x for x in theirs if x not in gone])


def _removed_in_immich(xmp: Properties, ledger: Ledger, words: Iterable[str]) -> set[str]:
    """It saves all tags, ours too, in digiKam's list alone. So a copy of ours that is missing there was removed."""
    listed = [f"/{text}/" for text in values.distinct(xmp.texts(DIGIKAM))]
    if not any(text.startswith(f"/{OWN_BRANCH}/") for text in listed):
        return set()
    copies = (word for word in words if digest(word) in ledger.keywords)
    return {word for word in copies if not any(f"/{word.replace('|', '/')}/" in text for text in listed)}


def followed(photo: Metadata, sidecar: Metadata, ledger: Ledger) -> Metadata:
    """The photo's keywords as they are now, with what the user has added to our copy of them or removed from it."""

    def merged(now: tuple[str, ...], copy: tuple[str, ...]) -> list[str]:
        kept = [word for word in now if word in copy or digest(word) not in ledger.keywords]
        return kept + [word for word in copy if digest(word) not in ledger.keywords]

    flat = merged(photo.keywords, sidecar.keywords)
    # A path of one level has the digest of the flat keyword, and stays as long as that does.
    paths = [*merged(photo.hierarchical, sidecar.hierarchical), *(x for x in photo.hierarchical if x in flat)]
    return _with_leaves(flat, paths)


def _with_leaves(flat: list[str], paths: list[str]) -> Metadata:
    return Metadata(keywords=values.distinct([*flat, *map(leaf, paths)]), hierarchical=values.distinct(paths))
