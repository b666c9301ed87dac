# shellcheck shell=bash
# Sourced from the repository's root. Installs the Python and Node peers, and finds the corpus and the Java jars.
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
AVREL_SHARED=$(realpath -e "${AVREL_SHARED:-../shared}")
AVRO_JARS=${AVRO_JARS:-$(bash "$AVREL_SHARED/tools/avro-jars.sh")}
if ! cmp -s interop/requirements.txt "$target/venv/requirements.txt"; then
    python3 -m venv "$target/venv"
    "$target/venv/bin/pip" install --quiet --disable-pip-version-check -r interop/requirements.txt
    cp interop/requirements.txt "$target/venv/"
fi
if ! cmp -s interop/node/package-lock.json interop/node/node_modules/installed.json; then
    npm ci --prefix interop/node --loglevel error --engine-strict --ignore-scripts --no-audit --no-fund
    cp interop/node/package-lock.json interop/node/node_modules/installed.json
fi
export AVREL_SHARED AVRO_JARS PATH=$target/venv/bin:$PATH
