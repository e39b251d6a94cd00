"""Writes what a cluster and a command say of rollouts, with chosen times."""
import json
import random
from datetime import datetime, timedelta, timezone

ORIGIN = datetime(2026, 3, 2, 9, tzinfo=timezone.utc)
PROBE = "Readiness probe failed: HTTP probe failed with statuscode: 503"


class Capture:
    """Times are seconds from `origin`. A pod's container starts 3 s after the pod is made."""

    def __init__(self, namespace="shop", origin=ORIGIN):
        self.namespace, self.origin = namespace, origin
        self.events, self.objects, self.lines = [], [], []
        self.random = random.Random(1)

    def time(self, at):
        return f"{self.origin + timedelta(seconds=at):%Y-%m-%dT%H:%M:%SZ}"

    def suffix(self, letters="bcdfghjklmnpqrstvwxz", length=5):
        return "".join(self.random.choices(letters, k=length))

    def add(self, kind, name, at, owner=None, spec=None, status=None, **metadata):
        if owner:
            metadata["ownerReferences"] = [self.reference(owner)]
        self.objects.append({
            "kind": kind, "metadata": {"name": name, "namespace": self.namespace,
                                       "uid": self.suffix(length=12),
                                       "creationTimestamp": self.time(at), **metadata},
            "spec": spec or {}, "status": status or {}})
        return self.objects[-1]

    def reference(self, thing):
        return {"kind": thing["kind"], "name": thing["metadata"]["name"],
                "uid": thing["metadata"]["uid"]}

    def tell(self, thing, at, reason, message="", until=None, count=1):
        about = {**self.reference(thing), "namespace": self.namespace}
        if thing["kind"] == "Pod":
            about["fieldPath"] = "spec.containers{app}"
        self.events.append({
            "kind": "Event", "involvedObject": about, "reason": reason, "message": message,
            "metadata": {"uid": self.suffix(length=12)}, "count": count,
            "type": "Warning" if reason in ("Unhealthy", "BackOff") else "Normal",
            "firstTimestamp": self.time(at), "lastTimestamp": self.time(until or at)})

    def condition(self, thing, kind, at, status="True", **more):
        thing["status"].setdefault("conditions", []).append({
            "type": kind, "status": status, "lastTransitionTime": self.time(at),
            "lastUpdateTime": self.time(at), **more})

    def pod(self, owner, at, name=None, restarts="Always", node="node-1"):
        name = name or f"{owner['metadata']['name']}-{self.suffix()}"
        pod = self.add("Pod", name, at, owner, {
            "nodeName": node, "restartPolicy": restarts,
            "containers": [{"env": [{"name": "DB", "value": "in-the-environment"}]}]},
            {"qosClass": "BestEffort", "containerStatuses": [
                {"name": "app", "state": {"running": {"startedAt": self.time(at + 3)}}}]})
        self.condition(pod, "PodScheduled", at)
        self.tell(owner, at, "SuccessfulCreate", f"Created pod: {name}")
        self.tell(pod, at, "Scheduled")
        self.tell(pod, at + 1, "Pulling", 'Pulling image "app:2"')
        self.tell(pod, at + 2, "Pulled",
                  'Successfully pulled image "app:2" in 1s (1s including waiting)')
        self.tell(pod, at + 3, "Started")
        return pod

    def serve(self, owner, at, ready, **options):
        """With `ready` None, the pod fails its probes for 40 s and is not ready then."""
        pod = self.pod(owner, at, **options)
        probed = 40 if ready is None else ready - 1
        self.tell(pod, at + 3, "Unhealthy", PROBE, until=at + 3 + probed, count=probed + 1)
        self.condition(pod, "Ready", at if ready is None else at + 3 + ready,
                       str(ready is not None))
        return pod

    def stop(self, pod, at):
        self.tell(pod, at, "Killing", "Stopping container app")

    def deployment(self, name, at, ready=(5, 5), release="shop", strategy="RollingUpdate"):
        """Its pods come one after the other. Returns it, and them."""
        marks = {"annotations": {"meta.helm.sh/release-name": release}} if release else {}
        top = self.add("Deployment", name, -9000, spec={"strategy": {"type": strategy}}, **marks)
        revision = self.add("ReplicaSet", f"{name}-{self.suffix('456789bcdf', 9)}", at, top)
        pods = []
        for seconds in ready:
            pods.append(self.serve(revision, at, seconds))
            at += 3 + (seconds or 0)
        if None not in ready:
            self.condition(top, "Progressing", at, reason="NewReplicaSetAvailable")
        return top, pods

    def job(self, name, at, work=4, exit_code=0, hook="pre-upgrade", owner=None):
        """It ends a second after its work."""
        job = self.add("Job", name, at, owner, annotations={"helm.sh/hook": hook} if hook else {})
        pod = self.pod(job, at, restarts="Never")
        pod["status"]["containerStatuses"][0]["state"] = {"terminated": {
            "startedAt": self.time(at + 3), "finishedAt": self.time(at + 3 + work),
            "exitCode": exit_code, "reason": "Error" if exit_code else "Completed",
            "message": "no such table" if exit_code else None}}
        self.tell(job, at + 4 + work, *(("BackoffLimitExceeded", "Job has reached its limit")
                                        if exit_code else ("Completed", "Job completed")))

    def say(self, at, text):
        self.lines += [f"{self.time(at)[:-1]}.000Z {line}\n" for line in text.split("\n")]

    def helm(self, start, end, error=None):
        """Without --debug."""
        began = self.origin + timedelta(seconds=start)
        self.say(end, f"Error: UPGRADE FAILED: {error}" if error else
                 f"NAME: shop\nLAST DEPLOYED: {began:%a %b %e %H:%M:%S %Y}\nSTATUS: deployed")

    def upgrade(self, at=0, work=4, ready=(5, 5)):
        """A hook, and then a Deployment. Returns when it ended."""
        self.job("migrate", at + 1, work)
        self.deployment("web", at + 5 + work, ready)
        return at + 5 + work + sum(3 + (seconds or 0) for seconds in ready)

    def save(self, folder, *parts):
        """Each part is "log", "events", "objects" or "watch"; by default the first three."""
        folder.mkdir(exist_ok=True)
        texts = {
            "log": "".join(self.lines),
            "events": json.dumps({"items": self.events, "kind": "List"}, indent=1),
            "objects": json.dumps({"items": self.objects, "kind": "List"}, indent=1),
            "watch": "".join(json.dumps({"type": "ADDED", "object": thing}) + "\n"
                             for thing in self.objects + self.events)}
        for part in parts or ("log", "events", "objects"):
            (folder / f"{part}.txt").write_text(texts[part])
        return folder
