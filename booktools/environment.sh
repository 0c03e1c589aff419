#!/bin/sh
# Make sure that the folder $1 holds a whole environment, of the Python that .python-version names.
set -eu
venv=$1 python=$2/python ready=$1/installed
version=$(cat .python-version)

is_right() {
  found=$("$@" -c 'import sys; print("%d.%d" % sys.version_info[:2], end="")' 2>/dev/null) &&
    [ "$found" = "$version" ]
}

create_with() {
  is_right "$@" || return 1
  # Only an environment is emptied, whatever folder was named.
  if [ -f "$venv/pyvenv.cfg" ]; then clear=--clear; else clear=; fi
  "$@" -m venv $clear "$venv" || exit
}

if [ -f "$ready" ] && is_right "$python"; then
  [ -n "$(find pyproject.toml requirements.txt -newer "$ready")" ] || exit 0
  rm "$ready"
else
  create_with "${PYTHON:-python$version}" ||
    create_with env PYENV_VERSION="$version" "python$version" ||
    create_with python3 ||
    create_with py "-$version" ||
    create_with "$(uv python find --system "$version" 2>/dev/null)" || {
    echo "Python $version is missing: install it from python.org, or with 'uv python install $version'." >&2
    exit 1
  }
fi
"$python" -m pip install -r requirements.txt
touch "$ready"
