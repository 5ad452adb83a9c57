"""What the user should know of a search's answer."""

from collections.abc import Iterator

from fwt_index.query.matching.execution import Execution
from fwt_index.query.matching.writing import other_meanings
from fwt_index.query.tree import Term, terms
from fwt_index.records import Docs
from fwt_index.storage.id_sets import searched


def notes_on(execution: Execution, docs: Docs) -> tuple[str, ...]:
    snapshot = execution.snapshot
    keys = {leaf.text: key for (leaf, _), key in execution.keys.items() if isinstance(leaf, Term)}
    notes = [
        f"the model cannot see '{text}', so only the text was searched for it"
        for text, key in keys.items()
        if key.is_phrase and execution.scans[key] is None
    ]
    notes += [scan.scanner.note for key in keys.values() if (scan := execution.scans[key]) and scan.scanner.note]
    notes += [f"'{text}' also finds '{word}'" for text, word in meanings_of(execution).items()]
    if outdated := snapshot.photos.outdated:
        also = ", and if they have no file, add them again" if snapshot.photos.undecodable else ""
        notes.append(f"{outdated} of the photos are not annotated by this model yet: run `fwt-search index`{also}")
    return (*execution.parsing_notes, *notes, *_writing_notes(execution, docs))


def meanings_of(execution: Execution) -> dict[str, str]:
    """The terms that the model took for a word of its vocabulary."""
    scans = {leaf.text: execution.scans[key] for (leaf, _), key in execution.keys.items() if isinstance(leaf, Term)}
    return {text: scan.scanner.word for text, scan in scans.items() if scan and scan.scanner.word}


def _writing_notes(execution: Execution, docs: Docs) -> Iterator[str]:
    snapshot, state = execution.snapshot, execution.snapshot.state
    if state.has_writing:
        is_hit, among = snapshot.mask(docs), searched(snapshot, execution.options.within)
        for term, excluded in dict.fromkeys(terms(execution.query)):
            if term not in execution.in_writing(term, excluded):
                yield from other_meanings(snapshot, term, is_hit if excluded else ~is_hit, among)
    elif not state.ocr and any(term.scope == "written" for term, _ in terms(execution.query)):
        yield "the writing in this library's pictures has not been read: run `fwt-search index --ocr`"
