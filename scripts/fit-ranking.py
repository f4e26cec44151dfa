#!/usr/bin/env python3
"""Usage: scripts/fit-ranking.py BINARY PROJECT CASES [PROJECT CASES]...

Fits WEIGHTS in src/rank/signals.rs, and prints them. It needs numpy. Each PROJECT is a folder with docs, and CASES
its labelled prompts as `ctxsup eval` reads them. The bars in src/rank/ranking.rs are not fitted: choose them with
`ctxsup eval`, for the best score within 500 tokens of waste and 1,100 of hints.

It then prints, for each project, the weights fitted on all the others, to show what they owe to any one of them.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# A doc that is acceptable counts as this much of a required one.
ACCEPTABLE = 0.35
# Every single prompt was written to test something, while most turns of a conversation need nothing.
SINGLE_PROMPT_WEIGHT = 2.5
# The fit is about the docs that come close to being sent.
DOCS_PER_PROMPT = 30
RIDGE = 0.02
NEWTON_STEPS = 12


def traced_prompts(binary, project, cases_file):
    """Each case with the signals of its docs, in the order in which `eval` runs them."""
    cases = [json.loads(line) for line in Path(cases_file).read_text().split("\n") if line.strip()]
    conversations = {}
    for number, case in enumerate(cases):
        conversations.setdefault(case.get("conversation", number), []).append(case)
    with tempfile.NamedTemporaryFile("r") as trace:
        command = [Path(binary).resolve(), "eval", Path(cases_file).resolve()]
        environment = os.environ | {"CTXSUP_SIGNALS": trace.name}
        subprocess.run(command, cwd=project, env=environment, check=True, stdout=subprocess.DEVNULL)
        traces = [json.loads(line) for line in trace]
    return zip((case for turns in conversations.values() for case in turns), traces, strict=True)


def examples(binary, project, cases_file):
    """A (signals, label, weight) for each doc that was a candidate for a prompt."""
    found = []
    for case, trace in traced_prompts(binary, project, cases_file):
        if not trace["has_substance"]:
            continue
        weight = 1.0 if "conversation" in case else SINGLE_PROMPT_WEIGHT
        by_words = sorted(trace["ranked"], key=lambda doc: (-doc["signals"]["words"], doc["path"]))
        for place, doc in enumerate(by_words):
            if doc["path"] in case["required"]:
                found.append((doc["signals"], 1.0, weight))
            elif place < DOCS_PER_PROMPT:
                found.append((doc["signals"], ACCEPTABLE * (doc["path"] in case.get("acceptable", [])), weight))
    return found


def fit(rows):
    """Logistic regression by Newton's method."""
    names = list(rows[0][0])
    signals = np.array([[row[0][name] for name in names] for row in rows])
    labels, weights = np.array([row[1:] for row in rows]).T
    fitted = np.zeros(len(names))
    for _ in range(NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-signals @ fitted))
        gradient = signals.T @ (weights * (labels - chance)) - RIDGE * fitted
        curvature = (signals.T * (weights * chance * (1 - chance))) @ signals + RIDGE * np.eye(len(names))
        fitted += np.linalg.solve(curvature, gradient)
    return dict(zip(names, fitted.round(2).tolist()))


def main():
    if len(sys.argv) < 4 or len(sys.argv) % 2:
        sys.exit(__doc__)
    binary, pairs = sys.argv[1], zip(sys.argv[2::2], sys.argv[3::2])
    sets = {project: examples(binary, project, cases) for project, cases in pairs}
    for left_out in [None, *sets] if len(sets) > 1 else [None]:
        rows = [row for project, rows in sets.items() if project != left_out for row in rows]
        print(json.dumps({"left_out": left_out, "weights": fit(rows)}))


if __name__ == "__main__":
    main()
