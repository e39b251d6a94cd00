# Needs a runner that has terraform and lapwing.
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
        run: lapwing submit --series prod-eu -o markdown apply.log >> "$GITHUB_STEP_SUMMARY"
