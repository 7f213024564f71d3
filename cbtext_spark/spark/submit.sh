#!/usr/bin/env bash
# Usage: submit.sh [SPARK-SUBMIT OPTIONS] -- COMMAND [ARGUMENTS]
# Every node needs @REQUIREMENTS@.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
options=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do options+=("$1"); shift; done
[ $# -gt 1 ] || { sed -n 2p "$0" >&2; exit 2; }
shift

if [ ! -d "$here/environment" ]; then  # for a driver on this machine
  temporary=$(mktemp -d "$here/unpacking.XXXXXX")
  tar -xzf "$here/environment.tar.gz" -C "$temporary" && mv "$temporary" "$here/environment"
fi
driver_python="$here/environment/bin/python"
if [[ "${options[*]-}" =~ deploy-?[mM]ode[\ =]cluster ]]; then driver_python=./environment/bin/python; fi
jars=$(printf '%s,' "$here"/jars/*.jar)

exec "${SPARK_HOME:+$SPARK_HOME/bin/}spark-submit" \
  --jars "${jars%,}" \
  --archives "$here/environment.tar.gz#environment" \
  --conf spark.pyspark.python=./environment/bin/python \
  --conf "spark.pyspark.driver.python=$driver_python" \
  ${options[@]+"${options[@]}"} "$here/run_command.py" "$@"
