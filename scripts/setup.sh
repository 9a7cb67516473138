# Set-up that scripts/demo and scripts/test share. They source it from the root of the checkout.

venv=${C4PY_VENV:-.venv}

say() { printf '==> %s\n' "$*" >&2; }

# Installs those of the Debian packages named that are missing. Fails where it cannot or may not.
install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian, so install these yourself if they are missing: $*"
        return 1
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo -n)
    if [[ ${C4PY_NO_INSTALL:-} ]] || ! "${as_root[@]}" true 2>/dev/null; then
        say "Not installing system packages. To add them: sudo apt-get install ${missing[*]}"
        return 1
    fi
    say "Installing Debian packages (set C4PY_NO_INSTALL=1 to prevent this): ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=120 -o Acquire::Retries=3)
    "${apt[@]}" update || say "apt-get update failed: using the package lists that are here"
    # No release has every version of Clang, and one unknown name would stop all the rest.
    local known=()
    for package in "${missing[@]}"; do
        if [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]]; then
            known+=("$package")
        else
            say "This system offers no $package"
        fi
    done
    ((${#known[@]})) && "${apt[@]}" install -y --no-install-recommends "${known[@]}" >/dev/null &&
        ((${#known[@]} == ${#missing[@]}))
}

find_python() {
    local name
    for name in ${PYTHON:-python3 python3.11 python3.12 python3.13 python3.14}; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    say "c4py needs Python 3.11 or later. If it is not on PATH, set PYTHON to its path."
    return 1
}

# Installs the checkout, as the requirement given, in a virtual environment, and puts that first on PATH.
install_project() {
    local python stamp
    if ! "$venv/bin/python" -c 'import pip' 2>/dev/null; then
        python=$(find_python)
        # Debian keeps this part of the standard library in a package of its own.
        "$python" -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
        say "Making a virtual environment in $venv"
        "$python" -m venv "$venv"
    fi
    stamp="$1 $PWD $(cksum <pyproject.toml)"
    if ! grep -qsxF "$stamp" "$venv/installed"; then
        say "Installing c4py and its Python dependencies in $venv"
        "$venv/bin/python" -m pip install -qq --disable-pip-version-check --editable "$1"
        echo "$stamp" >>"$venv/installed"
    fi
    PATH=$(cd "$venv/bin" && pwd):$PATH
}
