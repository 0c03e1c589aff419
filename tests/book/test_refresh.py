"""What booktools.refresh stores."""

import nbformat

from booktools.notebooks import cells
from booktools.refresh import refresh


def test_a_cell_tagged_remove_output_runs_but_stores_nothing(tmp_path):
    hidden = nbformat.v4.new_code_cell("x = 2\nx", metadata={"tags": ["remove-output"]})
    shown = nbformat.v4.new_code_cell("print(x)")
    path = tmp_path / "new.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[hidden, shown]), path)
    refresh(path)
    *_, hidden, shown = cells(path, "code")
    assert hidden["outputs"] == []
    assert [output["text"] for output in shown["outputs"]] == [["2\n"]]
