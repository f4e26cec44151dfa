#!/usr/bin/env python3
"""Usage: tests/real/landing.py BINARY

Runs three sessions of the real Claude Code against a mock model. It sees the clash between two, merges one, has the other
refused and then resolved, kills tmux, and gets the rest back with `resume --all`.
"""

import shlex
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "shared/rig"))
from sandbox import Failure, Sandbox, expect, seal, until
from side_by_side import git, request_after, turn

WORK = {
    "two": "echo 'price = 2' >price.py",
    "three": "echo 'price = 3' >price.py",
    "label": "echo 'label = 1' >label.py",
}
NO_APPROVALS = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
RESOLVE = "git merge main; echo 'price = 5' >price.py; git commit -qam both"


def check(box: Sandbox) -> None:
    box.write("~/.gitconfig", "[user]\nname = test\nemail = test@example.com\n")
    price = box.write("price.py", "price = 1\n")
    git(box, "checkout", "-qb", "main")
    git(box, "add", "-A")
    git(box, "commit", "-qm", "start")
    box.provide("claude")
    tasks = {name: f"do the work called {name}" for name in WORK}
    box.script({tasks[name]: [{"shell": f"{WORK[name]}; git add -A; git commit -qm {name}"}] for name in WORK})
    for name, task in tasks.items():
        box.ctxsup("run", "claude", task, "-d", "--worktree", name, "--", *NO_APPROVALS)
        request_after(box, "claude", name, task)

    seen = {it["name"]: (it["task"], it["ahead"], it["conflicts"]) for it in box.json("sessions")}
    wanted = {name: (tasks[name], 1, [] if name == "label" else ["price.py"]) for name in WORK}
    expect(seen == wanted, f"sessions showed {seen}")

    box.ctxsup("merge", "two")
    refused = box.run("ctxsup", "merge", "three")
    expect(refused.returncode == 1 and "price.py" in refused.stderr, f"the second merge said {refused.stderr!r}")
    expect(price.read_text() == "price = 2\n", "the refused merge changed main")
    _, _, session, request = shlex.split(refused.stderr.split("hint: ")[1])
    box.script({request: [{"shell": RESOLVE}]})
    turn(box, "claude", session, request)
    expect(box.json("sessions", "three")["conflicts"] == [], "the conflict is still shown")

    box.run("tmux", "-S", box.json("sessions", "label")["tmux"]["socket"], "kill-server")
    expect(until(lambda: all(it["status"] == "exited" for it in box.json("sessions")), 30), "a session outlived tmux")
    reopened = box.ctxsup("resume", "--all").split()
    expect([box.json("sessions", it)["name"] for it in reopened] == ["three", "label"], f"it reopened {reopened}")
    for name in ("three", "label"):
        expect(tasks[name] in turn(box, "claude", name, f"are you back, {name}?"), f"{name} lost its conversation")
        box.ctxsup("merge", name, "--squash")
    expect(price.read_text() == "price = 5\n" and git(box, "branch") == "* main\n", "the work has not landed")


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    seal(["claude"])
    with Sandbox(sys.argv[1]) as box:
        try:
            check(box)
        except Failure as failure:
            print(failure)
            return 1
    print("ok")
    return 0


if __name__ == "__main__":
    sys.exit(main())
