"""Writes what a script and its tools print, with chosen times."""
from datetime import datetime, timedelta

from harness import show

DB, WEB = "aws_db_instance.main", "aws_instance.web"


class Transcript:
    """Each method adds lines, lets time pass, and returns the transcript."""

    def __init__(self, day=1, stamped=True):
        self.now = datetime(2026, 3, 1, 9) + timedelta(days=day)
        self.day, self.stamped, self.lines = day, stamped, []

    def say(self, text, then=0):
        stamp = f"{self.now.isoformat(timespec='milliseconds')}Z " if self.stamped else ""
        self.lines += [f"{stamp}{line}\n" for line in text.split("\n")]
        return self.wait(then)

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)
        return self

    def command(self, text, then=0.2):
        return self.say(f"+ {text}", then)

    def init(self, seconds=8):
        self.say("Initializing the backend...", seconds)
        return self.say("Terraform has been successfully initialized!")

    def plan(self, seconds=12, changes=2):
        self.say("aws_vpc.main: Refreshing state... [id=vpc-1]", seconds)
        return self.say(f"Plan: {changes} to add, 0 to change, 0 to destroy." if changes else
                        "No changes. Your infrastructure matches the configuration.")

    def create(self, resources=None, failing=None):
        resources = {DB: 60, WEB: 30} if resources is None else resources
        for address, seconds in resources.items():
            self.say(f"{address}: Creating...", seconds)
            if address == failing:
                return self.say(f"\nError: creating it: quota exceeded\n\n  with {address},\n"
                                "  on main.tf line 1:\n")
            self.say(f"{address}: Creation complete after {round(seconds)}s [id=i-{self.day}]")
        return self.say(f"Apply complete! Resources: {len(resources)} added, 0 changed, "
                        "0 destroyed.")

    def apply(self, resources=None, failing=None):
        return self.plan().create(resources, failing)

    def play(self, tasks=None, failing=None):
        self.say("PLAY [Shop] " + "*" * 60)
        for task, seconds in (tasks or {"Install": 20, "Restart": 10}).items():
            self.say(f"TASK [{task}] " + "*" * 60, seconds)
            self.say('fatal: [web1]: FAILED! => {"msg": "not healthy"}' if task == failing else
                     "changed: [web1]")
        self.say("PLAY RECAP " + "*" * 60)
        done = len(tasks or "12") - bool(failing)
        return self.say(f"web1 : ok={done} changed={done} unreachable=0 "
                        f"failed={int(bool(failing))} skipped=0 rescued=0 ignored=0")

    def text(self):
        return "".join(self.lines)

    def save(self, folder, name=None):
        path = folder / (name or f"day-{self.day}.log")
        path.write_text(self.text())
        return path

    def shown(self, *flags, **options):
        return show("-", *flags, stdin=self.text().encode(), **options)


def shop(day=1, migrate=15, db=60, install=20, failing=None):
    """A traced script with two tools and a command of its own."""
    log = Transcript(day).command("terraform init").init()
    log.command(f"terraform apply -auto-approve -var release={day * 7919:07x}")
    log.apply({DB: db, WEB: 30}, failing)
    if failing == DB:
        return log
    log.command("./migrate.sh", migrate).command("ansible-playbook -i hosts.ini site.yml", 2)
    log.play({"Install": install, "Restart": 10}, failing)
    return log if failing else log.command("echo done").say("done")


def seconds_of(shown):
    return {step["key"]: step["duration_s"] for step in shown["steps"]}
