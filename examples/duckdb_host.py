"""An application with a DuckDB database of its own, which joins its table to a search with an exclusion.

python examples/duckdb_host.py PHOTOS WORD EXCLUDED_WORD
"""

import sys
from pathlib import Path

import duckdb

from fwt_search import DuckDBWords, Tagger

connection = duckdb.connect()
connection.execute("CREATE TABLE products (id BIGINT, name VARCHAR)")

tagger = Tagger()
words = DuckDBWords(connection, tagger)
for number, file in enumerate(sorted(Path(sys.argv[1]).iterdir())):
    if file.suffix in (".jpg", ".png"):
        connection.execute("INSERT INTO products VALUES (?, ?)", [number, file.name])
        words.put(number, tagger.words(file.read_bytes()))

query = "SELECT score, name FROM fwt_search(?, excluded := ?) JOIN products USING (id) ORDER BY score DESC"
for score, name in connection.execute(query, [[sys.argv[2]], [sys.argv[3]]]).fetchall():
    print(f"{score:.2f} {name}")
