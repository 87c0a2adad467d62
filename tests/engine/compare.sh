#!/bin/bash
# Compares the engine with the reference programs and with the Python libraries that they use.
if [ -z "${MOCHI_PYTHON:-}" ]; then
    echo "1..0 # SKIP set MOCHI_PYTHON to a Python with tests/engine/requirements.txt installed"
    exit
fi
export PYTHONDONTWRITEBYTECODE=1
exec "$MOCHI_PYTHON" -m pytest -p no:terminal -p no:cacheprovider \
    "$MOCHI_SOURCE/tests/engine/compare" "$@"
