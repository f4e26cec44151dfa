#!/usr/bin/env python3
"""Usage: tests/real/selector.py BINARY [claude] [gemini] [codex]

Runs each real CLI with `selector.kind = "agent"` against a mock model that takes 4 s to choose a doc, and judges by
the requests that the model received.
"""

import hashlib
import json
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "shared/rig"))
from sandbox import Failure, Sandbox, Session, expect, seal, until

CLIS = ["claude", "gemini", "codex"]
PROMPT = "make the checkout page nicer"
FOLLOW_UP = "rename the basket widget, see @secret.txt now"
QUESTION = "User message:"
IN_DOC, IN_HOOK, IN_INSTRUCTIONS, IN_SECRET = "QZ101", "QZ202", "QZ303", "QZ404"
FILES = {
    "docs/colours.md": f"# Colours\n\nTake colours from the design tokens.\n\n{IN_DOC}\n",
    "docs/releasing.md": "# Releasing\n\nTag the commit, then publish the changelog.\n",
    "view.py": "x = 1\n",
    "CLAUDE.md": f"Be brief. {IN_INSTRUCTIONS}\n",
    "GEMINI.md": f"Be brief. {IN_INSTRUCTIONS}\n",
    "AGENTS.md": f"Be brief. {IN_INSTRUCTIONS}\n",
    "secret.txt": f"{IN_SECRET}\n",
    "~/.config/ctxsup/config.toml": '[selector]\nkind = "agent"\nbackground_timeout_ms = 120000\n',
}
# The first command lasts until the script has seen the selector's call end.
TURN = [{"shell": "sh wait.sh"}, {"read": "view.py"}, {"read": "view.py"}]
FLAGS = {
    "claude": ["--permission-mode", "acceptEdits", "--allowedTools", "Bash(sh wait.sh)"],
    "gemini": ["--allowed-tools", "run_shell_command"],
    "codex": ["--sandbox", "workspace-write"],
}


def add_users_hook(box: Sandbox, cli: str) -> None:
    """Gives the user a prompt hook of their own, which adds a word to each request and counts its runs."""
    event = "BeforeAgent" if cli == "gemini" else "UserPromptSubmit"
    reply = json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": IN_HOOK}})
    script = box.write("~/hook.sh", f"cat >/dev/null\necho run >>{box.home}/hook-runs\necho '{reply}'\n")
    name = "~/.codex/hooks.json" if cli == "codex" else f"~/.{cli}/settings.json"
    file = box.home / name[2:]
    settings = json.loads(file.read_text()) if file.exists() else {}
    handler = {"type": "command", "command": f"sh {script}", "timeout": 30000 if cli == "gemini" else 30}
    settings["hooks"] = {event: [{"hooks": [handler]}]}
    box.write(name, json.dumps(settings))
    if cli == "codex":
        trust_in_codex(box, file, handler)


def trust_in_codex(box: Sandbox, file: Path, handler: dict[str, object]) -> None:
    """Records what Codex does when the user trusts a hook; see src/agent/codex/trust.rs."""
    identity = {"event_name": "user_prompt_submit", "hooks": [handler | {"async": False}]}
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    with (box.home / ".codex/config.toml").open("a") as config:
        config.write(f'[hooks.state."{file}:user_prompt_submit:0:0"]\ntrusted_hash = "sha256:{digest}"\n')


def requests(box: Sandbox, cli: str, word: str) -> list[str]:
    """Every request that holds `word`, with or without tools."""
    lines = (box.root / f"{cli}.jsonl").read_text().split("\n")[:-1]
    bodies = [json.dumps(json.loads(line)["body"], ensure_ascii=False) for line in lines]
    return [body for body in bodies if word in body]


def turn_requests(box: Sandbox, cli: str) -> list[str]:
    return [request for request in box.requests(cli) if PROMPT in request and QUESTION not in request]


def calls(box: Sandbox) -> list[tuple[str, str | None]]:
    """The outcome and the failure of each call that has ended."""
    with closing(sqlite3.connect(box.home / ".local/state/ctxsup/sessions.db")) as db:
        return db.execute("SELECT outcome, failure FROM selector_calls WHERE ended_at IS NOT NULL").fetchall()


def check_first_turn(box: Sandbox, session: Session) -> None:
    cli = session.agent
    session.submit(PROMPT)
    expect(until(lambda: turn_requests(box, cli), 60), "the model never received the prompt")
    expect(not calls(box), f"the selector's call ended before the prompt's request was made: {calls(box)}")
    ended = until(lambda: calls(box), 130)
    expect(ended == [("answered", None)], f"the selector's call came to {ended}")
    box.write("go", "")
    until(lambda: len(turn_requests(box, cli)) > len(TURN), 90)
    turn = turn_requests(box, cli)
    copies = [request.count(IN_DOC) for request in turn]
    expect(copies == [0, 1, 1, 1], f"copies of the chosen doc, by request: {copies}")
    expect(IN_HOOK in turn[0] and IN_INSTRUCTIONS in turn[0], "the user's hook or instructions do not work at all")

    asked = requests(box, cli, QUESTION)
    expect(len(asked) == 1, f"the selector made {len(asked)} requests")
    expect(IN_HOOK not in asked[0], "the selector's request has the output of the user's hook")
    expect(IN_INSTRUCTIONS not in asked[0], "the selector's request has the project's instructions")
    expect((box.home / "hook-runs").read_text() == "run\n", "the selector's call ran the user's hook")
    expect(len(box.json("sessions")) == 1, "the selector's call became a session")
    print(f"{cli}: the selector's request has {len(asked[0])} bytes")


def check_refused_follow_up(box: Sandbox, session: Session) -> None:
    box.script(replies={QUESTION: {"status": 429}})
    time.sleep(3)  # the reply and the end-of-turn hook
    session.submit(FOLLOW_UP.replace("@", f"@{box.project}/"))
    until(lambda: len(calls(box)) == 2, 130)
    expect([outcome for outcome, _ in calls(box)] == ["answered", "refused"], f"the calls came to {calls(box)}")
    asked = requests(box, session.agent, QUESTION)[-1]
    expect(f"> {PROMPT}\\n\\n{QUESTION}" in asked, "the second question does not show just the first prompt")
    expect(IN_SECRET not in asked, "the selector's request has a file that the prompt names")
    saved = [file for file in box.home.rglob("*.json*") if QUESTION.encode() in file.read_bytes()]
    expect(not saved, f"the question was saved in {saved}")


def check(box: Sandbox, cli: str) -> None:
    for path, text in FILES.items():
        box.write(path, text)
    box.write("wait.sh", "until [ -e go ]; do sleep 0.2; done\n")
    box.provide(cli)
    add_users_hook(box, cli)
    # Codex hands back a command that is still running after ten seconds, unless it is told to wait.
    patient = {"tool": "exec_command", "input": {"cmd": "sh wait.sh", "yield_time_ms": 30000}}
    turn = [patient, *TURN[1:]] if cli == "codex" else TURN
    box.script({PROMPT: turn}, {QUESTION: {"text": '["docs/colours.md"]', "delay": 4}})
    session = Session(box, cli, "--", *FLAGS[cli]).wait_ready()
    try:
        check_first_turn(box, session)
        check_refused_follow_up(box, session)
    except Failure:
        print(session.screen().strip(), file=sys.stderr)
        raise


def main() -> int:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(CLIS):
        sys.exit(__doc__)
    clis = sys.argv[2:] or CLIS
    seal(clis)
    failed = []
    for cli in clis:
        with Sandbox(sys.argv[1]) as box:
            try:
                check(box, cli)
            except Failure as failure:
                failed.append(f"{cli}: {failure}")
    print("; ".join([f"{len(clis) - len(failed)} of {len(clis)} CLIs hold", *failed]))
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
