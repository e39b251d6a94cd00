# A workflow that uses the Action, from a copy of its folder in .github/actions/lapwing.
name: Preview
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

# Two jobs at once could each write a first comment.
concurrency: preview-${{ github.ref }}

jobs:
  deploy:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - name: Deploy
        id: deploy
        shell: bash
        run: |
          terraform init -input=false
          terraform apply -auto-approve -json | tee apply.log
      - uses: ./.github/actions/lapwing
        if: ${{ !cancelled() && steps.deploy.outcome != 'skipped' }}
        with:
          series: preview
          log: apply.log
          server: ${{ vars.LAPWING_SERVER }}
          token: ${{ secrets.LAPWING_TOKEN }}
