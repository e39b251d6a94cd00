# Settings of lapwingd. To use one, remove the # in front of it.
# Check them with `lapwingd --config FILE --check-config`; apply them with SIGHUP.
# A change to the database, an address or its settings needs a restart.
# A relative path starts at this file's folder.

# A SQLite file, or a URL such as postgresql://lapwing@db.example.com/lapwing.
db: /var/lib/lapwing/lapwing.db

# Where agents connect; tcp://127.0.0.1:7420 by default. Beyond loopback, create a token first.
# A tls+tcp:// address needs both the certificate chain and its key.
#listen: tls+tcp://0.0.0.0:7420
#tls_cert: /etc/lapwing/cert.pem
#tls_key: /etc/lapwing/key.pem
#allow_anonymous: false
#max_connections: 1000
#idle_timeout: 60s

# Where HTTP is served, or off.
#http: 127.0.0.1:7421
#http_timeout: 30s

# A slower run is over its baseline's median by both of these.
#min_percent: 10
#min_seconds: 5

# Retention. By default every run is kept.
#keep_for: 365d
#keep_runs: 1000

# Rules for some series. Each that matches applies, in order.
#series:
#  - match: prod-*
#    min_percent: 5
#    baseline_runs: 20
#    baseline_branches: [main]
#    budget: 45m
#    step_budgets:
#      module.db.*: 10m
#    ignore: [time_sleep.*]
#  - match: preview-*
#    keep_for: 30d

# Who hears of alerts. Try them with `lapwingd --config FILE notify-test`.
#public_url: https://lapwing.example.com
#notify:
#  - type: slack
#    name: releases
#    url_file: /etc/lapwing/slack-url
#    series: prod-*
#  - type: webhook
#    url: https://ci.example.com/lapwing
#    secret_file: /etc/lapwing/webhook-secret
#  - type: alertmanager
#    url: http://alertmanager.example.com:9093
