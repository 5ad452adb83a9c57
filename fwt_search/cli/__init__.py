"""The command line: a thin shell over `Library`. Each command imports what it needs, so that all start quickly."""

from fwt_search.cli.app import main as main
