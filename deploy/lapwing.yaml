# Settings of lapwing, for ~/.config/lapwing/lapwing.yaml. To use one, remove the # in front of it.
# Flags and LAPWING_ variables come before this file. A relative path starts at its folder.

# One address, or a list to fail over.
server: tcp://127.0.0.1:7420

# For tls+tcp://, the authorities to trust; the system's by default.
#ca: /etc/lapwing/ca.pem

# Where runs wait while no server answers; ~/.local/state/lapwing/spool by default.
#spool: /var/cache/lapwing

# The secret that `lapwingd token create` printed.
#token_file: /etc/lapwing/token

# The series to submit to, when --series names none.
#series: prod-eu

# Rules that rename or ignore steps.
#rules: rules.yaml

# Send no errors or notes from the log.
#excerpts: false
