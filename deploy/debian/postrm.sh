#!/bin/sh
# Forgets the service. A database cannot be made again, so even a purge keeps it and its owner.
set -eu

if [ "$1" = purge ]; then
	deb-systemd-helper purge lapwingd.service >/dev/null || true
	dpkg-statoverride --quiet --remove /etc/lapwing/lapwingd.yaml || true
	if [ -d /var/lib/lapwing ] && ! rmdir /var/lib/lapwing 2>/dev/null; then
		echo "lapwingd: the data in /var/lib/lapwing is kept"
	fi
fi
if [ -d /run/systemd/system ]; then
	systemctl --system daemon-reload || true
fi
