"""A real Kubernetes control plane on loopback, with one node whose kubelet only pretends."""
import http.client
import json
import secrets
import socket
import ssl
import subprocess
import threading
import time
from contextlib import ExitStack, suppress

from harness import wait_until

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl",
            "helm")


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                for _ in range(count)]


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class ControlPlane:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.tokens = {user: secrets.token_hex(16) for user in ("admin", "nobody")}
        self.store_port, self.peer_port, self.port = free_ports(3)
        self.key, self.certificate = folder / "key.pem", folder / "certificate.pem"

    def kubeconfig(self, user="admin"):
        path = self.folder / f"{user}.kubeconfig"
        path.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {
                "server": f"https://127.0.0.1:{self.port}",
                "certificate-authority": str(self.certificate)}}],
            "users": [{"name": user, "user": {"token": self.tokens[user]}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}]}))
        path.chmod(0o600)
        return path

    def spawn(self, program, **flags):
        words = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        with (self.folder / f"{program}.log").open("w") as log:
            self.processes.append(subprocess.Popen([program, *words], stdout=log, stderr=log))

    def start(self):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
                        "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", self.key,
                        "-out", self.certificate], check=True, capture_output=True)
        users = self.folder / "users.csv"
        users.write_text(
            "{admin},admin,1,system:masters\n{nobody},nobody,2\n".format(**self.tokens))
        store, peer = (f"http://127.0.0.1:{port}" for port in (self.store_port, self.peer_port))
        self.spawn("etcd", data_dir=self.folder / "etcd", listen_client_urls=store,
                   advertise_client_urls=store, listen_peer_urls=peer,
                   initial_advertise_peer_urls=peer, initial_cluster=f"default={peer}")
        self.spawn("kube-apiserver", etcd_servers=store, bind_address="127.0.0.1",
                   advertise_address="127.0.0.1", secure_port=self.port,
                   endpoint_reconciler_type="none", authorization_mode="RBAC",
                   token_auth_file=users, tls_cert_file=self.certificate,
                   tls_private_key_file=self.key, service_account_key_file=self.key,
                   service_account_signing_key_file=self.key, service_account_issuer="test",
                   service_cluster_ip_range="10.0.0.0/24",
                   disable_admission_plugins="ServiceAccount,TaintNodesByCondition")
        wait_until(self.is_ready, "the API server")
        alone = {"kubeconfig": self.kubeconfig(), "secure_port": 0, "leader_elect": "false"}
        self.spawn("kube-controller-manager", **alone,
                   controllers="deployment,replicaset,statefulset,job,garbagecollector")
        self.spawn("kube-scheduler", **alone)

    def stop(self):
        for process in reversed(self.processes):
            process.kill()
            process.wait()

    def call(self, method, path, body=None):
        connection = http.client.HTTPSConnection(
            "127.0.0.1", self.port, context=ssl.create_default_context(cafile=self.certificate))
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        connection.request(method, path, body and json.dumps(body), {
            "Authorization": f"Bearer {self.tokens['admin']}", "Content-Type": kind})
        return connection.getresponse()

    def is_ready(self):
        assert all(process.poll() is None for process in self.processes), self.folder
        time.sleep(0.2)
        with suppress(OSError):
            return self.call("GET", "/readyz").status == 200


class Kubelet:
    """Pulls for a moment, and then takes `seconds[CONTAINER]` to get ready or to do its work."""

    def __init__(self, plane):
        self.plane, self.seconds = plane, {}
        plane.call("POST", "/api/v1/nodes", {"metadata": {"name": "node"}, "status": {
            "allocatable": {"cpu": "8", "memory": "8Gi", "pods": "100"}}})
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        deletions = {}
        with suppress(OSError, http.client.HTTPException):
            for line in self.plane.call("GET", "/api/v1/pods?watch=true&resourceVersion=0"):
                pod = json.loads(line)["object"]
                uid = pod["metadata"]["uid"]
                if pod["spec"].get("nodeName") and uid not in deletions:
                    deletions[uid] = threading.Event()
                    threading.Thread(target=self.run_pod, args=(pod, deletions[uid]),
                                     daemon=True).start()
                if "deletionTimestamp" in pod["metadata"] and uid in deletions:
                    deletions[uid].set()

    def run_pod(self, pod, deleted):
        with suppress(OSError, http.client.HTTPException):
            PretendedPod(self.plane, pod).run(self.seconds, deleted)


class PretendedPod:
    def __init__(self, plane, pod):
        self.plane, self.metadata, self.spec = plane, pod["metadata"], pod["spec"]
        self.container, = self.spec["containers"]
        self.base = f"/api/v1/namespaces/{self.metadata['namespace']}"
        self.path = f"{self.base}/pods/{self.metadata['name']}"
        self.scheduled = pod["status"]["conditions"]

    def tell(self, reason, message, kind="Normal"):
        about = {name: self.metadata[name] for name in ("name", "namespace", "uid")}
        self.plane.call("POST", f"{self.base}/events", {
            "metadata": {"name": f"{about['name']}.{time.time_ns():x}"},
            "involvedObject": {**about, "kind": "Pod",
                               "fieldPath": f"spec.containers{{{self.container['name']}}}"},
            "reason": reason, "message": message, "type": kind, "count": 1,
            "firstTimestamp": now(), "lastTimestamp": now()})

    def report(self, phase, ready, **state):
        self.plane.call("PATCH", f"{self.path}/status", {"status": {
            "phase": phase,
            "conditions": [*self.scheduled,
                           {"type": "Ready", "status": str(ready), "lastTransitionTime": now()}],
            "containerStatuses": [{"name": self.container["name"], "ready": ready, "state": state,
                                   "image": self.container["image"], "imageID": "",
                                   "restartCount": 0}]}})

    def run(self, seconds, deleted):
        image = f'image "{self.container["image"]}"'
        self.tell("Pulling", f"Pulling {image}")
        time.sleep(0.3)
        self.tell("Pulled", f"Successfully pulled {image} in 300ms (300ms including waiting)")
        self.tell("Started", "Container started")
        started = {"startedAt": now()}
        self.report("Running", False, running=started)
        is_job = self.spec["restartPolicy"] == "Never"
        if not is_job:
            self.tell("Unhealthy", "Readiness probe failed: connection refused", "Warning")
        if not deleted.wait(seconds.get(self.container["name"], 0.3)) and is_job:
            self.report("Succeeded", False,
                        terminated={**started, "finishedAt": now(), "exitCode": 0})
        elif not deleted.is_set():
            self.report("Running", True, running=started)
        deleted.wait()
        self.plane.call("DELETE", self.path, {"gracePeriodSeconds": 0})
