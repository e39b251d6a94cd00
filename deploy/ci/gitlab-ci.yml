# Needs a runner that has bash and terraform, and the CI/CD variables LAPWING_SERVER and
# LAPWING_TOKEN (masked). If it lacks lapwing, that is fetched from LAPWING_URL.
#
# While the server is away, a run waits in the spool, which the cache carries to the next job. That
# job's submit delivers it, or:
#   lapwing flush
#
# To hear of a step that hangs, drop after_script and artifacts, and deploy with:
#   lapwing run --series prod-eu -- terraform apply -auto-approve
deploy:
  variables:
    LAPWING_SPOOL: $CI_PROJECT_DIR/.lapwing-spool
  cache:
    key: lapwing-spool
    paths: [.lapwing-spool]
    when: always
  script:
    - set -o pipefail
    - terraform init -input=false
    - terraform apply -auto-approve -json | tee apply.log
  # This runs after a failure too, and its own status does not count.
  after_script:
    - |
      if ! command -v lapwing >/dev/null; then
        PATH=$(mktemp -d):$PATH
        (cd "${PATH%%:*}" && curl -fsSL -o lapwing "$LAPWING_URL" &&
          curl -fsSL "$LAPWING_URL.sha256" | sha256sum --check --quiet && chmod +x lapwing)
      fi
    - lapwing submit --series prod-eu -o junit apply.log > lapwing.xml || rm -f lapwing.xml
  artifacts:
    when: always
    reports:
      junit: lapwing.xml
