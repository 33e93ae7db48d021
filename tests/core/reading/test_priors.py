import pytest

from sigatlas.errors import InputError
from sigatlas.reading.priors import read_priors
from tests.support.scoring import COSMIC
from tests.support.simulated import file, workbook

CLEAN = "signature\tprobability\nSBS1\t1\nSBS3\t0.25\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeffPriors\r\n\r\nProbability;Signature;Note\r\n1;sbs1;\r\n;;\r\n0,25; SBS 3 ;HRD\r\n",
        '"signature","probability"\n"1","SBS1",1\n"2","SBS3",2.5e-1\n',
        "signature,prevalence\nSBS1,100%\nSBS3,25 %\nSBS1,1\n",
        workbook(Sheet=CLEAN),
    ],
    ids=range(5),
)
def test_priors_as_users_save_them(content):
    assert read_priors(file(content, "p.csv"), COSMIC) == {"SBS1": 1, "SBS3": 0.25}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("SBS1\t1\n", "columns headed"),
        (CLEAN.replace("0.25", "25"), "line 3.*SBS3 has '25'"),
        (CLEAN.replace("0.25", ""), "SBS3 has ''"),
        (CLEAN + "sbs3\t0.5\n", "SBS3 has two"),
        ("signature,probability\nSBS1,0,5\n", "more cells"),
        ("signature,probability\nRefSig3,0.5\n", "none of the signatures"),
        ("signature,prior,probability\nSBS1,1,1\n", "two columns"),
    ],
)
def test_bad_priors_name_the_cause(text, words):
    with pytest.raises(InputError, match=words):
        read_priors(file(text, "p.csv"), COSMIC)
