# Lapwing's `buildkit` format: docker build --progress=plain.
# An example of numbered steps that interleave and print their own durations.
# To change it, copy it, add `format: NAME`, and pass the copy with --rules.

form: plain
summary: docker build --progress=plain
detect: '^#\d+ (?:DONE |CACHED$|\[internal\] )'
hint: '^#\d+ \['
yields: true

# A header is printed again whenever the display returns to its step, and DONE gives the total so far.
repeats: resume

new_run:
  - '^#0 building with '
  - '^#(?<id>1) \['
# No line ends a build, but the export is its last step.
run_ok:
  - '^#\d+ (?:exporting (?:to|cache) |exporting cache$)'
  - '^WARNING: No output specified'
run_failed: '^(?:(?:ERROR|error): )?(?:failed to build: )?(?:target \S+: )?(?<message>failed to solve\b.*)'

# The first rule that matches takes a line, and most lines are a command's output.
progress: '^#(?<id>\d+) (?<seconds>\d+\.\d+)(?: |$)'
end:
  - '^#(?<id>\d+) DONE(?: (?<seconds>[\d.]+s))?$'
  # A build goes on without a cache that it cannot import.
  - '^#(?<id>\d+) ERROR: failed to configure \w+ cache importer'
cached: '^#(?<id>\d+) CACHED$'
cancelled: '^#(?<id>\d+) CANCELED$'
failure: '^#(?<id>\d+) ERROR:? (?<message>.*)'
note: '^#(?<id>\d+) WARN: (?<message>.*)'
start:
  # "[STAGE 2/7] RUN make". The position shifts when the Dockerfile gains a line, so it is left out.
  - match: '^#(?<id>\d+) \[(?:(?<stage>[^]]+?) +)? *\d+/\d+\] (?<command>(?<from>FROM )?.+)'
    step: '${stage:+$stage/}$command'
    parent: '$stage'
    message: '${from:+:cache miss}'
  - '^#(?<id>\d+) (?<step>\[[^]]+\] .+)'
  # A header with no brackets differs from a detail only by coming first.
  - match: '^#(?<id>[1-9]\d*) (?!sha256:|extracting |transferring |DONE|CA[CN])(?<step>[A-Za-z].*)'
    repeats: ignore

rewrite:
  - {from: '@sha256:[0-9a-f]+', to: ''}
  - {from: '(?<=^importing cache manifest from )(\S+):[^/\s]+$', to: '$1'}
  - {from: '\s{2,}|\t', to: ' '}

sample: |
  #2 [1/3] FROM base@sha256:0a1b
  #2 DONE 0.0s
  #3 [2/3] COPY . .
  #3 CACHED
  #2 [1/3] FROM base@sha256:0a1b
  #2 DONE 1.7s
  #4 [3/3] RUN make
  #4 4.250 compiling
expect:
  FROM base: 1.7s
  COPY . .: 0s
  RUN make: 4.25s+ unfinished
