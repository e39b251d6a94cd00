#!/bin/sh
# Stops the service. In an upgrade it serves on, until the new package restarts it.
set -eu

if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
	deb-systemd-invoke stop lapwingd.service || true
fi
