#!/bin/bash
# Compares the servers with the reference programs, and tries the official OpenAI client on them.
if [ -z "${MOCHI_PYTHON:-}" ]; then
    echo "1..0 # SKIP set MOCHI_PYTHON to a Python with tests/serve/requirements.txt installed"
    exit
fi
# The engine's comparisons lend their helpers, and their conftest, which speaks TAP.
export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$MOCHI_SOURCE/tests/engine/compare OMP_NUM_THREADS=1
exec "$MOCHI_PYTHON" -m pytest -p conftest -p no:terminal -p no:cacheprovider \
    "$MOCHI_SOURCE/tests/serve/compare" "$@"
