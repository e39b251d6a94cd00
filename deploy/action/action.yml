name: Lapwing
description: Judge a deployment's time, and say why it changed in the summary and the pull request.
inputs:
  series:
    description: The series that the run belongs to.
    required: true
  log:
    description: The deployment's log, or a folder or archive of logs.
    required: true
  server:
    description: The server's address, in place of LAPWING_SERVER.
    default: ''
  token:
    description: A token with the role submit, in place of LAPWING_TOKEN.
    default: ''
  fail-on:
    description: The verdict that fails the step. One of never, failed, regressed and slower.
    default: never
  labels:
    description: Labels to store with the run, as one KEY=VALUE a line.
    default: ''
  pull-request:
    description: The number of the pull request to comment on. Empty for no comment.
    default: ${{ github.event.pull_request.number }}
  github-token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  url:
    description: Where to fetch lapwing if it is not on the PATH. URL.sha256 has its checksum.
    default: ''
runs:
  using: composite
  steps:
    # Inputs go through the environment, so that no text of theirs is read as shell.
    - shell: bash
      env:
        INPUT_SERIES: ${{ inputs.series }}
        INPUT_LOG: ${{ inputs.log }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_LABELS: ${{ inputs.labels }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        INPUT_URL: ${{ inputs.url }}
        GH_TOKEN: ${{ inputs.github-token }}
      run: bash "$GITHUB_ACTION_PATH/report.sh"
