"""Invented logs for the agent's benchmark, with the kinds and lengths of lines that real ones have.

Each generator yields the pieces of a log of `count` resources and about `size` bytes. The lines
that make a step are always there; the size is reached with the other lines of that tool.
"""
import hashlib
import itertools
import json
import time

START = 1_760_000_000
PARALLEL = 10
TYPES = ["aws_instance", "aws_security_group_rule", "aws_route53_record", "aws_iam_role", "aws_lb"]
MODULES = ["network", "storage", "billing", "search", "gateway", "reports", "identity"]

# "@" stands for a resource's address, and "%T" for the time.
PLAN = """\
      + arn                          = (known after apply)
      + availability_zone            = "eu-north-1b"
      + id                           = (known after apply)
      + monitoring                   = false
      + tags                         = {
          + "Owner" = "platform"
          + "cost-centre" = "4410"
        }
      + subnet_id                    = (known after apply)

      + root_block_device {
          + delete_on_termination = true
          + volume_size           = 120
        }
"""
WORK = """\
@: Still creating... [10s elapsed]
@ (remote-exec): Unpacking libexample2 (2.14.1-3) over (2.13.0-1) ...
@ (remote-exec): Setting up the service
@ (remote-exec): Get:14 http://mirror.example/stable main amd64 tools 4.2 [812 kB]
"""
INSTALLER = r"""  Fetching Cluster Network Config...
  Loading Platform Credentials Check...
  Reusing previously-fetched Install Config
  availability_zone:            \"\" => \"eu-north-1b\"
  tags.kubernetes.io/cluster/shop-7xk2p: \"\" => \"owned\"
      + private_dns                  = (known after apply)
      + source_dest_check            = true
@: Still creating... [10s elapsed]
Still waiting for the Kubernetes API: Get \"https://api.shop.example:6443/version\": EOF
      + volume_type           = \"gp3\"
"""
TRACE = """\
%T [TRACE] terraform.contextPlugins: Serving cached schema of "registry.example/acme/aws"
%T [TRACE] AttachSchemaTransformer: attaching resource schema to @
%T [TRACE] vertex "@": belongs to its module
%T [DEBUG] provider.terraform-provider-aws: HTTP Response Received: http.status_code=200 \
rpc.service=EC2 tf_rpc=ApplyResourceChange tf_req_id=6f1d2c7e-41b0-9a55-03de-7be2a90c11f4
%T [TRACE] GRPCProvider: ApplyResourceChange
%T [TRACE] NodeAbstractResourceInstance.writeResourceInstanceState to workingState for @
%T [TRACE] statemgr.Filesystem: writing snapshot at shop.tfstate
%T [TRACE] Completed graph transform *terraform.ReferenceTransformer with new graph:
  module.network.aws_vpc.shop (expand) - *terraform.nodeExpandApplyableResource
    provider["registry.example/acme/aws"] - *terraform.NodeApplyableProvider
    module.network.var.cidr_block (expand) - *terraform.nodeExpandModuleVariable
  module.network (close) - *terraform.nodeCloseModule
  ------
%T [TRACE] Executing graph transform *terraform.TargetsTransformer
%T [TRACE] dag/walk: vertex "root" is waiting for "@"
"""


def address(number):
    return f"module.{MODULES[number % 7]}.{TYPES[number % 5]}.part_{number // 4}[{number % 4}]"


def token(*seed):
    return hashlib.sha256(repr(seed).encode()).hexdigest()


def clock(second, ending="Z"):
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(START + second)) + ending


def padding(lines, size):
    """As many whole `lines`, over and over, as come to `size` bytes once they are filled in."""
    taken = []
    for line in itertools.cycle(lines.splitlines(keepends=True)):
        size -= len(line.replace("@", address(10_000)).replace("%T", clock(0, ".000Z")))
        if size < 0:
            return "".join(taken)
        taken.append(line)


def apply(count, begin, middle, end, ending="Z"):
    """Creates the resources PARALLEL at a time, each in 12 seconds."""
    for first in range(0, count, PARALLEL):
        for offset, lines in ((0, begin), (10, middle), (12, end)):
            timed = lines.replace("%T", clock(first // PARALLEL * 12 + offset, ending))
            for number in range(first, min(first + PARALLEL, count)):
                yield timed.replace("@", address(number))


CREATING = "@: Creating...\n"
CREATED = "@: Creation complete after 12s [id=i-0b71c55e20d9a4f36]\n"


def applied(count):
    return f"Apply complete! Resources: {count} added, 0 changed, 0 destroyed.\n"


def terraform(count, size):
    room = size // count - 280
    plan = '  # @ will be created\n  + resource "aws_instance" "part" {\n'
    plan += padding(PLAN, room * 0.4) + "    }\n\n"
    yield "Terraform will perform the following actions:\n\n"
    for number in range(count):
        yield plan.replace("@", address(number))
    yield f"Plan: {count} to add, 0 to change, 0 to destroy.\n"
    yield from apply(count, CREATING, padding(WORK, room * 0.6), CREATED)
    yield "\n" + applied(count)


def trace(count, size):
    begin = '%T [TRACE] vertex "@": starting visit (*terraform.NodeApplyableResourceInstance)\n'
    begin += CREATING + "%T [DEBUG] @: applying the planned Create change\n"
    end = CREATED + '%T [TRACE] vertex "@": visit complete\n'
    yield f"{clock(0, '.000Z')} [INFO]  Terraform version: 1.9.5\n"
    yield f"{clock(0, '.000Z')} [DEBUG] Starting graph walk: walkApply\n"
    yield from apply(count, begin, padding(TRACE, size // count - 530), end, ".250Z")
    yield "\n" + applied(count)


def openshift(count, size):
    def entries(text, level="debug"):
        return "".join(f'time="%T" level={level} msg="{line}"\n' for line in text.splitlines())

    def at(second, text, level="info"):
        return entries(text, level).replace("%T", clock(second))

    end = count // PARALLEL * 12
    middle = padding(entries(INSTALLER), size // count * 1.035 - 250)
    yield at(0, "OpenShift Installer 4.12.9", "debug")
    yield at(0, "Creating infrastructure resources...")
    yield from apply(count, entries(CREATING), middle, entries(CREATED))
    yield at(end, applied(count), "debug")
    yield at(end, "Waiting up to 20m0s for the Kubernetes API at https://api.shop.example:6443...")
    yield at(end + 200, "Waiting up to 30m0s for bootstrapping to complete...")
    yield at(end + 800, "Destroying the bootstrap resources...")
    yield at(end + 860, "Waiting up to 40m0s for the cluster at https://api.shop.example:6443 "
                        "to initialize...")
    yield at(end + 1800, "Install complete!")


def terraform_json(count, slow):
    """One resource after another; the one numbered `slow` takes a minute longer."""
    def record(second, kind, message, **fields):
        return json.dumps({"@level": "info", "@message": message, "@module": "terraform.ui",
                           "@timestamp": clock(second, ".104233Z"), **fields, "type": kind},
                          separators=(",", ":")) + "\n"

    def hook(number, **fields):
        _, module, kind, name = address(number).split(".")
        resource = {"addr": address(number), "module": f"module.{module}",
                    "resource": f"{kind}.{name}", "implied_provider": "aws",
                    "resource_type": kind, "resource_name": name[:-3], "resource_key": number % 4}
        return {"resource": resource, **fields}

    yield record(0, "version", "Terraform 1.9.5", terraform="1.9.5", ui="1.2")
    for number in range(count):
        yield record(0, "planned_change", f"{address(number)}: Plan to create",
                     change=hook(number, action="create"))
    now = 0
    for number in range(count):
        took = 65 if number == slow else 5
        yield record(now, "apply_start", f"{address(number)}: Creating...",
                     hook=hook(number, action="create"))
        yield 5 * record(now, "provision_progress", f"{address(number)}: (local-exec): working",
                         hook=hook(number, provisioner="local-exec", output="working"))
        now += took
        yield record(now, "apply_complete", f"{address(number)}: Creation complete after {took}s",
                     hook=hook(number, action="create", elapsed_seconds=took))
    yield record(now, "change_summary", applied(count).strip(),
                 changes={"add": count, "change": 0, "remove": 0, "operation": "apply"})


POD_EVENTS = [
    ("Scheduled", "Successfully assigned shop/%POD to worker-3"),
    ("AddedInterface", "Add eth0 [10.131.4.17/23] from the cluster network"),
    ("Pulling", 'Pulling image "registry.example/shop/app:4.18"'),
    ("Pulled", 'Successfully pulled image "registry.example/shop/app:4.18" in 1s '
               "(1s including waiting)"),
    ("Created", "Created container app"),
    ("Started", "Started container app"),
]


def event(index):
    """As a must-gather holds it, with managedFields."""
    reason, message = POD_EVENTS[index]
    at = f"%T{index}Z"
    managed = {f"f:{name}": {} for name in ("count", "firstTimestamp", "involvedObject",
                                            "lastTimestamp", "message", "reason", "type")}
    return {
        "apiVersion": "v1", "count": 1, "eventTime": None, "firstTimestamp": at,
        "involvedObject": {"apiVersion": "v1", "fieldPath": "spec.containers{app}", "kind": "Pod",
                           "name": "%POD", "namespace": "shop", "resourceVersion": "70412",
                           "uid": "%UIDf"},
        "kind": "Event", "lastTimestamp": at, "message": message,
        "metadata": {"creationTimestamp": at,
                     "managedFields": [{"apiVersion": "v1", "fieldsType": "FieldsV1",
                                        "fieldsV1": managed, "manager": "kubelet",
                                        "operation": "Update", "time": at}],
                     "name": f"%POD.186e02c41d7a90b{index}", "namespace": "shop",
                     "resourceVersion": "70455", "uid": f"%UID{index}"},
        "reason": reason, "reportingComponent": "kubelet", "reportingInstance": "worker-3",
        "source": {"component": "kubelet", "host": "worker-3"}, "type": "Normal",
    }


def yaml_item(mapping):
    first, *rest = yaml_lines(mapping)
    return ["- " + first] + ["  " + line for line in rest]


def yaml_lines(mapping):
    for key, value in mapping.items():
        if isinstance(value, list):
            yield from [f"{key}:", *yaml_item(value[0])]
        elif value and isinstance(value, dict):
            yield from [f"{key}:", *("  " + line for line in yaml_lines(value))]
        elif isinstance(value, str) and not value.isdigit() and not value.startswith("%T"):
            yield f"{key}: {value}"
        else:
            yield f"{key}: {json.dumps(value)}"


def pods(count, events):
    for number in range(count):
        uid = "{:.8}-{:.4}-4e1a-9c07-{:.11}".format(*(token(number, part) for part in range(3)))
        yield (events.replace("%POD", f"{MODULES[number % 7]}{number}-0").replace("%UID", uid)
               .replace("%T", clock(number // PARALLEL * 10, "")[:-1]))


def kubernetes_yaml(count):
    lines = [line for index in range(len(POD_EVENTS)) for line in yaml_item(event(index))]
    yield "apiVersion: v1\nitems:\n"
    yield from pods(count, "\n".join(lines) + "\n")
    yield "kind: List\n"


def kubernetes_json(count):
    items = json.dumps([event(index) for index in range(len(POD_EVENTS))], indent=4)
    events = "\n".join("    " + line for line in items.splitlines()[1:-1])
    yield '{\n    "apiVersion": "v1",\n    "items": [\n'
    for number, pod in enumerate(pods(count, events)):
        yield (",\n" if number else "") + pod
    yield '\n    ],\n    "kind": "List"\n}\n'


def pod_version(ready):
    started = {"running": {"startedAt": "%T5Z"}}
    settings = [{"name": f"SETTING_{n}", "value": f"value-{n}"} for n in range(20)]
    return {
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"creationTimestamp": "%T0Z", "name": "%POD", "namespace": "shop",
                     "uid": "%UIDf"},
        "spec": {"containers": [{"env": settings, "name": "app"}], "nodeName": "worker-3",
                 "restartPolicy": "Always"},
        "status": {"conditions": [
            {"lastTransitionTime": "%T7Z" if ready else "%T0Z", "status": str(ready),
             "type": "Ready"},
            {"lastTransitionTime": "%T0Z", "status": "True", "type": "PodScheduled"}],
            "containerStatuses": [{"name": "app", "ready": ready, "state": started}],
            "phase": "Running", "qosClass": "Burstable"}}


def kubernetes_watch(count, rounds):
    """Pods start, fail a probe and get ready. Every further round lists all that again, as a watch
    does when it reconnects, with the warnings counted up and new events that make no step."""
    def records(change, *things):
        return "".join(json.dumps({"type": change, "object": item}) + "\n" for item in things)

    def other(uid, **fields):
        item = event(len(POD_EVENTS) - 1)
        return {**item, **fields, "metadata": {**item["metadata"], "uid": f"%UID{uid}"}}

    for turn in range(rounds):
        yield from pods(count, "".join([
            records("ADDED", *map(event, range(len(POD_EVENTS))), pod_version(turn > 0)),
            records("MODIFIED", other("w", type="Warning", reason="Unhealthy", count=turn + 1,
                                      message=f"Readiness probe failed after {7 ** turn} ms"),
                    pod_version(True)),
            records("ADDED", other(f"n{turn}", reason="Synced", message="Configuration synced")),
        ]))


def stamped(pieces):
    """As a CI system or `lapwing run` saves it."""
    for second, piece in enumerate(pieces):
        stamp = clock(second // 100, ".0000000Z ")
        yield "".join(stamp + line for line in piece.splitlines(keepends=True))


def in_script(pieces):
    yield "+ ./build.sh\nbuilt\n+ terraform apply -auto-approve\n"
    yield from pieces
    yield "+ ./smoke.sh\n+ echo done\ndone\n"


def in_job(pieces):
    yield "Current runner version: '2.331.0'\n##[group]Run make deploy\n##[endgroup]\n"
    yield from pieces
    yield "Post job cleanup.\nCleaning up orphan processes\n"
