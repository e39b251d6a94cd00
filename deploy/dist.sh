#!/bin/sh
# dist.sh FOLDER LIBRARY...: writes the checksum of FOLDER/lapwing, and the notices of the
# libraries that are linked into it, as Debian has them.
set -eu

folder=$1
shift

packages=$(for library in "$@"; do
	dpkg-query --search "$(realpath "$(${CC:-cc} -print-file-name="lib$library.a")")"
done)
for package in $(echo "$packages" | cut -d: -f1 | sort -u); do
	dpkg-query --show --showformat '==== ${source:Package} ${source:Version} ====\n\n' "$package"
	cat "/usr/share/doc/$package/copyright"
	echo
done >"$folder/NOTICES"

# Those notices only name the common licences.
licences=$(grep -o '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$folder/NOTICES" | sort -u)
for licence in $licences; do
	[ ! -f "$licence" ] || printf '==== %s ====\n\n%s\n\n' "$licence" "$(cat "$licence")"
done >>"$folder/NOTICES"

cd "$folder"
sha256sum lapwing >lapwing.sha256
