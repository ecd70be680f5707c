# shellcheck shell=bash
# Builds for ./dev. What is built is copied to .build/, out of the reach of Maven's next run.

build=${root:?}/.build
services=(admission controller scheduler)

maven() {
  use jdk maven
  (cd "$root" && mvn --batch-mode --no-transfer-progress "$@")
}

# Runs a command while no other ./dev works in this checkout's target folders.
exclusively() {
  locked "$build/lock" "$@"
}

# fingerprint PATH...: changes when anything that goes into a build of these modules does.
fingerprint() {
  (cd "$root" && find pom.xml "$@" -name target -prune -o -type f \( -name pom.xml -o -path '*/src/main/*' \) -print0 |
    LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
}

# refresh FOLDER FINGERPRINT COMMAND...: unless FOLDER is up to date, has COMMAND fill a new one.
refresh() {
  is_current "$1" "$2" || exclusively replace "$@"
}

is_current() {
  [[ -f $1/fingerprint && $(<"$1/fingerprint") == "$2" ]]
}

replace() {
  if is_current "$1" "$2"; then return; fi
  rm -rf "$1.new"
  mkdir -p "$1.new"
  "${@:3}" "$1.new"
  echo "$2" >"$1.new/fingerprint"
  rm -rf "$1"
  mv "$1.new" "$1"
}

# Shows a line for each module and each stage of a native build, and the rest only on failure.
maven_package() {
  local log=$build/build.log
  use jdk maven
  if ! maven -Dquick -Dmaven.test.skip "$@" package 2>&1 | tee "$log" |
    sed -unE 's/^\[INFO\] Building (merapi[a-z0-9-]*) .*(\[[0-9]+\/[0-9]+\])$/  \2 \1/p; s/^(\[[0-9]\/8\] [A-Za-z ]+).*/    \1/p' >&2; then
    grep -m 30 -E '^(\[ERROR\]|Error:)' "$log" >&2 || tail -n 30 "$log" >&2
    die "the build failed; all of its output is in $log"
  fi
}

build_jvm() {
  use jdk
  refresh "$build/jvm" "$(cd "$root" && fingerprint api-* "${services[@]}" cli e2e/pom.xml e2e/src)" compile_jvm
}

compile_jvm() {
  local service
  say "Building (the first time, Maven also downloads the libraries)"
  rm -rf "$root/cli/target/dist" "$root/e2e/target/lib" "$root"/e2e/target/*.jar
  maven_package
  for service in "${services[@]}"; do
    cp -R "$root/$service/service/target/quarkus-app" "$1/$service"
  done
  cp -R "$root/cli/target/dist" "$1/cli"
  ln -s "$JAVA_HOME" "$1/cli/jdk"
  mkdir "$1/sandbox"
  cp "$root"/e2e/target/*.jar "$root"/e2e/target/lib/*.jar "$1/sandbox"
}

# Copies the generated CRDs into the chart, and then has the test of the reference pages rewrite them.
generate_docs() {
  maven --quiet -Dquick --projects api-crds process-classes
  cp "$root"/api-crds/target/classes/META-INF/fabric8/*.yml "$root/charts/merapi/files/crds/"
  maven --quiet -Dquick --projects cli --also-make test -Dtest=GeneratedPagesTest -Dmerapi.rewritePages=true
  say "The chart's CRDs and the generated pages of docs/reference are up to date"
}

# The tests submit with the real spark-submit.
fetch_spark() {
  refresh "$build/spark" "$(sha256sum <"$root/e2e/spark/pom.xml")" copy_spark
}

copy_spark() {
  say "Fetching Spark's libraries"
  maven --quiet --file e2e/spark/pom.xml org.apache.maven.plugins:maven-dependency-plugin:3.7.0:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$1"
}

# refresh_native NAME FINGERPRINT MODE COMMAND...: the latest build is also kept in the cache, for other checkouts.
refresh_native() {
  if [[ $3 == full && -f $build/native/$1/quick ]]; then rm -f "$build/native/$1/fingerprint"; fi
  refresh "$build/native/$1" "$2" reuse_or_compile "$@"
}

# As refresh_native, with the folder to fill last.
reuse_or_compile() {
  local kept=${cache:?}/native/$1 folder=${*: -1} key="$2 ${GRAALVM_HOME:-container}"
  if is_current "$kept" "$key" && [[ $3 != full || ! -f $kept/quick ]]; then
    locked "$kept.lock" cp -R "$kept/." "$folder"
  else
    "${@:4:$#-4}" "$3" "$folder"
    rm -f "$kept/fingerprint"
    locked "$kept.lock" replace "$kept" "$key" cp -R "$folder/."
  fi
}

# build_native [quick|full]: with neither, a quick build that is up to date will do.
build_native() {
  local service sources
  for service in "${services[@]}"; do
    sources=$(cd "$root" && fingerprint api-crds api-client/pom.xml api-client/src "$service")
    refresh_native "$service" "$sources" "${1:-}" compile_native "$service"
  done
}

# build_native_cli [quick|full]: Quarkus has no part in it, so it cannot use that one's container build.
build_native_cli() {
  if [[ -n ${GRAALVM_HOME:-} && ${MERAPI_NATIVE_CLI:-} != false ]]; then
    refresh_native cli "$(cli_fingerprint)" "${1:-}" compile_native_cli
  elif ! is_current "$build/native/cli" "$(cli_fingerprint)"; then
    rm -rf "$build/native/cli"
    say "The command line stays on the JVM, as GRAALVM_HOME is not set or MERAPI_NATIVE_CLI is false"
  fi
}

build_all_native() {
  build_native "$@"
  build_native_cli "$@"
}

cli_fingerprint() {
  (cd "$root" && fingerprint api-* "${services[@]/%//core}" controller/wiring scheduler/wiring cli)
}

# compile_native_cli MODE FOLDER
compile_native_cli() {
  local optimization=2 jars
  if [[ $1 == quick ]]; then
    optimization=b
    touch "$2/quick"
  fi
  say "Compiling the command line natively (several minutes)"
  rm -rf "$root/cli/target/dist"
  maven_package --projects cli --also-make
  jars=$(printf '%s:' "$root"/cli/target/dist/lib/*.jar)
  "$GRAALVM_HOME/bin/native-image" "-O$optimization" -cp "${jars%:}" -o "$2/merapi" io.merapi.cli.Main &>"$build/build.log" ||
    die "the build failed; its output is in $build/build.log"
}

# install_cli NATIVE PREFIX
install_cli() {
  local from=$build/jvm/cli name
  if $1; then
    [[ -n ${GRAALVM_HOME:-} ]] || die "a native command line needs GRAALVM_HOME"
    MERAPI_NATIVE_CLI=true build_native_cli
    from=$build/native/cli
  else
    build_jvm
  fi
  mkdir -p "$2/bin" "$2/lib"
  rm -rf "$2/lib/merapi-cli"
  cp -R "$from" "$2/lib/merapi-cli"
  for name in kubectl-merapi kubectl-create-vcjob vcctl kubectl_complete-merapi; do
    if [[ -e $2/bin/$name && $(readlink "$2/bin/$name") != ../lib/merapi-cli/merapi ]]; then
      say "$2/bin/$name is another program, and is left as it is"
    else
      ln -sfn ../lib/merapi-cli/merapi "$2/bin/$name"
    fi
  done
  say "Installed in $2/bin, which must be on the PATH"
}

# Prints Maven's arguments for the native compiler that this machine has.
native_builder() {
  local engine
  if [[ -n ${GRAALVM_HOME:-} ]]; then
    [[ -x $GRAALVM_HOME/bin/native-image ]] || die "GRAALVM_HOME is $GRAALVM_HOME, which has no bin/native-image"
    require gcc "to link native executables"
    gcc -E - <<<'#include <zlib.h>' &>/dev/null || die "a native build needs zlib's headers (zlib1g-dev or zlib-devel)"
    echo -Dquarkus.native.container-build=false
    return
  fi
  for engine in docker podman; do
    if command -v $engine >/dev/null && $engine info &>/dev/null; then
      echo "-Dquarkus.native.container-build=true -Dquarkus.native.container-runtime=$engine"
      return
    fi
  done
  die "a native build has to compile $1, and GRAALVM_HOME is not set; point it at GraalVM or Mandrel for JDK 25, or start Docker or Podman"
}

# compile_native SERVICE MODE FOLDER
compile_native() {
  local target=$root/$1/service/target builder options
  builder=$(native_builder "$1") || exit
  read -ra options <<<"$builder"
  if [[ $2 == quick ]]; then
    options+=(-Dnative.optimization=b)
    touch "$3/quick"
  fi
  say "Compiling $1 natively (several minutes, and about 4 GB of memory)"
  maven_package --projects "$1/service" --also-make -Dquarkus.native.enabled=true "${options[@]}"
  find "$target" -maxdepth 1 \( -name "merapi-$1-runner" -o -name '*.so' \) -exec cp {} "$3" \;
  [[ -x $3/merapi-$1-runner ]] || die "the native build left no $target/merapi-$1-runner"
}

lint_scripts() {
  if command -v shellcheck >/dev/null; then
    (cd "$root" && shellcheck --external-sources dev .ci/run scripts/*.sh cli/src/main/sh/* examples/clients/*/*.sh)
  else
    say "shellcheck is not installed, so the shell scripts are not linted"
  fi
}
