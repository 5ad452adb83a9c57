"""`python -m fwt_search` is the command `fwt-search`."""

from fwt_search.cli import main

main()
