#!/usr/bin/env bash
# Builds the last commit for Windows under Wine, and tests the installer there.
# This checks the packaging and does not make a release: docs/installing.md lists the differences.
#
# Usage, as root: check-in-wine.sh DIRECTORY [tools] [build] [installer] [tests]    (all four by default)
# DIRECTORY keeps Wine, Python and the build between runs. Needs debootstrap, gcc-mingw-w64-x86-64, nsis and
# micromamba, and the project's "package" extra in the Python on PATH.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "${1:?Give a work directory}"
root=$(realpath "$1")/root
shift
python_version=$(<"$checkout/.python-version")
python_prefix=$root/opt/python
source_directory=$root/opt/traceaudit
system32=$root/root/.wine/drive_c/windows/system32

# Usage: run_wine_python SUBDIRECTORY ARGUMENT...    Runs with its own X server and no network.
run_wine_python() {
    # shellcheck disable=SC2016
    unshare --mount --net --pid --fork --kill-child sh -c '
        mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"' "$root" \
        env -i --chdir="/opt/traceaudit/$1" PATH=/usr/bin HOME=/root LANG=C.UTF-8 PYTHONIOENCODING=utf-8 \
        WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;mscms,ucrtbase=n,b" \
        WINEPATH='Z:\opt\python;Z:\opt\python\Library\bin' QT_QPA_FONTDIR='Z:\usr\share\fonts\truetype\liberation' \
        sh -c 'xvfb-run -a -s "-screen 0 1440x900x24" "$@"; status=$?; /usr/lib/wine/wineserver -k; exit $status' \
        - /usr/lib/wine/wine64 /opt/python/python.exe "${@:2}" </dev/null 2>&1 | cat
}

# Usage: create_windows_prefix PREFIX PACKAGE
create_windows_prefix() {
    rm -rf "$1"
    micromamba create --yes --quiet --prefix "$1" --platform win-64 --channel conda-forge "$2"
}

# Qt imports icuuc.dll, which Windows provides and Wine lacks. This one forwards to ICU's versioned exports.
install_icu() {
    local prefix=$root/opt/icu library
    create_windows_prefix "$prefix" icu
    cp "$prefix"/Library/bin/icu{uc,dt}[0-9]*.dll "$system32"
    library=$(basename "$prefix"/Library/bin/icuuc[0-9]*.dll .dll)
    {
        echo EXPORTS
        x86_64-w64-mingw32-objdump -p "$system32/$library.dll" |
            sed -nE "s/.*\] (\w+)(_${library#icuuc})$/\1 = $library.\1\2/p"
    } >"$prefix/icuuc.def"
    x86_64-w64-mingw32-gcc -shared "$prefix/icuuc.def" -o "$system32/icuuc.dll"
}

# Qt reads the screen's colour profile with WcsCreateIccProfile, on which Wine aborts. This stub has no profile.
install_mscms_stub() {
    printf 'void *%s(void) { return 0; }\n' \
        CloseColorProfile GetColorProfileFromHandle OpenColorProfileW WcsCreateIccProfile |
        x86_64-w64-mingw32-gcc -shared -x c - -o "$system32/mscms.dll"
}

install_tools() {
    if [ ! -e "$root/usr/lib/wine/wine64" ]; then
        # Debian 13, as Wine before version 10 cannot load the Excel reader or Qt's Windows plugin.
        debootstrap --variant=minbase trixie "$root" >/dev/null
        chroot "$root" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends fonts-liberation wine wine64 xauth xvfb >/dev/null 2>&1
    fi
    create_windows_prefix "$python_prefix" "python=$python_version"
    # The first run creates drive C. Wine's C runtime lacks functions that numpy calls, so Python's replaces it.
    mkdir -p "$source_directory"
    run_wine_python . --version
    cp "$python_prefix/ucrtbase.dll" "$system32"
    install_icu
    install_mscms_stub
    # pip evaluates environment markers for the host, so they are resolved here.
    sed "/== 'darwin'/d; s/ ;.*//" "$checkout/constraints.txt" >"$root/requirements.txt"
    python -m pip install --quiet --no-compile --no-deps --upgrade --target "$python_prefix/Lib/site-packages" \
        --platform win_amd64 --python-version "$python_version" --only-binary :all: \
        --requirement "$root/requirements.txt"
}

build_installer() {
    local abi=${python_version/./}
    rm -rf "$source_directory"
    git clone --quiet "$checkout" "$source_directory"
    (
        cd "$source_directory"
        # Any run of setup.py translates the kernels to C. MinGW replaces Microsoft's compiler.
        python setup.py --quiet --version
        find engine -name '*_kernel.py' | sed 's/\.py$//' | xargs --max-procs="$(nproc)" -I{} \
            x86_64-w64-mingw32-gcc -shared -static-libgcc -O2 -ffp-contract=off \
            -I"$python_prefix/include" "build/cython/{}.c" "$python_prefix/python$abi.dll" \
            -o "{}.cp$abi-win_amd64.pyd"
    )
    run_wine_python . packaging/build.py --folder-only
    python "$source_directory/packaging/build.py" --installers-only windows
}

[ $# -gt 0 ] || set -- tools build installer tests
for step in "$@"; do
    echo "== $step"
    case $step in
        tools) install_tools ;;
        build) build_installer ;;
        installer) run_wine_python packaging -m windows.check_installer ;;
        tests) run_wine_python . -m pytest --quiet ;;
        *) echo "Unknown step: $step" >&2 && exit 2 ;;
    esac
done
