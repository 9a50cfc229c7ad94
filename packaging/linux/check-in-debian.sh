#!/usr/bin/env bash
# Tests the package and the portable archive in dist/ on a new, minimal Debian with no Python or Graphviz.
# Usage, as root: check-in-debian.sh [SUITE]. Needs debootstrap, strace and xvfb.
set -euo pipefail
cd "$(dirname "$0")/../.."

home="/home/Zoë Müller"
portable="/srv/Prüfung été"

run_in_chroot() { chroot "$root" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"; }
exit_with_error() { echo "FAILED: $*" >&2; exit 1; }

# Runs a command as an ordinary user, and fails if it creates a socket other than AF_UNIX.
run_as_user() {
    strace --follow-forks --seccomp-bpf --trace=socket --output="$root/sockets" \
        chroot --userspec=1000:1000 "$root" \
        env -i --chdir="$home" PATH=/usr/bin HOME="$home" TMPDIR="$home" DISPLAY="$DISPLAY" "$@"
    ! grep 'socket(' "$root/sockets" | grep -v AF_UNIX || exit_with_error "it made a network socket"
}

# The part that runs with no network. The X server stays outside, so its libraries cannot mask a missing
# dependency of the package.
if [ "${1:-}" = --offline ]; then
    root=$2
    mount -t proc proc "$root/proc"
    for directory in /opt/traceaudit "$portable"; do
        mount --bind -o ro "$root$directory" "$root$directory"
    done
    echo "== The installed program"
    run_as_user LANG=C.UTF-8 traceaudit self-test
    grep -q AF_UNIX "$root/sockets" || exit_with_error "the trace missed the connection to the X server"
    echo "== The portable program, with no locale set"
    run_as_user "$portable/traceaudit/traceaudit" self-test
    echo "== The command line"
    cp "$root"/opt/traceaudit/_internal/resources/sample*.csv.gz "$root$home/achats d’été.csv.gz"
    run_as_user traceaudit detect "achats d’été.csv.gz" --out "résultats 1.xlsx"
    run_as_user traceaudit verify "résultats 1.xlsx" "achats d’été.csv.gz"
    exit
fi

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
echo "== A new Debian"
debootstrap --variant=minbase "${1:-bookworm}" "$root" >/dev/null
cp dist/traceaudit_*.deb "$root/tmp/traceaudit.deb"
run_in_chroot apt-get update -qq
run_in_chroot apt-get install -y -qq --no-install-recommends /tmp/traceaudit.deb >/dev/null 2>&1 ||
    exit_with_error "the package did not install"
! run_in_chroot dpkg-query --show | grep -E '^(lib)?(python|graphviz|gvc)' || exit_with_error "Python or Graphviz is installed"

mkdir -p "$root$home" "$root$portable"
run_in_chroot useradd --uid 1000 --home-dir "$home" auditor
chown 1000:1000 "$root$home"
tar --extract -f dist/TraceAudit-*-linux-*.tar.gz -C "$root$portable"
# The mounts and the empty network last only as long as this command.
unshare --mount --net xvfb-run -a -s "-ac -screen 0 1440x900x24" "$BASH" packaging/linux/check-in-debian.sh \
    --offline "$root"

echo "== The menu entry and the file types"
run_in_chroot apt-get install -y -qq --no-install-recommends desktop-file-utils shared-mime-info >/dev/null 2>&1
run_in_chroot desktop-file-validate /usr/share/applications/traceaudit.desktop
grep -F 'application/x-traceaudit-project:*.traceaudit' "$root/usr/share/mime/globs2"
grep -F 'application/x-traceaudit-project=traceaudit.desktop' "$root/usr/share/applications/mimeinfo.cache"

echo "== Removal"
run_in_chroot dpkg --purge traceaudit >/dev/null
leftover_files=$(find "$root" -ipath "$root/opt/traceaudit" -o -ipath "$root/usr/*traceaudit*")
[ -z "$leftover_files" ] || exit_with_error "files remain: $leftover_files"
echo "All checks in Debian passed."
