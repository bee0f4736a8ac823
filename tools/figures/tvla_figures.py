"""Runs the full TVLA campaigns, and writes the plots and the tables of docs/security.md.

Exits 1 if the default profile leaks.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from tqdm import tqdm

from ed25519m4.bench.text import table
from ed25519m4.build import Build
from ed25519m4.checks.leakage.campaign import Campaign, assess
from ed25519m4.checks.leakage.plots import png
from ed25519m4.checks.leakage.report import text
from ed25519m4.profiles import PROFILES
from tools.figures.pages import DOCS, with_tables

# The options of each panel, and its traces. The first four are those of Owens et al.
COUNTERMEASURES = {
    "No countermeasure": ({"blinding": False, "randomization": False}, 1_000),
    "Randomization": ({"blinding": False}, 1_000),
    "Blinding": ({"randomization": False}, 10_000),
    "Both": ({}, 10_000),
    "Both, with a 64-bit factor": ({"blinding_bits": 64}, 1_000),
}


def paper_figure(ladder):
    profile = replace(PROFILES["paper"], ladder=ladder)
    return {
        title: Campaign("keygen", Build(replace(profile, **options)), traces)
        for title, (options, traces) in COUNTERMEASURES.items()
    }


FIGURES = {
    "comb": paper_figure(ladder=False),
    "ladder": paper_figure(ladder=True),
    "default": {
        "keygen": Campaign("keygen", traces=50_000),
        "x25519": Campaign("x25519", traces=50_000),
        "sign": Campaign("sign", traces=200_000),
    },
}

# An unmasked word that happens to have 16 ones draws the mean power of a random word, so the test
# misses it. Each seed gives another fixed secret, and so another value of that word.
OTHER_SEEDS = range(1, 9)
OTHER_TRACES = 10_000


def run(campaign, title):
    jobs = os.cpu_count()
    with ThreadPoolExecutor(jobs) as executor, tqdm(total=campaign.traces, desc=title) as bar:
        result = assess(campaign, executor, jobs=jobs, progress=bar.update)
    print(title, *text(result), sep="\n", flush=True)
    return result


def worst_of_other_secrets(name):
    results = (run(Campaign(name, traces=OTHER_TRACES, seed=x), name) for x in OTHER_SEEDS)
    return max(results, key=lambda result: (not result.passed, result.highest))


def verdict(result):
    return f"{'passes' if result.passed else 'fails'}: {result.highest:,.1f}"


def countermeasure_table(results):
    rows = [
        [title, f"{traces:,}", verdict(results["comb"][title]), verdict(results["ladder"][title])]
        for title, (_, traces) in COUNTERMEASURES.items()
    ]
    return table([["Countermeasures", "Traces", "Comb", "Ladder"], *rows], "<><<")


def campaign_table(results):
    rows = [
        [
            f"`{name}`",
            f"twice {FIGURES['default'][name].traces // 2:,}",
            f"{len(result.t):,}",
            verdict(result),
            f"{result.first_order.highest_repeated:.1f}",
            f"{len(result.second_order.leaks):,}",
            f"{result.second_order.highest:,.0f}",
        ]
        for name, result in results.items()
    ]
    heading = ["`--tvla`", "Traces", "Samples", r"Highest \|t\|", "In both halves"]
    heading += ["Second order: samples that leak", r"Their highest \|t\|"]
    return table([heading, *rows], "<>><>>>")


def other_secrets_table(worst):
    size = f"{len(OTHER_SEEDS)}", f"twice {OTHER_TRACES // 2:,}"
    rows = [[f"`{name}`", *size, verdict(result)] for name, result in worst.items()]
    heading = ["`--tvla`", "Other fixed secrets", "Traces for each", r"The worst, and its \|t\|"]
    return table([heading, *rows], "<>><")


def excuse_table(results):
    rows = [
        [f"`{name}`", f"`{x.text}` in `{x.function}`", x.role.capitalize(), f"{x.count:,}"]
        for name, result in results.items()
        for x in result.bare_instructions
    ]
    return table([["`--tvla`", "Instruction", "Role", "Samples"], *rows], "<<<>")


def main():
    results = {}
    (DOCS / "leakage").mkdir(exist_ok=True)
    for figure, campaigns in FIGURES.items():
        results[figure] = {title: run(campaign, title) for title, campaign in campaigns.items()}
        panels = {f"{x}, {campaigns[x].traces:,} traces": results[figure][x] for x in campaigns}
        (DOCS / "leakage" / f"{figure}.png").write_bytes(png(panels))

    worst = {name: worst_of_other_secrets(name) for name in FIGURES["default"]}
    tables = {
        "countermeasures": countermeasure_table(results),
        "campaigns": campaign_table(results["default"]),
        "secrets": other_secrets_table(worst),
    }
    page = DOCS / "security.md"
    page.write_text(with_tables(page, tables), "utf-8")
    notes = DOCS.parent / "ed25519m4/checks/leakage/README.md"
    notes.write_text(with_tables(notes, {"excuses": excuse_table(results["default"])}), "utf-8")
    leaking = [
        x for x, result in results["default"].items() if not (result.passed and worst[x].passed)
    ]
    return f"The default profile leaks in: {', '.join(leaking)}" if leaking else 0


if __name__ == "__main__":
    raise SystemExit(main())
