"""Writes Terraform logs with chosen times, for scenarios that need a history."""
from datetime import datetime, timedelta

USUAL = {"aws_vpc.main": 10, "aws_db_instance.main": 60, "aws_instance.web": 30}
DATABASE = "aws_db_instance.main"


class Deployments:
    """Each call writes the next day's log, in which the steps run one after another."""

    def __init__(self, folder):
        self.folder = folder
        self.count = 0

    def write(self, steps, finished=True, destroy=False):
        self.count += 1
        now = datetime(2026, 1, 1) + timedelta(days=self.count)
        lines = []

        def log(text):
            lines.append(f"{now.isoformat(timespec='milliseconds')}Z {text}\n")

        doing, done = ("Destroying", "Destruction") if destroy else ("Creating", "Creation")
        for address, seconds in steps.items():
            log(f"{address}: {doing}...")
            now += timedelta(seconds=seconds)
            log(f"{address}: {done} complete after {round(seconds)}s [id=i-{self.count}]")
        if destroy:
            log(f"Destroy complete! Resources: {len(steps)} destroyed.")
        elif finished:
            log(f"Apply complete! Resources: {len(steps)} added, 0 changed, 0 destroyed.")
        path = self.folder / f"day-{self.count}.log"
        path.write_text("".join(lines))
        return path

    def healthy(self, count=1):
        return [self.write(USUAL) for _ in range(count)]

    def slow(self, count=1, extra=40):
        return [self.write({**USUAL, DATABASE: USUAL[DATABASE] + extra}) for _ in range(count)]

    def cut_off(self):
        return self.write(USUAL, finished=False)
