-- A new library's tables. Each change here needs a migration in `migrations.py` that makes the same in an old one.

-- One row. Each commit puts a random name in front of `version`, and the oldest names drop off its end.
-- The numbers count what has been handed out, and never go back.
CREATE TABLE state (
    version VARCHAR, next_id INTEGER, next_picture INTEGER, next_doc INTEGER,
    dead_docs INTEGER,  -- replaced or removed since their postings were last purged
    generation INTEGER, -- grows with each change of model
    model VARCHAR,      -- JSON
    migrations VARCHAR[],
    code_file VARCHAR, summary_file VARCHAR, next_row INTEGER, -- where frames are written. The two have the same rows
    ocr BOOLEAN,        -- whether indexing reads the writing in pictures
    has_writing BOOLEAN -- whether the table `writing` has rows
);
INSERT INTO state VALUES (uuid(), 1, 0, 0, 0, 0, NULL, NULL, NULL, NULL, 0, false, false);

CREATE TABLE roots (path VARCHAR, exclude VARCHAR[], offline BOOLEAN);
CREATE TABLE skipped (path VARCHAR, reason VARCHAR, signature BIGINT);
CREATE TABLE pages (path VARCHAR); -- HTML and Markdown files that show images
CREATE TABLE supplied_texts (path VARCHAR, text VARCHAR); -- until the photo at that path has taken it

-- `encoding` is the picture's latest. An encoding has the number of the first doc that had it.
CREATE TABLE pictures (picture INTEGER, fingerprint BLOB, encoding INTEGER);

-- An encoding's frames are neighbouring rows of one file. Those of a photo that this model annotated are in `code_file`.
CREATE TABLE frames (
    encoding INTEGER, file VARCHAR, row INTEGER, quality VARCHAR, time DOUBLE, page INTEGER, tile DOUBLE[]
);

-- Each frame whose writing has been read, and its lines in reading order. They belong to no encoding or model.
CREATE TABLE readings (picture INTEGER, time DOUBLE, page INTEGER, problem VARCHAR);
CREATE TABLE writing (
    picture INTEGER, time DOUBLE, page INTEGER, line INTEGER, text VARCHAR, confidence DOUBLE, box DOUBLE[]
);

-- A file of codes or summaries is listed before it is made, and until it is deleted. Summaries have no identity.
CREATE TABLE vector_files (file VARCHAR, code_identity VARCHAR);

-- The CRC-32 of each row that was written to a file in `vectors/`.
CREATE TABLE checksums (file VARCHAR, row INTEGER, checksum UINTEGER);

-- The photos that searches find, in order of `doc`. `records.py` declares the other columns.
-- `moments` is packed by `moments.py`, and is null for a photo that is one plain frame.
CREATE TABLE photos (doc INTEGER, picture INTEGER, encoding INTEGER, generation INTEGER, moments BLOB, {record});
CREATE TABLE vanished (id INTEGER, picture INTEGER, path VARCHAR, supplied_text VARCHAR);

-- Keyed by content and by spelling, so that they outlast moves and models.
CREATE TABLE corrections (fingerprint BLOB, term VARCHAR, present BOOLEAN);

-- What is kept of each corrected picture, so that it teaches even when it is not in the library. `code` is in Base64.
CREATE TABLE examples (fingerprint BLOB, path VARCHAR, code_identity VARCHAR, code VARCHAR);

-- Taught and learned words. Their postings cover the docs before `scored`, and lie over the model's.
CREATE TABLE own_words (
    word VARCHAR, is_new BOOLEAN, learned BOOLEAN, revision VARCHAR, generation INTEGER, scored INTEGER, weights VARCHAR
);
CREATE TABLE own_postings (word VARCHAR, doc INTEGER, probability USMALLINT);

-- Every word that any model of this library has had. `place` is its place in the present model's vocabulary.
CREATE TABLE words (id INTEGER, word VARCHAR, place INTEGER);
CREATE TABLE lexicon (json VARCHAR);

-- Probabilities count in 4,000ths. `change` is `fused` XOR `seen`, so mostly 0. `written` is 1 for a word in a
-- sentence and 2 for one in the keywords: if the model does not see it as well, both probabilities are 0.
CREATE TABLE postings (word INTEGER, doc INTEGER, fused USMALLINT, change USMALLINT, written UTINYINT);
CREATE VIEW all_postings AS SELECT word, doc, xor(fused, change) AS seen, fused, written FROM postings;

-- Each doc's words by their spelling, with the user's own in place of the model's.
CREATE VIEW word_postings AS
    SELECT words.word, p.doc, seen, fused FROM all_postings AS p JOIN words ON id = p.word
    ANTI JOIN own_postings AS own ON own.word = words.word AND own.doc = p.doc
    WHERE (seen > 0 OR fused > 0) AND words.word NOT IN (SELECT word FROM own_words WHERE is_new OR learned)
    UNION ALL SELECT word, doc, probability, probability FROM own_postings WHERE probability > 0;

CREATE TABLE text_segments (
    name VARCHAR, start INTEGER, stop INTEGER, count INTEGER, words INTEGER, checksum UBIGINT, modified_ns BIGINT
);

-- The model's own tables, and what it says of each doc besides words. A topic's probability counts in 4,000ths too.
CREATE SCHEMA model;
CREATE SCHEMA annotations;
