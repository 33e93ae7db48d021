"""Tables of driver mutations."""

from sigatlas.files import InputFile
from sigatlas.names import loose, tidy
from sigatlas.reading.detecting import find_roles
from sigatlas.reading.numbers import is_blank
from sigatlas.reading.sheets import read_sample_table

_GENE = {"gene": "hugosymbol (driver)?genes?(symbol|name)? symbol drivers?"}


def read_genes(file: InputFile) -> dict[str, set[str]]:
    """Each sample's genes. A cell may list several, and a gene keeps its first spelling."""
    table = read_sample_table(file, "a table of drivers needs the columns sample and gene", _GENE)
    cells = table.column(find_roles(_GENE, list(map(loose, table.header)))["gene"])
    spellings: dict[str, str] = {}
    genes: dict[str, set[str]] = {}
    for sample, cell in zip(table.samples, cells, strict=True):
        names = map(tidy, cell.replace(";", ",").split(","))
        own = (name for name in names if not is_blank(name) and name.lower() != "none")
        genes.setdefault(sample, set()).update(spellings.setdefault(n.upper(), n) for n in own)
    return genes
