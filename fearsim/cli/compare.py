"""`fearsim compare`"""

from fearsim.cli import terminal
from fearsim.cli.options import MimicOptions, ModelOptions, OutputOptions, TableOptions


def compare(
    protocol: str,
    /,
    *,
    circuit: str | None = None,
    subjects: int = 32,
    noise: float = 0.0,
    models: ModelOptions | None = None,
    fitting: MimicOptions | None = None,
    table: TableOptions | None = None,
    output: OutputOptions | None = None,
) -> None:
    """Find the algorithm that a circuit computes, and where they part.

    --model names the agents: by default, seven. --set circuit.NAME=VALUE sets the circuit.

    Args:
        protocol: As for simulate.
        circuit: Any model. By default the first circuit among --model, or else amygdala.
        subjects: How many in each group. The later half is held out.
        noise: The standard deviation of observation noise on the circuit's responses.
    """
    output = output or OutputOptions()
    names = "comparison", "phases", "parameters", "departures", "relations", "predictions"
    output.check(f"{name}.csv" for name in names)

    from fearsim.analysis.comparing.compare import compare
    from fearsim.analysis.comparing.reports import verdict

    with terminal.progress_bars() as progress:
        found = compare(
            protocol,
            circuit=circuit,
            subjects=subjects,
            noise=noise,
            progress=progress,
            **(models or ModelOptions()).keywords(),
            **vars(fitting or MimicOptions()),
            **(table or TableOptions()).keywords(),
        )
    folder = output.save(found, f"compare-{found.run['protocol']['name']}")
    terminal.show_frame("Agents on held-out subjects, the best first", found.table)
    estimates = found.parameters
    terminal.show_frame(
        f"{found.best}, as fitted", estimates[estimates["model"] == found.best].iloc[:, 1:]
    )
    terminal.show_frame("Each agent's largest departure", found.worst)
    terminal.show_frame("Populations and variables", found.hypotheses.dropna(subset="r"))
    terminal.show(f"{verdict(found)}\nSaved to {folder}")
