# shellcheck shell=bash
# ./dev fuzz: coverage-guided fuzzing with Jazzer. See docs/reference/bad-input.md.

# fuzz [SECONDS] [TARGET...]
fuzz() {
  local seconds=60
  if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
    seconds=$1
    shift
  fi
  use jdk maven
  say "Building the fuzz targets"
  exclusively maven --quiet -Dquick --projects e2e/fuzz --also-make test-compile \
    org.apache.maven.plugins:maven-dependency-plugin:3.7.0:build-classpath -Dmdep.outputFile=target/classpath
  run_fuzzers "${root:?}/e2e/fuzz/target/test-classes:$(<"$root/e2e/fuzz/target/classpath")" "$seconds" "$@"
}

# run_fuzzers CLASSPATH SECONDS [TARGET...]: the corpus is kept, so each run goes on from the last.
run_fuzzers() {
  local work=${build:?}/fuzz targets=("${@:3}") target log failed=0
  "$JAVA_HOME/bin/java" -cp "$1" io.merapi.fuzz.JazzerEntry "$work/corpus"
  ((${#targets[@]})) || mapfile -t targets < <(ls "$work/corpus")
  for target in "${targets[@]}"; do
    [[ -d $work/corpus/$target ]] || misuse "there is no fuzz target \"$target\"; there are $(cd "$work/corpus" && echo *)"
  done
  for target in "${targets[@]}"; do
    log=$work/$target.log
    if (cd "$work" && "$JAVA_HOME/bin/java" -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
      -XX:+EnableDynamicAgentLoading --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow \
      -cp "$1" com.code_intelligence.jazzer.Jazzer --target_class=io.merapi.fuzz.JazzerEntry --target_args="$target" \
      --instrumentation_includes='io.merapi.**:com.cronutils.**:com.google.re2j.**:org.snakeyaml.**:org.yaml.**' \
      --custom_hook_includes='io.merapi.**' \
      -max_total_time="$2" -timeout=20 -max_len=8192 -len_control=10 -artifact_prefix="$target-" "corpus/$target") &>"$log"; then
      say "$target: $(grep '^Done' "$log")"
    else
      say "$target: FAILED; see $log"
      failed=1
    fi
  done
  return $failed
}
