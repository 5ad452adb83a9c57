"""The index's types of queries and hits, under the names that `fwt_search` exports."""

from fwt_index.query import Facets as Facets
from fwt_index.query import Filter as Filter
from fwt_index.query import Hit as Hit
from fwt_index.query import Like as Like
from fwt_index.query import Query as Query
from fwt_index.query import Reason as Reason
from fwt_index.query import Term as Term
from fwt_index.records import WrittenLine as WrittenLine
