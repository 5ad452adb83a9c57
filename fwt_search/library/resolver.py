"""What a search is told about pixels. Each answer imports its own arithmetic, so a keyword search stays light."""

from dataclasses import dataclass

from fwt_index.query import Like, Scanner
from fwt_index.records import Docs, ModelInfo
from fwt_index.storage import IdSet, Store
from fwt_search.models.library_model import LibraryModel
from fwt_search.models.stored import on_rows


@dataclass(frozen=True)
class LibraryResolver:
    store: Store
    models: LibraryModel
    read_files: bool
    within: IdSet | None = None

    def scanner(self, model: ModelInfo, term: str, *, is_own: bool) -> Scanner | None:
        from fwt_search.teaching.word_model import scanner_of

        annotator = self.models.stored(model)
        scan = scanner_of(self.store, annotator, term) if is_own else annotator.scanner(term)
        return scan and on_rows(scan, annotator)

    def likeness(self, model: ModelInfo, like: Like) -> Scanner:
        from fwt_search.browsing.likeness import likeness_scanner

        return likeness_scanner(self.store, self.models.stored(model), like, self.read_files, self.within)

    def spare_copies(self, docs: Docs) -> Docs:
        from fwt_search.browsing.copies import spare_copies

        return spare_copies(self.store, docs)
