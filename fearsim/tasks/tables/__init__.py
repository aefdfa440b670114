"""Users' tables: from a file to cells, and from cells to trials and observations."""
