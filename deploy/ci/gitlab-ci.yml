# Needs a runner that has bash, terraform and lapwing, and the CI/CD variables LAPWING_SERVER and
# LAPWING_TOKEN (masked).
deploy:
  script:
    - set -o pipefail
    - terraform init -input=false
    - terraform apply -auto-approve -json | tee apply.log
  # This runs after a failure too, and its own status does not count.
  after_script:
    - lapwing submit --series prod-eu -o junit apply.log > lapwing.xml || rm -f lapwing.xml
  artifacts:
    when: always
    reports:
      junit: lapwing.xml
