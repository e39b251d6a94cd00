#!/bin/sh
# Packs programs that are already built into the Debian packages lapwing and lapwingd.
# Usage: [MAINTAINER='NAME <ADDRESS>'] deb.sh BUILD_FOLDER OUTPUT_FOLDER
set -eu
umask 022

deploy=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
mkdir -p "$2"
output=$(cd "$2" && pwd)
version=$("$build/lapwing" --version)
maintainer=${MAINTAINER:-$(sed -n 's/^Maintainer: //p' "$deploy/debian/control")}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# dpkg's tools look for these in the working directory.
cd "$scratch"
mkdir debian
cp "$deploy/debian/control" debian/
cat >debian/changelog <<END
lapwing (${version#* }) unstable; urgency=medium

  * Packed from the source tree.

 -- $maintainer  $(date -R -r "$build/lapwing")
END

add_service() {
	install -D -m 644 "$deploy/lapwingd.yaml" "$1/etc/lapwing/lapwingd.yaml"
	echo /etc/lapwing/lapwingd.yaml >"$1/DEBIAN/conffiles"
	for script in postinst prerm postrm; do
		install "$deploy/debian/$script.sh" "$1/DEBIAN/$script"
	done
}

for package in lapwing lapwingd; do
	tree=debian/$package
	mkdir -p "$tree/DEBIAN"
	BUILD=$build PREFIX=/usr DESTDIR=$tree ZSH_FOLDER=share/zsh/vendor-completions \
		"$deploy/install.sh" install "$package"
	[ "$package" = lapwing ] || add_service "$tree"
	strip "$tree/usr/bin/$package"
	gzip -9n "$tree"/usr/share/man/*/*
	(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
	dpkg-shlibdeps -T"$tree.substvars" "$tree/usr/bin/$package"
	dpkg-gencontrol -p"$package" -P"$tree" -T"$tree.substvars" -DMaintainer="$maintainer"
	dpkg-deb --root-owner-group --build "$tree" "$output"
done
