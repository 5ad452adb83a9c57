"""From a query to its photos: the evidence for each term, set algebra, scans of the codes, and facets."""
