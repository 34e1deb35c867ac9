"""The names of the rows, and where their peers are kept. It needs no package."""

import os
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = Path(os.environ.get("PEERS_TARGET") or HERE / "target").resolve()
# CmdStan, and a Python with PyMC and nutpie.
CONDA = TARGET / "conda"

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
DISCRETE = ["D1-8", "D1-1000", "D2-8", "D2-1000", "D3-1000", "D3-2000", "D4-200", "D4-1000", "D5"]
ANALYSES = ["D6", "D7", "D8", "D9"]
GRADIENTS = [f"G-{name}" for name in POSTERIORS]
ROWS = [row for group in (*WALKS, DISCRETE, ANALYSES, GRADIENTS) for row in group]
