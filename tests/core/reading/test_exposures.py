import pytest

from sigatlas.errors import InputError
from sigatlas.reading.exposures import read_exposures
from tests.support.scoring import COSMIC
from tests.support.simulated import file

SET = COSMIC.subset(["SBS1", "SBS5", "SBS7a"])


@pytest.mark.parametrize(
    "text",
    [
        "sample\tSBS1\tSBS5\nA\t10\t2.5\nB\t0\t30\n",
        "Samples,sbs5,SBS 1,SBS7a,unassigned\r\nA,2.5,10,0,4\r\n\r\nB,30,0,0,1\r\n,,,,\r\n",
        "My exposures\n\nname;SBS1;SBS5;Total\nA;10;2,5;12,5\nB;0;30;30\nTotal;10;32,5;42,5\n",
        '"SBS1" "SBS5"\n"A" 10 2.5\n"B" 0 30\n',
        "Cancer Types,Sample Names,Accuracy,SBS1,SBS5\nX,A,0.9,10,2.5\nY,B,0.8,0,30\n",
        "signature\tA\tB\nSBS1\t10\t0\nSBS5\t2.5\t30\n",
        "A\tB\nSBS1\t10\t0\nSBS5\t2.5\t30\n",
        "\ufeff,A,B,Total\nSBS5,2.5,30,32.5\nSBS1,10,0,10\n",
    ],
)
def test_one_table_as_users_save_it(text):
    found = read_exposures(file(text), SET)
    assert (found.samples, found.values.tolist()) == (["A", "B"], [[10, 2.5, 0], [0, 30, 0]])


def test_organs_and_donors():
    found = read_exposures(file("donor,sample,Organ,SBS1,SBS5\n7,1,Lung,1,2\n7,2,,3,4\n"), SET)
    assert (found.samples, found.organs, found.donors) == (["1", "2"], ["Lung", ""], ["7", "7"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sample,SBS1,SBS5,SBS40a\nA,1,2,3\n", "SBS40a is no signature of cosmic-3.1"),
        ("sample,SBS1,SBS5\nA,1,2\nB,NA,2\n", "line 3: SBS1 has 'NA'"),
        ("sample,SBS1,SBS5\nA,1,-2\n", "SBS5 has '-2'"),
        ("sample,SBS1,SBS5\nA,1,2\nB,1\n", "line 3: SBS5 has ''"),
        ("sample,SBS1,SBS5\nA,1,2\nB,1,2,3\n", "line 3: this row has more cells"),
        ("sample\tSBS1\tSBS5\nA\t1,234\t2\n", "fraction or in thousands"),
        ("sample;SBS1;SBS5\nA;1.234;2\n", "fraction or in thousands"),
        ("sample,SBS1,SBS5,sbs1\nA,1,2,3\n", "sbs1 is there twice"),
        ("sample,SBS1,SBS5\n", "needs from 1"),
        ("sample,A,B\nx,1,2\n", "names of the set's signatures"),
    ],
)
def test_a_doubtful_table_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        read_exposures(file(text), SET)


def test_rows_that_end_in_a_separator_keep_their_columns():
    found = read_exposures(file("sample,SBS1,SBS5,unassigned\nA,1,2,3,\nB,4,5,6,\n"))
    assert (found.samples, found.names) == (["A", "B"], ["SBS1", "SBS5"])
    assert found.values.tolist() == [[1, 2], [4, 5]]
