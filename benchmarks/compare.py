"""Time each job beside the peers, check the answers, and print a table in Markdown."""

import argparse
import random
import statistics
from collections import defaultdict
from functools import partial

from jobs import JOBS, US, Job
from timing import Timing, shown, timed


def contest(
    job: Job, size: int, seeds: list[int], skip: set[str]
) -> tuple[dict[str, Timing], list[str]]:
    """Each contestant's median over the seeds, and remarks. One that fails joins `skip`."""
    runs, remarks = defaultdict(list), {}
    for seed in seeds:
        given = job.make(size, seed)
        found = {
            name: timed(partial(adapter, given), job.summary)
            for name, adapter in job.contestants.items()
            if name not in skip
        }
        truth = job.truth(given) if job.truth else found[US].answer
        if job.proof and timed(partial(job.proof, given), bool).answer is not True:
            remarks["our certificate"] = "not verified"
        for name, timing in found.items():
            if timing.seconds is None:
                remarks[name] = timing.answer
                skip |= {name} - {US}
            else:
                runs[name].append(timing)
                if timing.answer != truth:
                    remarks[name] = "wrong" if job.truth else "differs from ours"
    timings = {
        name: Timing(statistics.median(t.seconds for t in each), max(t.megabytes for t in each))
        for name, each in runs.items()
        if name not in remarks
    }
    return timings, [f"{name}: {remark}" for name, remark in remarks.items()]


def row(job: Job, size: int, timings: dict[str, Timing], remarks: list[str]) -> str:
    mine = timings.get(US)
    rivals = sorted((t.seconds, name) for name, t in timings.items() if name != US)
    cells = [
        job.name,
        f"{size:,}",
        f"{shown(mine.seconds)}, {mine.megabytes:.0f} MB" if mine else "",
        f"{rivals[0][1]} {shown(rivals[0][0])}" if rivals else "",
        f"{rivals[0][0] / mine.seconds:,.1f}x" if rivals and mine else "",
        "; ".join([*(f"{name} {shown(seconds)}" for seconds, name in rivals[1:2]), *remarks]),
    ]
    return f"| {' | '.join(cells)} |"


def plot(results: dict[tuple[str, int], dict[str, Timing]], path: str) -> None:
    from matplotlib.figure import Figure

    jobs = [job for job in JOBS if len(job.sizes) > 3 and (job.name, job.sizes[0]) in results]
    names = list(dict.fromkeys(name for job in jobs for name in job.contestants))
    figure = Figure(figsize=(3.6 * len(jobs), 3.2), layout="constrained")
    for job, axes in zip(jobs, figure.subplots(1, len(jobs), squeeze=False)[0], strict=True):
        for name in job.contestants:
            points = [
                (s, t.seconds * 1000) for s in job.sizes if (t := results[job.name, s].get(name))
            ]
            if points:
                line = f"C{names.index(name)}{'o-' if name == US else '.--'}"
                axes.loglog(*zip(*points, strict=True), line, label=name)
        axes.set(title=job.name, xlabel="variables", ylabel="milliseconds")
        axes.legend(fontsize="x-small", loc="upper left")
    figure.savefig(path, metadata={"Date": None} if path.endswith(".svg") else None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only the jobs whose names hold one of these")
    parser.add_argument(
        "--seed", type=int, default=random.randrange(10**6), help="fresh by default"
    )
    parser.add_argument("--seeds", type=int, default=3, help="how many inputs of each size")
    parser.add_argument("--only", nargs="*", help="run only these peers")
    parser.add_argument("--plot", metavar="FILE", help="draw time against size")
    options = parser.parse_args()
    seeds = list(range(options.seed, options.seed + options.seeds))
    print(f"Seeds {seeds}\n\n| Job | Size | symcausal | Fastest peer | Ratio | Other peers |")
    print("|---|--:|--:|--:|--:|---|")
    results = {}
    for job in JOBS:
        if not options.names or any(name in job.name for name in options.names):
            skip = set() if options.only is None else set(job.contestants) - {US, *options.only}
            for size in job.sizes:
                results[job.name, size], remarks = contest(job, size, seeds, skip)
                print(row(job, size, results[job.name, size], remarks), flush=True)
    if options.plot:
        plot(results, options.plot)
    return int(any(US not in timings for timings in results.values()))


if __name__ == "__main__":
    raise SystemExit(main())
