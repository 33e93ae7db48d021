from sigatlas.reading.drivers import read_genes
from sigatlas.reading.sheets import read_sheet
from tests.support.simulated import file


def test_a_missing_value_is_no_group_but_no_treatment_is():
    sheet = read_sheet(file("sample,arm\nA,#N/A\nB,nan\nC,[Not Available]\nD,None\nE,drug\n"))
    assert sheet.facts == {"arm": {"D": "None", "E": "drug"}}


def test_a_cell_may_list_genes_in_any_letter_case():
    genes = read_genes(file("sample\tgene\nA\tTP53; KRAS\nB\ttp53\nC\tN/A\nD\tNone\n"))
    assert genes == {"A": {"TP53", "KRAS"}, "B": {"TP53"}, "C": set(), "D": set()}
