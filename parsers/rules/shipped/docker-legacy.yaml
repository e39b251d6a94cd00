# Lapwing's `docker-legacy` format: docker build without BuildKit.
# An example of steps that follow one another, in sections.
# To change it, copy it, add `format: NAME`, and pass the copy with --rules.

summary: DOCKER_BUILDKIT=0 docker build
# Scripts count their steps so too, and some of those begin with "Run" or "Copy".
detect: '^Step \d+(?:/\d+)? : (?:(?i:FROM) \S+(?: +(?i:AS) +\S+)?$|(?:RUN|COPY|ADD|ARG|ENV|WORKDIR) )'
hint: '^---> '
yields: true

new_run: '^Step 1(?:/\d+)? : (?i:FROM|ARG) '
# pip says so too, of its packages.
run_ok: '^Successfully built [0-9a-f]{12}$'
end_run: '^Successfully built [0-9a-f]{12}$'

section: '^Step \d+(?:/\d+)? : (?i:FROM) (?:.* (?i:AS) +(?<parent>\S+)$)?'

start:
  # The number shifts when the Dockerfile gains a line, so it is left out.
  - match: '^Step \d+(?:/\d+)? : (?<step>(?i:FROM) .+?)(?: +(?i:AS) +\S+)?$'
    id: instruction
    repeats: next
  - match: '^Step \d+(?:/\d+)? : (?<step>(?:(?<layer>(?i:RUN|COPY|ADD) )|(?i:ARG|ENV|LABEL|WORKDIR|USER|EXPOSE|VOLUME|CMD|ENTRYPOINT|SHELL|HEALTHCHECK|STOPSIGNAL|ONBUILD|MAINTAINER) ).+)'
    id: instruction
    repeats: next
    message: '${layer:+cache miss}'
cached: {match: '^(?:---> )?Using cache$', id: instruction}
end: {match: '^Successfully built [0-9a-f]{12}$', id: instruction}
failure:
  # Compose and the SDKs put their own words first.
  - match: '(?<message>The command ''.*'' returned a non-zero code: \d+|\b(?:COPY|ADD) failed: .+)'
    id: instruction
  # A command may print these and go on.
  - match: '^(?:.*failed to build ?: )?(?<message>(?:Error response from daemon|pull access denied|manifest for|manifest unknown|no matching manifest|toomanyrequests|unauthorized|invalid reference format|invalid from flag|failed to (?:copy|export|register)|When using (?:COPY|ADD))\b.*)'
    id: instruction
    except_in: '^(?:\S+/)?(?i:RUN) '

rewrite:
  - {from: '@sha256:[0-9a-f]+', to: ''}
  - {from: '\s{2,}|\t', to: ' '}
  # Labels hold commits and dates.
  - {from: '^((?i:LABEL) [^=]+)=.*', to: '$1'}

sample: |
  10:00:00 Step 1/3 : FROM base AS tools
  10:00:04 Step 2/3 : COPY . .
  10:00:04  ---> Using cache
  10:00:04 Step 3/3 : RUN make
  10:00:30 Successfully built 0123456789ab
expect:
  tools: 30s
  tools/FROM base: 4s
  tools/COPY . .: 0s
  tools/RUN make: 26s
