"""An application with a Whoosh index of its own, which gains a field for what its photos show.

python examples/whoosh_host.py PHOTOS "shows:cat ANDNOT shows:person"
"""

import sys
from pathlib import Path

from whoosh.fields import ID, Schema
from whoosh.filedb.filestore import RamStorage
from whoosh.qparser import QueryParser

from fwt_search import Tagger, WordsField, exact_exclusions

tagger = Tagger()
index = RamStorage().create_index(Schema(name=ID(stored=True), shows=WordsField(tagger)))
with index.writer() as writer:
    for file in sorted(Path(sys.argv[1]).iterdir()):
        if file.suffix in (".jpg", ".png"):
            writer.add_document(name=file.name, shows=tagger.words(file.read_bytes()))

query = QueryParser("shows", index.schema).parse(sys.argv[2])
with index.searcher() as searcher:
    for hit in searcher.search(exact_exclusions(query), limit=None):
        print(f"{hit.score:.2f} {hit['name']}")
