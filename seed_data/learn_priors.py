"""Write `priors/` from the pcawg pack's training donors, who are SigNet's. See SOURCES.md."""

import sys
from pathlib import Path

from sigatlas.fitting.experience import Experience
from sigatlas.reference.tumours import PCAWG_FILES, pcawg
from sigatlas.signatures import load_set
from sigatlas_app.settings import load_settings


def main(out: Path) -> None:
    out.mkdir(exist_ok=True)
    source = load_settings().signatures()
    for type_id in PCAWG_FILES:
        tumours, _ = pcawg(source.packs, load_set(source, "cosmic-3.1", type_id))
        assert tumours.catalogues is not None
        organs = [organ or "" for organ in tumours.organs]
        newest = load_set(source, "cosmic-3.6", type_id)
        found = Experience.learn(
            tumours.signatures, tumours.exposures, tumours.catalogues, organs, newest
        )
        (out / f"{type_id}.json").write_text(found.to_json())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "priors")
