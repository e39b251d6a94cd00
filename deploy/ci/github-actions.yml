# Needs a runner that has terraform. If it lacks lapwing, that is fetched from LAPWING_URL.
#
# While the server is away, a run waits in the runner's spool. The next submit delivers it, or:
#   lapwing flush
# On a runner that is thrown away, set LAPWING_SPOOL to a folder that outlasts the job.
#
# To hear of a step that hangs, drop the last step, move its env to Deploy, and deploy with:
#   lapwing run --series prod-eu -- terraform apply -auto-approve
name: Deploy
on:
  push:
    branches: [main]

jobs:
  deploy:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - name: Deploy
        id: deploy
        shell: bash
        run: |
          set -o pipefail
          terraform init -input=false
          terraform apply -auto-approve -json | tee apply.log
      - name: Judge the deployment's time
        if: ${{ !cancelled() && steps.deploy.outcome != 'skipped' }}
        continue-on-error: true
        env:
          LAPWING_SERVER: ${{ vars.LAPWING_SERVER }}
          LAPWING_TOKEN: ${{ secrets.LAPWING_TOKEN }}
          LAPWING_URL: ${{ vars.LAPWING_URL }}
        run: |
          if ! command -v lapwing >/dev/null; then
            PATH=$(mktemp -d):$PATH
            (cd "${PATH%%:*}" && curl -fsSL -o lapwing "$LAPWING_URL" &&
              curl -fsSL "$LAPWING_URL.sha256" | sha256sum --check --quiet && chmod +x lapwing)
          fi
          lapwing submit --series prod-eu -o markdown apply.log >> "$GITHUB_STEP_SUMMARY"
