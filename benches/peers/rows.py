"""The names of the rows, and where their peers are kept. It needs no package."""

import os
from itertools import chain
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = Path(os.environ.get("PEERS_TARGET") or HERE / "target").resolve()
# CmdStan, and a Python with PyMC and nutpie.
CONDA = TARGET / "conda"
# The variable of the environment that carries --every-metric.
EVERY_METRIC = "PEERS_EVERY_METRIC"

# The models of ../common/posteriors.rs, and their files in the folder that POSTERIORS names.
POSTERIORS = {
    "schools": None,
    "kidiq": "kidiq.json",
    "garch": "garch.json",
    "mixture": "low_dim_gauss_mix.json",
    "ark": "arK.json",
    "lynx": "hudson_lynx_hare.json",
    "gp": "gp_pois_regr.json",
    "diamonds": "diamonds.json",
    "radon": "radon_mn.json",
    "irt": "irt_2pl.json",
    "volatility": "volatility.json",
}

WALKS = [[f"W{n}{variant}" for n in range(1, 5)] for variant in ("", "-f32", "-ess", "-scalar")]
TOURS = ["W1-p2", "W2-p2"]
DISCRETE = [
    *("D1-8", "D1-1000", "D2-8", "D2-1000"),
    *("D3-1000", "D3-2000", "D3-1000-lu", "D3-2000-lu"),
    *("D4-200", "D4-1000", "D4-200-mixing", "D4-1000-mixing", "D5"),
]
ANALYSES = ["D6", "D7", "D8", "D9"]
GRADIENTS = [f"G-{name}" for name in POSTERIORS]
SAMPLING = [f"S-{name}" for name in POSTERIORS]
CALLS = ["C-twenty-modes", "C-eggbox", "C-ark", "C-lynx"]
# The groups that have a geometric mean.
GROUPS = [*WALKS, GRADIENTS, SAMPLING, CALLS]
ROWS = [*chain(*WALKS), *TOURS, *DISCRETE, *ANALYSES, *GRADIENTS, *SAMPLING, *CALLS]


def data_name(row: str) -> str | None:
    """The file that a row reads from the folder that POSTERIORS names, if it reads one."""
    return POSTERIORS.get(row.partition("-")[2])


def data_file(model: str, scratch: Path) -> Path:
    """A model with no data gets an empty file in `scratch`, since the peers want one."""
    if name := POSTERIORS.get(model):
        return Path(os.environ["POSTERIORS"], name)
    empty = scratch / "empty.json"
    empty.write_text("{}")
    return empty
