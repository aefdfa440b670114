"""What the reports on a comparison and on a ranking of designs say."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from fearsim.analysis.comparing.scoring import LEAST_DEPARTURE
from fearsim.analysis.fitting.reports import with_models
from fearsim.analysis.report.commands import Command
from fearsim.analysis.report.parts import Block, Picture, Report, Section, Table
from fearsim.analysis.report.passages import listed, models_used, wiring
from fearsim.analysis.report.timeline import Timeline

if TYPE_CHECKING:
    from fearsim.analysis.comparing.comparison import Comparison
    from fearsim.analysis.comparing.ranking import Ranking


def verdict(comparison: "Comparison") -> str:
    """The result in a sentence or two."""
    table, circuit = comparison.table, comparison.run["circuit"]
    best, tied = table.iloc[0], table["model"][table["tied"]].iloc[1:]
    text = (
        f"On held-out subjects, {circuit} is most like {best['model']} (RMSE {best['rmse']:.3f})."
    )
    text += f" Its subjects scatter about their own mean by {comparison.scatter:.3f}."
    if len(tied):
        text += f" {best['model']} is the simplest of those that tie: so do {listed(tied)}."
    furthest = table.sort_values("rmse_new_phase", kind="stable").iloc[0]
    return (
        f"{text} {furthest['model']} best predicts a new phase ({furthest['rmse_new_phase']:.3f})."
    )


def of_comparison(comparison: "Comparison") -> Report:
    """Which agent wins, where each departs, and what corresponds inside."""
    run, trials = comparison.run, comparison.held_out.trials
    label, protocol = run["circuit"], run["protocol"]
    circuit, agents = run["models"][label], {k: run["models"][k] for k in comparison.fits}
    command = Command("compare").protocol(protocol).add("--circuit", circuit["place"])
    if not circuit["place"]:
        command.obstacles.append(f"the model {label} was defined there")
    for name, value in circuit["parameters"].items():
        if value != circuit["declared"][name]["default"]:
            command.add("--set", f"circuit.{name}={value}")
    _with_fitted(command, run, agents).options(run, "subjects").add("--noise", run["noise"] or None)

    methods = [
        models_used(run),
        f"The responses of {label} carried Gaussian noise (SD {run['noise']:g}), clipped to [0, 1]."
        * bool(run["noise"]),
        f"Each agent got one set of parameters, by least squares with the {run['link']} link, from "
        f"the responses of {label} in the first half of each group.",
        *(
            f"In {k}, the free parameters were {listed(each['varied'] or ['none'])}."
            for k, each in agents.items()
        ),
        f"We scored it on the other {run['held_out']:,} subjects. For each phase we refitted it "
        "without that phase's responses, and scored that phase in those subjects. Agents tied if "
        "the 95% interval of their paired difference in squared error included 0.",
    ]
    scores: list[Block] = [
        verdict(comparison),
        Table(
            comparison.table, "k counts the fitted parameters; rmse_new_phase weighs phases alike"
        ),
        Picture("scores", "Errors on the held-out subjects."),
        Table(comparison.phases, "Each phase, held out and fitted", folded=True),
        Table(comparison.parameters, "The fitted parameters", folded=True),
    ]
    departures: list[Block] = [
        Picture("curves", "The held-out subjects, and each agent's prediction for them."),
        Picture(
            "departures",
            f"A dot marks a difference of at least {LEAST_DEPARTURE:g} whose 95% interval leaves "
            "out 0. The intervals are not corrected for the number of trials.",
        ),
        Table(comparison.worst, "Each agent's largest departure"),
    ]
    inside: list[Block] = [
        Picture(
            "relations", "Only behaviour was fitted. A box marks a pair that theory puts forward."
        ),
        Table(
            comparison.hypotheses,
            "r_within_outcome leaves out what shocked and unshocked trials differ by. "
            "A blank means that one of the two never varied",
        ),
    ]
    sections = [
        Section("Design", [Timeline.of(trials[trials["model"] == label], protocol)]),
        Section("Which algorithm", scores),
        Section("Where they part", departures),
        Section("Populations and variables", inside[: 1 + bool(len(comparison.hypotheses))]),
        wiring(run),
    ]
    title = f"Comparison: {label} on {protocol['name']}"
    return Report(title, command, " ".join(filter(None, methods)), sections)


def of_ranking(ranking: "Ranking") -> Report:
    """The ranks, and then the best design with its test and the check of its power."""
    run, command = ranking.run, Command("design")
    for protocol in run["protocols"]:
        command.protocol(protocol)
    command.add("--vary", *map("=".join, run["vary"].items())).add("--as-set", run["as_set"])
    models = {k: {**m, "varied": m["free"], "priors": {}} for k, m in run["models"].items()}
    _with_fitted(command, run, models)
    command.options(run, "noise", "spread", "power", "level", "subjects", "experiments")

    fitted = f"was fitted to its mean responses by least squares, with the {run['link']} link"
    rival = "kept its settings" if run["as_set"] else fitted
    methods = [
        models_used(run),
        f"Each model in turn was taken as true, and the other {rival}.",
        *(
            f"In {k}, subjects differed in {listed(m['free'])}."
            for k, m in models.items()
            if m["free"]
        ),
        f"Unless a distribution is stated, the log odds of each within its bounds had an SD of "
        f"{run['spread']:g}. Responses carried Gaussian noise (SD {run['noise']:g}), clipped to "
        "[0, 1]. All of a group met one sequence of trials. A score summed the responses of one "
        "subject from each group, weighted by what the rival missed. We found the fewest subjects "
        f"for which a one-sided t test against the rival's mean score, at {run['level']:g}, had "
        f"{run['power']:.0%} power, by the noncentral t distribution. Means and SDs came from "
        f"{run['subjects']:,} simulated subjects a group.",
    ]
    best: list[Block] = [
        ranking.best,
        Timeline.of(ranking.contests[0].trials(), ranking.protocol.describe()),
        Picture("contrast", "Mean responses without noise. contrasts.csv has the weights."),
    ]
    if len(ranking.check):
        methods.append(f"We checked the best design with {run['experiments']:,} new experiments.")
        best.append(Table(ranking.check, "Rejections when each model, and then its rival, is true"))
    ranks: list[Block] = [
        Picture("designs", "The subjects needed to reject the other model."),
        Table(ranking.shown, "effect is the score's distance from the rival's, in SDs"),
        Table(ranking.rivals, "Each rival's closest parameters", folded=True),
    ]
    sections = [
        Section("Before you use these results", ranking.warnings),
        Section("Designs", ranks[: 3 - run["as_set"]]),
        Section("The best design", best),
        wiring(run),
    ]
    return Report(f"Design: {' against '.join(models)}", command, " ".join(methods), sections)


def _with_fitted(command: Command, run: Mapping[str, Any], models: Mapping[str, Any]) -> Command:
    return with_models(command, {**run, "method": "ml", "observation": "auto", "models": models})
