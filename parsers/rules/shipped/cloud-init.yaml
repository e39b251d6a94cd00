# Lapwing's `cloud-init` format: /var/log/cloud-init.log.
# An example of steps that are named by paths and timed by the log's clock.
# To change it, copy it, add `format: NAME`, and pass the copy with --rules.

summary: /var/log/cloud-init.log
detect_stamped: true
detect: '\.py\[DEBUG\]: (?:start|finish): '

# Every boot appends to the file. A stage that comes again belongs to a new run too.
new_run:
  - '\]: Cloud-init v\. \S+ running .init-local. '
  - {match: '\]: Cloud-init v\. \S+ running .init. ', id: init-network}
  - {match: '\]: Cloud-init v\. \S+ running .modules:(\w+)', id: 'modules-$1'}
  - '\]: start: (?<id>init-network|modules-\w+): '
run_ok: '\]: finish: modules-final: '

# A machine often sets its clock while it boots.
uptime: '\]: Cloud-init v\. .*\. Up (?<seconds>[\d.]+) seconds'

start:
  - '\]: start: (?!init-local:)(?<step>[^: ]+): '
  # Most versions log no start for a stage. Its banner stands in, under another name.
  - '\]: Cloud-init v\. \S+ running .(?<step>init-local). '
  - {match: '\]: Cloud-init v\. \S+ running .init. ', step: init-network, repeats: ignore}
  - {match: '\]: Cloud-init v\. \S+ running .modules:(\w+)', step: 'modules-$1', repeats: ignore}
skipped: '\]: finish: (?<step>[^: ]+): SUCCESS: \S+ previously ran'
end: '\]: finish: (?<step>[^: ]+): (?:SUCCESS|WARN): (?:.* \(duration: (?<seconds>[\d.]+s)\)$)?'
failure: '\]: finish: (?<step>[^: ]+): FAIL: (?<message>.*)'
# The last line of the traceback that follows a failure.
reason: '^(?<message>(?:[\w.]+\.)?[A-Z]\w*(?:Error|Exception)\b.*)'
note: '\.py\[(?:WARNING|ERROR)\]: (?<message>.+)'

parent_separator: /
# Versions differ in how they spell a module.
rewrite: {from: _, to: '-'}

sample: |
  2025-04-01 08:00:09,000 - util.py[DEBUG]: Cloud-init v. 24.1 running 'modules:final' at 08:00:09
  2025-04-01 08:00:09,500 - handlers.py[DEBUG]: start: modules-final/config-scripts_user: running
  2025-04-01 08:01:09,500 - handlers.py[DEBUG]: finish: modules-final/config-scripts_user: SUCCESS: ran
  2025-04-01 08:01:10,000 - handlers.py[DEBUG]: finish: modules-final: SUCCESS: ran
expect:
  modules-final: 61s
  modules-final/config-scripts-user: 60s
