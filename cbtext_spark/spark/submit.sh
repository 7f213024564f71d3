#!/usr/bin/env bash
# Usage: submit.sh [--staged URI] [SPARK-SUBMIT OPTIONS] -- COMMAND [ARGUMENTS]
# Every node needs @REQUIREMENTS@.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
archive=$(cd "$here" && echo environment-*.tar.gz)
source_uri=$here
properties_file=${SPARK_CONF_DIR:-${SPARK_HOME:-}/conf}/spark-defaults.conf
options=()
declare -A settings

# Take out the options that this script must merge with its own, or know.
while [ $# -gt 0 ] && [ "$1" != -- ]; do
  if [[ $1 == --*=* ]]; then set -- "${1%%=*}" "${1#*=}" "${@:2}"; fi
  case "$1 ${2:-}" in
    "--staged "*) source_uri=${2%/}; shift ;;
    "--jars "* | "--archives "*) settings[spark.${1#--}]=$2; shift ;;
    "--conf spark.jars="* | "--conf spark.archives="*) settings[${2%%=*}]=${2#*=}; shift ;;
    "--conf spark.submit.deployMode="*) settings[spark.submit.deployMode]=${2#*=}; shift ;;
    "--deploy-mode "*) settings[spark.submit.deployMode]=$2; shift ;;
    "--properties-file "*) properties_file=$2; options+=("$1") ;;
    *) options+=("$1") ;;
  esac
  shift
done
[ $# -gt 1 ] || { sed -n 2p "$0" >&2; exit 2; }
shift

get_setting() {  # from the command line, or else from the properties file, or else the default $2
  local stored
  stored=$(sed -nE "s/^\s*$1[[:space:]=:]+(.*\S)\s*$/\1/p" "$properties_file" 2>/dev/null | tail -1) || true
  echo "${settings[$1]:-${stored:-${2:-}}}"
}
jars=$(get_setting spark.jars)
for jar in "$here"/jars/*.jar; do jars+="${jars:+,}$source_uri/jars/${jar##*/}"; done
archives=$(get_setting spark.archives)
deploy_mode=$(get_setting spark.submit.deployMode client)

driver_python=./environment/bin/python
if [ "$deploy_mode" = client ]; then
  driver_python="$here/environment/bin/python"
  if [ ! -d "$here/environment" ]; then
    temporary=$(mktemp -d "$here/unpacking.XXXXXX")
    tar -xzf "$here/$archive" -C "$temporary" && mv "$temporary" "$here/environment"
  fi
fi
export CBTEXT_SPARK_LOG=${CBTEXT_SPARK_LOG:-warn}
export SPARK_SUBMIT_OPTS="\"-Dlog4j2.configurationFile=$here/log4j2.properties\" ${SPARK_SUBMIT_OPTS:-}"
submit=(
  "${SPARK_HOME:+$SPARK_HOME/bin/}spark-submit"
  --deploy-mode "$deploy_mode"
  --jars "$jars"
  --archives "$source_uri/$archive#environment${archives:+,$archives}"
  --conf spark.pyspark.python=./environment/bin/python
  --conf "spark.pyspark.driver.python=$driver_python"
  --conf "spark.yarn.maxAppAttempts=$(get_setting spark.yarn.maxAppAttempts 1)"
  ${options[@]+"${options[@]}"} "$here/run_command.py"
)
as_json=false
for argument; do if [ "$argument" = --json ]; then as_json=true; fi; done
if [ "$deploy_mode" = client ] && ! $as_json; then exec "${submit[@]}" "$@"; fi

# spark-submit joins the driver's two streams, and in cluster mode has 1 for any failure.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [ "$deploy_mode" = client ]; then set -- "$1" --result-file "$work/result" "${@:2}"; fi
"${submit[@]}" "$@" <&0 2>&1 | tee "$work/log" >&2 &
trap 'kill %%' INT TERM
status=0
wait $! || status=$?
if [ $status != 0 ]; then
  reported=$(sed -nE 's/.*User application exited with (status )?([0-9]+).*/\2/p' "$work/log" | tail -1)
  status=${reported:-$status}
fi
if $as_json; then cat "$work/result" 2>/dev/null || echo "{\"exit_status\": $status}"; fi
exit "$status"
