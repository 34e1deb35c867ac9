"""The rows S-schools to S-volatility: seconds to 10,000 effective draws of the worst parameter.

An effective size is that of a parameter's mean. A peer pays for the warm-up of one chain, and its
time for drawing is scaled to the goal. We ask for the goal and pay for the whole run, however far it
goes past that. A seed that withholds any error bar counts as never finishing.
"""

import json
import os
from itertools import product
from pathlib import Path
from statistics import fmean, median_low

import numpy as np
from arviz_stats.base import array_stats

import cmdstan
import nutpie_peer
import parameters
from measure import GOAL, MAX_ERRORS, OURS, Array, Rust, Times, WrongAnswer, note, require_close
from rows import EVERY_METRIC, data_file

PEERS = {"stan": cmdstan, "nutpie": nutpie_peer}
CHAINS = 4
# The draws of each chain. Fewer would make the least of many effective sizes too low by chance.
DRAWS = {"lynx": 2500, "diamonds": 2500, "irt": 2500, "volatility": 2500}
USUAL_DRAWS = 5000

# A peer, its metric, and its program.
Setting = tuple[str, str, str]
# Where another form of a model samples faster than the one whose gradient is timed.
PROGRAMS = {"irt": "irt_noncentred"}
# Each peer's fastest metric. On lynx, nutpie's gradient takes five times as long as Stan's.
USUAL_BEST = {"stan": "dense", "nutpie": "low_rank"}
BEST = {
    "schools": {"stan": "diagonal", "nutpie": "diag"},
    "lynx": {"stan": "dense"},
    "gp": {"stan": "diagonal", "nutpie": "low_rank"},
    "radon": {"stan": "diagonal", "nutpie": "low_rank"},
    "irt": {"stan": "diagonal", "nutpie": "diag"},
    "volatility": {"stan": "diagonal", "nutpie": "diag"},
}


def settings(model: str) -> list[Setting]:
    program = PROGRAMS.get(model, model)
    if not os.environ.get(EVERY_METRIC):
        return [(name, metric, program) for name, metric in BEST.get(model, USUAL_BEST).items()]
    programs = sorted({model, program})
    return [s for name, peer in PEERS.items() for s in product([name], peer.METRICS, programs)]


def ours(rust: Rust) -> tuple[float, Array, Array]:
    """The median seconds over the seeds, and each seed's means and errors."""
    rust.run("sampling")
    seconds = rust.read("seconds")
    means, errors, sizes = rust.read(OURS).reshape(len(seconds), -1, 3).transpose(2, 0, 1)
    least = sizes.min(axis=1)
    runs = (f"{time:.3f} s for {size:.0f}" for time, size in zip(seconds, least, strict=True))
    note(rust.row, f"{OURS} takes {', '.join(runs)} effective draws")
    whole = np.isfinite(errors).all(axis=1)
    median = median_low(np.where(whole, seconds * np.maximum(1, GOAL / least), np.inf))
    if np.isinf(median):
        raise WrongAnswer(f"{OURS} withholds an error bar on most seeds")
    return median, means[whole], errors[whole]


def theirs(rust: Rust, data: Path, setting: Setting) -> tuple[float, Array, Array]:
    """The seconds, and the means and their errors."""
    peer, metric, program = setting
    count = DRAWS.get(rust.row.removeprefix("S-"), USUAL_DRAWS)
    seeds = range(1, CHAINS + 1)
    chains = [PEERS[peer].sample(program, data, rust, metric, seed, count) for seed in seeds]
    free = np.concatenate([chain.draws for chain in chains]).T
    rows = np.vstack(getattr(parameters, program)(free, json.loads(data.read_text())))
    sizes = array_stats.ess(rows.reshape(len(rows), CHAINS, count), method="mean")
    warm_up, sampling = fmean(c.warm_up for c in chains), sum(c.sampling for c in chains)
    drawing = f"{sampling:.3f} s for {sizes.min():.0f} effective draws"
    note(rust.row, f"{' '.join(setting)} warms up in {warm_up:.3f} s, and takes {drawing}")
    errors = rows.std(axis=1) / np.sqrt(sizes)
    return warm_up + sampling * GOAL / sizes.min(), rows.mean(axis=1), errors


def compare(rust: Rust) -> Times:
    """Each mean of each of our seeds must agree with each peer's, whose program is independent."""
    model = rust.row.removeprefix("S-")
    data = data_file(model, rust.folder)
    seconds, our_means, our_errors = ours(rust)
    times = {OURS: seconds}
    for setting in settings(model):
        name = "-".join(setting).replace(f"-{model}", "").replace("_", "-")
        times[name], means, errors = theirs(rust, data, setting)
        gaps = (means - our_means) / np.hypot(errors, our_errors)
        require_close(f"in standard errors, a mean of {name} less ours", gaps, 0, MAX_ERRORS)
    return times
