"""The index's types of queries and hits, under the names that `fwt_search` exports."""

from fwt_index.query.results import Facets as Facets
from fwt_index.query.results import Hit as Hit
from fwt_index.query.results import Reason as Reason
from fwt_index.query.tree import Filter as Filter
from fwt_index.query.tree import Like as Like
from fwt_index.query.tree import Query as Query
from fwt_index.query.tree import Term as Term
