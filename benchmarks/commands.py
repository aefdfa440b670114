"""Time every command: `python benchmarks/commands.py [WORD...]`, for the jobs with a WORD.

Each job runs as a whole command, figures and report included: cold (with an empty cache), warm, and
with ten times the subjects. Its Python function, which saves nothing, is timed on its second call.
Times are wall-clock seconds, with CPU seconds in brackets. It needs fearsim[hierarchical], Linux or
macOS, and a quiet machine.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

FAMILY = "{n}X+ | wait 1d | {m}X- | wait 7d | 4X-"
STUDY = "24X+50% / 24Y- | 16X- / 16Y-"
AGENTS = ["rescorla-wagner", "td-momentum"]


class Job(NamedTuple):
    command: str
    argument: str = ""  # a fit's is the design, on which its subjects are simulated
    subjects: int = 0
    options: dict = {}  # noqa: RUF012

    def call(self, times=1):
        """The arguments and keywords of the Python function, for `times` the subjects."""
        subjects = self.subjects * times
        if self.command != "fit":
            return [self.argument] * bool(self.argument), self.options | {"subjects": subjects}
        made = "--model=rw-dual", "--set=alpha_shock=beta(3,7)", "--noise=0.1", "--figures=none"
        run("simulate", self.argument, *made, f"--subjects={subjects}", "--out=data", "--overwrite")
        return ["data/trials.csv"], self.options

    def words(self, times=1):
        if not self.subjects:
            return [self.command]
        arguments, keywords = self.call(times)
        words = [self.command, *arguments, "--out=out", "--overwrite"]
        for name, value in keywords.items():
            if name == "models":
                words += [f"--model={each}" for each in value]
            elif name == "vary":
                words += [f"--vary={key}={values}" for key, values in value.items()]
            else:
                words.append(f"--{name}={value}")
        return words


JOBS = {
    "simulate renewal, amygdala": Job("simulate", "renewal", 64, {"models": ["amygdala"]}),
    "simulate renewal, td-momentum": Job("simulate", "renewal", 64, {"models": ["td-momentum"]}),
    "fit, two agents": Job("fit", STUDY, 40, {"models": AGENTS}),
    "fit, amygdala, pooled": Job(
        "fit",
        "6X+ | 10X-",
        8,
        {"models": ["amygdala"], "pool": "all", "free": "fear_learning,safety_learning"},
    ),
    "fit --hierarchical": Job(
        "fit", STUDY, 10, {"models": AGENTS[:1], "hierarchical": True, "draws": 200}
    ),
    "recover, two agents": Job("recover", STUDY, 32, {"models": AGENTS}),
    "compare, amygdala and two agents": Job("compare", "reinstatement", 32, {"models": AGENTS}),
    "design, four designs": Job(
        "design", FAMILY, 500, {"models": AGENTS, "vary": {"n": "3,9", "m": "5,15"}}
    ),
    "sweep, amygdala, 25 points": Job(
        "sweep",
        "spontaneous-recovery",
        64,
        {"models": ["amygdala"], "vary": {"erasure": "0:1:5", "fear_learning": "0.1:0.5:5"}},
    ),
    "phenomena, amygdala": Job("phenomena", "", 64, {"models": ["amygdala"]}),
    "phenotypes": Job("phenotypes", "", 64),
    "models": Job("models"),
    "protocols": Job("protocols"),
}

SECOND_CALL = """
import json, sys, time
import fearsim as fs
name, arguments, keywords = json.loads(sys.argv[1])
for _ in range(2):
    wall, cpu = time.perf_counter(), time.process_time()
    getattr(fs, name)(*arguments, **keywords)
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def seconds(wall, cpu):
    return f"{wall:.{1 + (wall < 1)}f} ({cpu:.{1 + (cpu < 1)}f})"


def run(*words):
    """A command's time and its peak memory. This process stays small, as a child inherits that."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "fearsim", *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: fearsim {' '.join(words)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    ), f"{peak / 1e6:.0f}"


def row(job, folder):
    os.environ["FEARSIM_CACHE"] = str(folder / "cache for the data")
    words = job.words()
    os.environ["FEARSIM_CACHE"] = str(folder / "cache")
    (cold, _), (warm, memory) = run(*words), run(*words)
    if not job.subjects:
        return "", cold, warm, "", memory, "", ""
    call = [sys.executable, "-c", SECOND_CALL, json.dumps([job.command, *job.call()])]
    python = seconds(*map(float, subprocess.check_output(call).split()))
    larger, its_memory = run(*job.words(10))
    return str(job.subjects), cold, warm, larger, memory, its_memory, python


if __name__ == "__main__":
    print("| Job | Subjects | Cold | Warm | Ten times | MB | MB, ten times | In Python |")
    print("|---" * 8 + "|")
    for title, job in JOBS.items():
        if any(word in title for word in sys.argv[1:] or [""]):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                print("|", " | ".join([title, *row(job, Path(folder))]), "|", flush=True)
