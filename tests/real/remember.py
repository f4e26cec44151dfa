#!/usr/bin/env python3
"""Usage: tests/real/remember.py BINARY

Runs the three real CLIs side by side against mock models, each in a worktree of its own. A `#remember` is typed into each,
and must be in the next request of the next CLI, once. Then `learn` must find what was typed in all three transcripts.
"""

import json
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "shared/rig"))
from sandbox import Failure, Sandbox, Session, expect, seal
from side_by_side import AGENTS, expect_once, git, turn


def check(box: Sandbox) -> None:
    box.write("a.py", "x = 1\n")
    git(box, "add", "-A")
    git(box, "commit", "-qm", "start")
    for agent in AGENTS:
        box.provide(agent)
    sessions = [Session(box, agent, "--name", agent, "--worktree", agent) for agent in AGENTS]
    for session in sessions:
        turn(box, session.agent, session.id, f"please say hello to {session.agent}")

    for speaker, listener in zip(sessions, sessions[1:] + sessions[:1]):
        rule = f"Greet every reviewer as {speaker.agent} would"
        speaker.turn(f"#remember {rule}")
        speaker.wait_for(r"ctxsup\s+forget")
        for prompt in (f"carry on after {speaker.agent}", f"and once more after {speaker.agent}"):
            expect_once(turn(box, listener.agent, listener.id, prompt), [rule], f"{listener.agent}'s request")
        print(f"{speaker.agent} to {listener.agent}: ok", flush=True)

    quotes = [f"please say hello to {agent}" for agent in AGENTS]
    box.script(replies={"Conversation:": {"text": json.dumps([{"text": "Say hello.", "quotes": quotes}])}})
    proposals = box.json("learn", "--yes")["proposals"]
    expect(proposals and [quote["text"] for quote in proposals[0]["quotes"]] == quotes, f"learn proposed {proposals}")
    print("learn: ok")


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    seal(AGENTS)
    with Sandbox(sys.argv[1]) as box:
        try:
            check(box)
        except Failure as failure:
            print(failure)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
