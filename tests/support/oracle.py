"""What a library holds, in a form that is equal for two libraries exactly when a user could not tell them apart."""

from fwt_search import Library

QUERIES = ("tiger", "walrus", "tiger -river", "text:field", "riv*", "seen:river", "-walrus")


def contents(library, queries=QUERIES):
    """Without ids, which depend on the order of events."""
    status = library.status()
    return {
        "photos": library.sql("SELECT * EXCLUDE (photo, id) FROM photos ORDER BY path"),
        "words": library.sql("SELECT path, word, probability, seen FROM annotations ORDER BY ALL"),
        "hits": {query: sorted((hit.path, hit.score) for hit in library.search(query)) for query in queries},
        "copies": sorted(sorted(copy.path for copy in group) for group in library.duplicates()),
        "skipped": [file.path for file in status.skipped],
        "outdated": status.outdated,
    }


def afresh(path, *folders, model=None, queries=QUERIES, **options):
    with Library(path, model=model) as library:
        library.index(*folders, **options)
        return contents(library, queries)
