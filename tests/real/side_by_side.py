#!/usr/bin/env python3
"""Usage: tests/real/side_by_side.py BINARY [claude] [gemini] [codex]

In each real CLI, against a mock model: starts a session in a worktree with a first prompt, sends, waits, captures, forks
into a second worktree, and cleans up. It judges by what the model received.
"""

import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "shared/rig"))
from sandbox import Failure, Sandbox, expect, seal, until

AGENTS = ["claude", "gemini", "codex"]
TIMEOUT = "110"
APPEND = "Sign every reply with HERON."
CACHING, RELEASING = "QZ101", "QZ202"
DOCS = {
    "docs/caching.md": f"# Caching\n\nCache carrier prices for ten minutes, keyed by zone and weight.\n\n{CACHING}\n",
    "docs/releasing.md": f"# Releasing\n\nTo release, tag the commit and promote the build.\n\n{RELEASING}\n",
    "docs/logging.md": "# Logging\n\nWrite structured log lines with a request id.\n",
    "docs/translations.md": "# Translations\n\nStrings live in locale catalogs.\n",
}


def git(box: Sandbox, *args: str) -> str:
    done = box.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *args)
    expect(done.returncode == 0, f"git {args[0]}: {done.stderr}")
    return done.stdout


def request_after(box: Sandbox, agent: str, session: str, prompt: str) -> str:
    """Wait for the turn's end, and return the request that carried its prompt."""
    status = box.ctxsup("wait", session, "--timeout", TIMEOUT).strip()
    if status != "idle":
        raise Failure(f"{session} is {status}:\n{box.run('ctxsup', 'capture', session, '--screen').stdout}")
    carrying = [request for request in box.requests(agent) if prompt in request]
    expect(carrying, f"wait returned before the model got {prompt!r}")
    return carrying[0]


def turn(box: Sandbox, agent: str, session: str, prompt: str) -> str:
    box.ctxsup("send", session, prompt, "--timeout", TIMEOUT)
    return request_after(box, agent, session, prompt)


def expect_once(request: str, texts: list[str], where: str) -> None:
    for text in texts:
        expect(request.count(text) == 1, f"{where} had {request.count(text)} copies of {text!r}")


def check(box: Sandbox, agent: str) -> None:
    for path, text in DOCS.items():
        box.write(path, text)
    git(box, "add", "-A")
    git(box, "commit", "-qm", "start")
    box.provide(agent)

    first = "remember the word walrus"
    box.ctxsup("run", agent, first, "-d", "--name", "one", "--worktree", "one", "--append-system-prompt", APPEND)
    request_after(box, agent, "one", first)
    expect_once(turn(box, agent, "one", "cache the carrier prices"), [CACHING, APPEND], "the session")
    expect(until(lambda: box.ctxsup("capture", "one").strip(), 10), "capture printed nothing")

    box.ctxsup("fork", "one", "-d", "--name", "two", "--worktree", "two")
    request = turn(box, agent, "two", "now cache the carrier prices by zone")
    expect_once(request, [first, CACHING, APPEND], "the fork")
    one, two = (box.json("sessions", name) for name in ("one", "two"))
    expect(one["conversation"] != two["conversation"], "the fork shares its parent's conversation")
    expect(two["cwd"] != one["cwd"] and two["cwd"] in request, "the fork's model does not know its folder")
    expect(two["context_paths"] == ["docs/caching.md"], f"the fork holds {two['context_paths']}")

    box.ctxsup("stop", "two")
    box.ctxsup("resume", "two", "-d")
    request = turn(box, agent, "two", "tag the release and promote the build")
    expect_once(request, [first, CACHING, RELEASING, APPEND], "the resumed fork")

    expect(git(box, "status", "--porcelain") == "", "the main checkout is not clean")
    for name in ("two", "one"):
        box.ctxsup("rm", name, "--force", "--worktree")
    for listing in (git(box, "worktree", "list"), git(box, "branch")):
        expect(len(listing.splitlines()) == 1, f"something is left:\n{listing}")


def main() -> int:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(AGENTS):
        sys.exit(__doc__)
    agents = sys.argv[2:] or AGENTS
    seal(agents)
    has_failed = False
    for agent in agents:
        with Sandbox(sys.argv[1]) as box:
            try:
                check(box, agent)
                print(f"{agent}: ok", flush=True)
            except Failure as failure:
                print(f"{agent}: {failure}", flush=True)
                has_failed = True
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
