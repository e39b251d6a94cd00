#!/bin/sh
# Makes the service's user and folder, and starts the service.
set -eu

case $1 in
configure | abort-upgrade | abort-remove | abort-deconfigure) ;;
*) exit 0 ;;
esac

getent group lapwing >/dev/null || groupadd --system lapwing
getent passwd lapwing >/dev/null ||
	useradd --system --gid lapwing --home-dir /var/lib/lapwing --shell /usr/sbin/nologin lapwing
# systemd would make it too, but a token may be wanted before the first start.
[ -d /var/lib/lapwing ] || install -d -o lapwing -g lapwing -m 700 /var/lib/lapwing
# The settings may hold passwords.
dpkg-statoverride --list /etc/lapwing/lapwingd.yaml >/dev/null ||
	dpkg-statoverride --update --add root lapwing 640 /etc/lapwing/lapwingd.yaml

# was-enabled is also true on a first installation.
if deb-systemd-helper --quiet was-enabled lapwingd.service; then
	deb-systemd-helper enable lapwingd.service >/dev/null || true
else
	deb-systemd-helper update-state lapwingd.service >/dev/null || true
fi
if [ -d /run/systemd/system ]; then
	systemctl --system daemon-reload || true
	deb-systemd-invoke restart lapwingd.service || true
fi
