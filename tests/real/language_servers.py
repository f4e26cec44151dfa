#!/usr/bin/env python3
"""Usage: tests/real/language_servers.py BINARY SERVER CLI

SERVER is pyright or typescript, which is installed from npm. CLI is claude, gemini or codex.
Has the real CLI break a file and then fix it, and judges by what a mock model received: the new
error comes within its turn and once, an older error never comes, and the fix brings nothing.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "shared/rig"))
from sandbox import CACHE, Failure, Sandbox, Session, expect, seal, until


@dataclass
class Server:
    packages: list[str]
    program: str
    file: str
    old_error: str
    good_line: str
    bad_line: str


SERVERS = {
    "pyright": Server(
        packages=["pyright@1.1.414"],
        program="pyright-langserver",
        file="src/cart.py",
        old_error="print(missing_before)",
        good_line="total: int = 1",
        bad_line="total: int = missing_after",
    ),
    "typescript": Server(
        packages=["typescript-language-server@5.3.0", "typescript@6"],
        program="typescript-language-server",
        file="src/cart.ts",
        old_error="export const before = missing_before;",
        good_line="export const total: number = 1;",
        bad_line="export const total: number = missing_after;",
    ),
}
# With these flags an edit needs no approval.
FLAGS = {
    "claude": ["--permission-mode", "acceptEdits"],
    "gemini": ["--approval-mode", "auto_edit"],
    "codex": ["--sandbox", "workspace-write"],
}
HEADING = "Errors that the language server reports"
# A mock model answers at once, so each turn goes on with other steps while the server works.
BREAKING_STEPS, FIXING_STEPS = 200, 15


def install(name: str) -> Path:
    server, prefix = SERVERS[name], CACHE / f"lsp-{name}"
    program = prefix / "node_modules/.bin" / server.program
    if not program.exists():
        prefix.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--silent", "--prefix", prefix, *server.packages], check=True)
    return program


def other_steps(box: Sandbox, count: int) -> list[dict[str, str]]:
    """Reads of files that all differ, because a CLI stops a model that repeats itself."""
    for number in range(count):
        box.write(f"notes/{number}.txt", f"note {number}\n")
    return [{"read": f"notes/{number}.txt"} for number in range(count)]


def finish_turn(session: Session) -> None:
    expect(until(lambda: session.info()["status"] == "idle", 180), "the turn never ended")
    time.sleep(1)


def check(box: Sandbox, server: Server, program: Path, cli: str) -> None:
    command, glob = json.dumps([str(program), "--stdio"]), "*" + Path(server.file).suffix
    box.write("~/.config/ctxsup/config.toml", f"[lsp.real]\ncommand = {command}\nfiles = ['{glob}']\n")
    box.write(server.file, f"{server.old_error}\n{server.good_line}\n")
    box.provide(cli)
    doctor = box.run("ctxsup", "doctor").stdout
    print(next(line for line in doctor.splitlines() if "real:" in line))

    breaking = [{"read": server.file}, {"edit": server.file, "old": server.good_line, "new": server.bad_line}]
    box.script({"please proceed": breaking + other_steps(box, BREAKING_STEPS)})
    session = Session(box, cli, "--", *FLAGS[cli]).wait_ready()
    session.turn("please proceed")
    error = f"{server.file}:2: "
    has_come = until(lambda: error in box.requests(cli)[-1], 180)
    expect(has_come, "the new error did not come within its turn")
    first = next(at for at, request in enumerate(box.requests(cli)) if error in request)

    # Without the first turn's steps in the script, the model ends that turn.
    fixing = [{"edit": server.file, "old": server.bad_line, "new": server.good_line}]
    box.script({"go ahead then": fixing + other_steps(box, FIXING_STEPS)})
    finish_turn(session)
    session.turn("go ahead then")
    finish_turn(session)
    expect(server.good_line in (box.project / server.file).read_text(), "the file was not fixed")

    last = box.requests(cli)[-1]
    expect(last.count(error) == 1, f"the new error came {last.count(error)} times")
    expect(last.count(HEADING) == 1, "the fix brought errors")
    expect(f"{server.file}:1: " not in last, "an error from before the edit came")
    rows = [row for row in session.info()["hints"] if row["kind"] == "diagnostic"]
    expect(len(rows) == 1 and "missing_after" in rows[0]["reason"], f"`sessions` lists {rows}")
    print(f"{cli}: {first - 2} steps after the edit, once: {rows[0]['reason']}")


def main() -> int:
    if len(sys.argv) != 4 or sys.argv[2] not in SERVERS or sys.argv[3] not in FLAGS:
        sys.exit(__doc__)
    binary, name, cli = os.path.abspath(sys.argv[1]), sys.argv[2], sys.argv[3]
    program = install(name)
    seal([cli])
    with Sandbox(binary) as box:
        try:
            check(box, SERVERS[name], program, cli)
        except Failure as failure:
            print(f"{name} in {cli}: {failure}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
