"""What a stored library must go on saying. None of it needs a model, so a later default model changes nothing."""

from pathlib import Path

from fwt_search import Library

FOLDER = Path(__file__).parents[1] / "stored" / "libraries"
QUERIES = (
    "animal",
    "person -astronaut",
    "coffee OR rocket",
    "Smudge",
    "text:pruhonice",
    'text:"morning espresso"',
    "keyword:nasa",
    "date:2019",
    "folder:trips",
    "espr*",
    "-cat",
)


def results_of(path):
    with Library(path, create=False, offline=True) as library:
        photos = [library.show(hit) for hit in library.search()]
        return {
            "photos": [[x.id, x.width, x.height, str(x.taken), list(x.keywords), x.annotations] for x in photos],
            "searches": {query: [[x.id, round(x.score, 4)] for x in library.search(query)] for query in QUERIES},
            "topics": library.sql("SELECT count(*) AS n FROM topics")[0]["n"],
            "taught": [word.word for word in library.taught()],
            "thumbnails": [len(library.thumbnail(x.id)) for x in photos if x.path is None],
        }
