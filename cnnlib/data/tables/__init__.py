"""Tables: from a file as people save them, to the numbers that a network takes."""

from cnnlib.data.tables.encoding import Rows, TableEncoding
from cnnlib.data.tables.table import Table, read_table

__all__ = ["Rows", "Table", "TableEncoding", "read_table"]
