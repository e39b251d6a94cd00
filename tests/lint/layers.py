"""layers.py FILE...: fails if a C file includes, even through other headers, what it may not."""
import functools
import re
import sys
from pathlib import Path

MODEL = ["core/base/", "core/model/"]
SHARED = ["core/", "proto/", "store/"]

# Besides its own folder, a file may include what the first row that matches it lists.
# A * stands for one name in a path.
MAY_INCLUDE = {
    "core/base/": [],
    "core/model/": ["core/base/"],
    "core/analysis/": MODEL,
    "core/report/": ["core/"],
    "parsers/input/": ["core/base/"],
    # The installer's log holds Terraform's.
    "parsers/openshift/": [*MODEL, "parsers/*.h", "parsers/input/", "parsers/terraform/"],
    "parsers/*/": [*MODEL, "parsers/*.h", "parsers/input/"],
    "parsers/": [*MODEL, "parsers/input/", "parsers/secrets/"],
    "proto/": MODEL,
    "store/": MODEL,
    "client/": ["client/", "core/", "parsers/", "proto/"],
    "server/service/": [*SHARED, "server/*settings.h", "server/notify/message.h",
                        "server/notify/receiver.h"],
    "server/": [*SHARED, "server/"],
}


def matches(pattern: str, path: str) -> bool:
    return re.match(re.escape(pattern).replace(r"\*", "[^/]*"), path) is not None


@functools.cache
def includes(path: str) -> list[str]:
    """A generated header is not in the tree, and includes nothing of ours."""
    text = Path(path).read_text() if Path(path).exists() else ""
    return re.findall(r'^\s*#\s*include\s*"([^"]+)"', text, re.MULTILINE)


def faults(path: str) -> list[str]:
    row = next((row for row in MAY_INCLUDE if matches(row, path)), None)
    if row is None:
        return [f"{path} is in no layer"]
    found, seen, chains = [], {path}, [[path]]
    while chains:
        chain = chains.pop()
        for header in includes(chain[-1]):
            if header in seen:
                continue
            seen.add(header)
            if ".." not in header and (Path(header).parent == Path(path).parent or any(
                    matches(allowed, header) for allowed in MAY_INCLUDE[row])):
                chains.append([*chain, header])
            else:
                found.append(" includes ".join([*chain, header]))
    return found


def main() -> None:
    found = [fault for path in sys.argv[1:] for fault in faults(path)]
    if found:
        sys.exit("\n".join([*found, "These point the wrong way; see tests/lint/layers.py."]))


if __name__ == "__main__":
    main()
