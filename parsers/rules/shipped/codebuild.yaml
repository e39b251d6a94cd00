# Lapwing's `codebuild` format: the log of an AWS CodeBuild build.
# An example of a log with a clock of its own, whose steps hold other tools.
# To change it, copy it, add `format: NAME`, and pass the copy with --rules.

summary: the CloudWatch log of an AWS CodeBuild build
detect: '(?<!")\[Container\] \d{4}/\S+ \S+ (?:Running |Waiting for |Entering phase |Phase )'
hosts: true
yields: true

# No pattern is anchored, as output with no line end runs into the agent's next line. The time stays
# on the line, since commands print "Running command" too.
timestamp: '\[Container\] \K(?<time>\d{4}/\d\d/\d\d [\d:.]+)'

new_run: '\[Container\] \S+ \S+ (?:Running on CodeBuild|Waiting for agent ping)'
# A build with no artifacts may end without the last phase.
run_ok: '\[Container\] \S+ \S+ Phase complete: (?:POST_BUILD|UPLOAD_ARTIFACTS) (?:State: SUCCEEDED|Success: true)'

section: '\[Container\] \S+ \S+ (?:Entering phase |Waiting for (?=DOWNLOAD_SOURCE))(?<parent>[A-Z_]+)'

start:
  - '\[Container\] \S+ \S+ (?:Entering phase |Waiting for (?=DOWNLOAD_SOURCE))(?<step>[A-Z_]+)'
  - {match: '\[Container\] \S+ \S+ Running command (?<step>.+)', id: command, repeats: next}
  # No line says that the upload begins.
  - match: '\[Container\] \S+ \S+ (?:Expanding base directory path|Preparing to copy|Set report auto-discover)'
    step: UPLOAD_ARTIFACTS
    repeats: ignore
failure:
  - match: '\[Container\] \S+ \S+ Command did not exit successfully (?:.* (?<message>exit status \d+)$)?'
    id: command
  - '\[Container\] \S+ \S+ Phase complete: (?<step>[A-Z_]+) (?:State: (?:FAILED|FAULT|TIMED_OUT|STOPPED|CLIENT_ERROR)|Success: false)'
reason: '\[Container\] \S+ \S+ Phase context status code: (?<message>[A-Z_]+ Message: .+)'
end:
  - '\[Container\] \S+ \S+ Phase complete: (?<step>[A-Z_]+) (?:State: SUCCEEDED|Success: true)'
  - {match: '\[Container\] \d{4}/\S+ \S+ (?!Command did|Phase comp)\s*\S+ \S', id: command}

rewrite:
  - {from: '\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?=[a-f]*\d)[0-9a-f]{7,}\b', to: '*'}
  - {from: '\s{2,}|\t', to: ' '}

sample: |
  [Container] 2025/04/01 10:00:00 Entering phase BUILD
  [Container] 2025/04/01 10:00:01 Running command make
  [Container] 2025/04/01 10:00:31 Running command make test
  [Container] 2025/04/01 10:00:40 Command did not exit successfully make test exit status 2
  [Container] 2025/04/01 10:00:40 Phase complete: BUILD State: FAILED
expect:
  BUILD: 40s failed
  BUILD/make: 30s
  BUILD/make test: 9s failed
