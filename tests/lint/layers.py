"""layers.py FILE...: fails if a C file includes, even through other headers, what it may not,
or if a header's struct or enum shares its name with another."""
import collections
import functools
import re
import sys
from pathlib import Path

MODEL = ["core/base/", "core/stats/", "core/model/"]
DIFF = [*MODEL, "core/profile/", "core/diff/"]
PARSER = [*MODEL, "parsers/*.h", "parsers/input/", "parsers/secrets/redact.h"]
SHARED = ["core/", "proto/", "store/"]

# Besides its own folder, a file may include what the first row that matches it lists.
# A * stands for one name in a path.
MAY_INCLUDE = {
    "core/base/": [],
    "core/stats/": ["core/base/"],
    "core/model/": MODEL,
    "core/profile/": MODEL,
    "core/period/": [*MODEL, "core/profile/"],
    "core/diff/": DIFF,
    "core/series/": DIFF,
    "core/report/": DIFF,
    "core/html/": [*DIFF, "core/report/"],
    "core/export/": [*DIFF, "core/report/"],
    "parsers/input/": ["core/base/"],
    "parsers/secrets/": MODEL,
    "parsers/formats/": [*PARSER, "parsers/nest/"],
    "parsers/rules/": [*PARSER, "parsers/nest/"],
    "parsers/*/": PARSER,
    "parsers/": [*MODEL, "parsers/input/", "parsers/secrets/"],
    "proto/": MODEL,
    "store/": MODEL,
    "client/link/": ["client/*.h", "core/", "parsers/", "proto/"],
    "client/live/": ["client/*.h", "client/link/", "core/", "parsers/", "proto/"],
    "client/": ["client/", "core/", "parsers/", "proto/"],
    "server/service/": [*SHARED, "server/*settings.h", "server/notify/message.h",
                        "server/notify/receiver.h"],
    "server/notify/": [*SHARED, "server/*.h", "server/service/"],
    "server/rpc/": [*SHARED, "server/*.h", "server/service/", "server/notify/"],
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


def shared_names(paths: list[str]) -> list[str]:
    places = collections.defaultdict(list)
    for path in paths:
        for name in re.findall(r"^(?:struct|enum) (\w+) {", Path(path).read_text(), re.MULTILINE):
            places[name].append(path)
    return [f"'{name}' is defined in {' and '.join(files)}" for name, files in places.items()
            if len(files) > 1 and any(file.endswith(".h") for file in files)]


def main() -> None:
    found = [fault for path in sys.argv[1:] for fault in faults(path)] + shared_names(sys.argv[1:])
    if found:
        sys.exit("\n".join([*found, "See tests/lint/layers.py."]))


if __name__ == "__main__":
    main()
