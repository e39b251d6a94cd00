#!/bin/sh
# The Debian packages behind each job.
#   packages.sh check GROUP...     names the missing ones, and fails if there are any
#   packages.sh install GROUP...   installs the missing ones, through sudo unless run as root
set -eu

# Each line: group, package, and how to tell that it is there on any system.
needs() {
	cat <<'LIST'
build gcc command cc
build libc6-dev header stdio.h
build protobuf-c-compiler command protoc-c
build libprotobuf-c-dev header protobuf-c/protobuf-c.h
build libevent-dev header event2/event.h
build libcurl4-openssl-dev header curl/curl.h
build libnng-dev header nng/nng.h
build libmbedtls-dev header mbedtls/sha256.h
build libsqlite3-dev header sqlite3.h
build libpq-dev header postgresql/libpq-fe.h
build libyaml-dev header yaml.h
build libyajl-dev header yajl/yajl_parse.h
build libarchive-dev header archive.h
build libzstd-dev header zstd.h
build libxxhash-dev header xxhash.h
build libcsv-dev header csv.h
build libpcre2-dev command pcre2-config
dist liblzma-dev header lzma.h
dist libbz2-dev header bzlib.h
dist zlib1g-dev header zlib.h
dist nettle-dev header nettle/aes.h
deb dpkg-dev command dpkg-shlibdeps
test libcmocka-dev header cmocka.h
test python3-pytest command pytest-3
test python3-pytest-xdist file /usr/lib/python3/dist-packages/xdist
test protobuf-compiler command protoc
test nng-utils command nngcat
test openssl command openssl
test ca-certificates command /usr/sbin/update-ca-certificates
test jq command jq
test curl command curl
test util-linux command prlimit
integration prometheus-alertmanager command prometheus-alertmanager
integration ansible-core command ansible-playbook
integration chromium command chromium
integration chromium-driver command chromedriver
integration python3-selenium file /usr/lib/python3/dist-packages/selenium
integration postgresql file /usr/lib/postgresql/*/bin/initdb
integration dpkg-dev command dpkg-shlibdeps
integration mandoc command mandoc
integration zsh command zsh
integration fish command fish
integration python3-yaml file /usr/lib/python3/dist-packages/yaml
bench python3 command python3
bench lnav command lnav
bench time file /usr/bin/time
fuzz clang command clang
fuzz libclang-rt-dev runtime libclang_rt.fuzzer
lint clang-format command clang-format
lint clang-tidy command clang-tidy
lint shellcheck command shellcheck
lint flake8 command flake8
lint eslint command eslint
LIST
}

is_present() {
	if [ "$1" = command ]; then
		command -v "$2" >/dev/null
	elif [ "$1" = file ]; then
		# shellcheck disable=SC2086 # it is a pattern
		ls $2 >/dev/null 2>&1
	elif [ "$1" = runtime ]; then
		ls "$(clang -print-runtime-dir)/$2"*.a >/dev/null 2>&1
	else
		# shellcheck disable=SC2086 # CC and CPPFLAGS may hold several words
		echo "#include <$2>" | ${CC:-cc} ${CPPFLAGS:-} -E - >/dev/null 2>&1
	fi
}

action=$1
shift
missing=$(needs | while read -r group package kind name; do
	case " $* " in
	*" $group "*) is_present "$kind" "$name" || printf ' %s' "$package" ;;
	esac
done)
[ -n "$missing" ] || exit 0

if [ "$action" = check ] || ! command -v apt-get >/dev/null; then
	echo "Missing, by their Debian names:$missing" >&2
	echo "On Debian or Ubuntu, 'make packages' installs them." >&2
	exit 1
fi

as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
echo "Installing${as_root:+ with sudo}:$missing"
case "$missing " in
*" postgresql "*)
	# The tests bring their own cluster, so the package is to make and start none.
	no_cluster=/etc/postgresql-common/createcluster.d/lapwing-tests.conf
	trap '$as_root rm -f "$no_cluster"' EXIT
	echo 'create_main_cluster = false' | $as_root install -D -m 644 /dev/stdin "$no_cluster"
	;;
esac
$as_root apt-get update -qq
# Debian would start it on every address, now and at each boot. The tests start their own.
case "$missing " in
*" prometheus-alertmanager "*)
	if command -v systemctl >/dev/null; then
		echo "Masking its service; to undo: systemctl unmask prometheus-alertmanager"
		$as_root systemctl mask prometheus-alertmanager.service
	fi
	;;
esac
# shellcheck disable=SC2086 # one word for each package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
