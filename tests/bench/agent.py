"""Times the agent beside its references, and prints a Markdown table. Usage: agent.py BUILD"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import agent_logs

MB = 1_000_000
ROUNDS = 9
RESOURCES = 20_000
INSTALL_STAGES = 5
STEPS_PER_POD = 6
BUILD = Path(sys.argv[1]).resolve()
INPUTS = BUILD / "bench" / "inputs"
LAPWING = BUILD / "lapwing"
# Only a submission needs the digest of each line, and its steps encoded.
COMMANDS = (["show"], ["submit", "--dry-run", "--series", "bench"])


def generate(name, pieces):
    with open(INPUTS / name, "w") as file:
        file.writelines(pieces)
    return INPUTS / name


def cpu_ms(command, stdin=os.devnull, status=0, env=None):
    """User and system time of the whole process."""
    with open(stdin) as source:
        process = subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL,
                                   stderr=subprocess.DEVNULL, env=env)
    _, result, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(result)
    if process.returncode != status:
        sys.exit(f"{command} exited with {process.returncode}")
    return (usage.ru_utime + usage.ru_stime) * 1000


def race(log, reference):
    """The best time of the reference, and of each command. They take turns, so that a busy spell
    slows all."""
    rounds = [(cpu_ms(reference, log), *(cpu_ms([LAPWING, *command, log]) for command in COMMANDS))
              for _ in range(ROUNDS)]
    return map(min, zip(*rounds))


def peak_mb(*arguments):
    """Through GNU time, since a child of this process would inherit its peak."""
    result = subprocess.run(["time", "-f", "%M", LAPWING, *arguments], text=True,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(result.stderr.split()[-1]) * 1024 / MB


def check(log, steps):
    shown = subprocess.run([LAPWING, "show", "-o", "json", log], capture_output=True, text=True)
    if shown.returncode != 0:
        sys.exit(shown.stderr)
    run = json.loads(shown.stdout)
    found = (len(run["steps"]), run["outcome"], run["runs_in_file"])
    if found != (steps, "ok", 1):
        sys.exit(f"{log}: expected one good run of {steps} steps, found {found}")


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def cell(text, met):
    return text if met else f"{text}: **missed**"


def describe(name, log, steps):
    return f"{name}, {log.stat().st_size / MB:.0f} MB, {steps:,} steps"


def speed(name, log, steps, reference_name, reference, limit):
    check(log, steps)
    theirs, *times = race(log, reference)
    row(describe(name, log, steps), f"{reference_name}: {theirs:.0f} ms", f"at most {limit}x",
        *(cell(f"{ours:.0f} ms, {ours / theirs:.2f}x", ours <= limit * theirs) for ours in times))
    return times


def against_lnav(log, times):
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home}
        theirs = min(cpu_ms(["lnav", "-n", "-q", log], env=env) for _ in range(2))
    row("The same log", f"`lnav -n -q`: {theirs:.0f} ms", "12x faster",
        *(cell(f"{theirs / ours:.1f}x faster", theirs >= 12 * ours) for ours in times))


def memory(log, short, steps, name="the same log"):
    check(short, steps)
    peaks = [(peak_mb(*command, log), peak_mb(*command, short)) for command in COMMANDS]
    row(f"Memory for {name}", f"the same steps in {short.stat().st_size / MB:.0f} MB",
        "under 32 MB, and at most 1.1x",
        *(cell(f"{ours:.0f} MB, {ours / theirs:.2f}x", ours < 32 and ours <= 1.1 * theirs)
          for ours, theirs in peaks))


def text_log(name, generator, other_steps):
    steps = RESOURCES + other_steps
    log = generate(f"{generator.__name__}.log", generator(RESOURCES, 200 * MB))
    times = speed(name, log, steps, "`wc -l`", ["wc", "-l"], 8)
    if generator is agent_logs.openshift:
        against_lnav(log, times)
    memory(log, generate(f"{generator.__name__}-short.log", generator(RESOURCES, 20 * MB)), steps)


def nested():
    """Against the same stamped lines, read as Terraform's with no search for other tools."""
    def lines():
        return agent_logs.terraform(RESOURCES, 120 * MB)

    alone = generate("alone.log", agent_logs.stamped(lines()))
    for name, wrap, steps in [("a script", agent_logs.in_script, RESOURCES + 4),
                              ("a GitHub job", agent_logs.in_job, RESOURCES + 4)]:
        log = generate("nested.log", agent_logs.stamped(wrap(lines())))
        check(log, steps)
        cells = []
        for command in COMMANDS:
            theirs, ours = map(min, zip(*(
                (cpu_ms([LAPWING, *command, "--format", "terraform", alone]),
                 cpu_ms([LAPWING, *command, log])) for _ in range(ROUNDS))))
            cells.append(cell(f"{ours:.0f} ms, {ours / theirs:.2f}x", ours <= 1.5 * theirs))
        row(describe(f"Terraform in {name}", log, steps), "alone, with `--format terraform`",
            "at most 1.5x", *cells)


def events(syntax, generator, pods, library, limit):
    log = generate(f"events.{syntax}", generator(pods))
    speed(f"Kubernetes {syntax.upper()}", log, pods * STEPS_PER_POD, f"bare {library}",
          [BUILD / "bench" / "agent_bare", syntax], limit)


def watch():
    """Against a fifth of the pods, which shows whether the time is linear."""
    log, small = (generate(f"watch-{pods}.json", agent_logs.kubernetes_watch(pods, 4))
                  for pods in (5000, 1000))
    steps = 5000 * (STEPS_PER_POD + 1)
    check(log, steps)
    ratios = [min(cpu_ms([LAPWING, *command, log]) for _ in range(ROUNDS)) /
              min(cpu_ms([LAPWING, *command, small]) for _ in range(ROUNDS))
              for command in COMMANDS]
    row(describe("A watch of 5,000 pods", log, steps), "1,000 pods", "about 5x",
        *(cell(f"{ratio:.1f}x", ratio < 6) for ratio in ratios))
    peaks = [peak_mb(*command, log) for command in COMMANDS]
    row("Memory for the same watch", "", "under 64 MB",
        *(cell(f"{peak:.0f} MB", peak < 64) for peak in peaks))


def diff():
    if os.environ.get("LAPWING_CORPUS"):
        folder = Path(os.environ["LAPWING_CORPUS"], "recorded", "terraform-webshop-json")
        origin, logs = "recorded", [folder / "run-01.jsonl", folder / "run-13.jsonl"]
    else:
        origin = "generated"
        logs = [generate(f"apply-{slow}.jsonl", agent_logs.terraform_json(30, slow))
                for slow in (None, 7)]
    for log in logs:
        check(log, 31)
    # Status 1 is the verdict "slower".
    ours = min(cpu_ms([LAPWING, "diff", *logs], status=1) for _ in range(4 * ROUNDS))
    row(f"`diff` of two {origin} Terraform JSON runs, 31 steps", "", "under 15 ms",
        cell(f"{ours:.1f} ms", ours < 15), "")


def main():
    INPUTS.mkdir(parents=True, exist_ok=True)
    row("Case", "Reference", "Target", "`show`", "`submit --dry-run`")
    row(*["---"] * 5)
    text_log("openshift-install", agent_logs.openshift, INSTALL_STAGES)
    text_log("Terraform", agent_logs.terraform, 0)
    text_log("TF_LOG=trace", agent_logs.trace, 1)
    nested()
    events("yaml", agent_logs.kubernetes_yaml, 7700, "libyaml", 1.3)
    events("json", agent_logs.kubernetes_json, 4200, "yajl", 1.5)
    watch()
    diff()


if __name__ == "__main__":
    main()
