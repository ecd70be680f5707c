# shellcheck shell=bash
# ./dev images: the three images, as tars. See docs/tasks/build-images.md.

chart=${root:?}/charts/merapi

machine_arch() {
  case $(uname -m) in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) uname -m ;;
  esac
}

# build_tool MODULE: stages a module that stands alone, with its libraries, in .build/tools.
build_tool() {
  use jdk
  refresh "${build:?}/tools/${1##*/}" "$(fingerprint "$1")" compile_tool "$1"
}

compile_tool() {
  say "Building $1"
  rm -rf "$root/$1/target/lib" "$root/$1"/target/*.jar
  maven_package --activate-profiles shipping --projects "$1"
  cp "$root/$1"/target/*.jar "$root/$1"/target/lib/*.jar "$2"
}

# build_images NATIVE [OPTION...]
build_images() {
  local flavor=jvm base=host arch out=$build/images repository=merapi tag
  if $1; then flavor=native; fi
  shift
  arch=$(machine_arch)
  tag=$(sed -nE 's/^appVersion: *"?([^" ]+).*/\1/p' "$chart/Chart.yaml")
  [[ $flavor == native ]] || tag+=-jvm
  while (($#)); do
    [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
    case $1 in
      --base | --arch | --out | --repository | --tag)
        [[ -n ${2:-} && $2 != --* ]] || misuse "$1 needs a value"
        printf -v "${1#--}" %s "$2"
        shift 2
        ;;
      *) misuse "images does not take \"$1\"" ;;
    esac
  done
  [[ $arch == amd64 || $arch == arm64 ]] || misuse "--arch is amd64 or arm64, not \"$arch\""
  if [[ $arch != "$(machine_arch)" ]]; then
    [[ $flavor == jvm ]] || die "a native image for $arch has to be built on $arch, and this machine is $(machine_arch)"
    [[ $base != host ]] || die "this machine's C library is not for $arch; name a --base that is"
  fi

  "build_$flavor"
  build_tool scripts/images
  if [[ $base == host ]]; then
    base=$build/base/$flavor/root
    refresh "${base%/*}" "$(host_fingerprint "$flavor")" assemble_base "$flavor"
  fi
  "$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "$build/tools/images/*" io.merapi.images.ImagesCommand \
    --flavor="$flavor" --builds="$build/$flavor" --base="$base" --arch="$arch" --repository="$repository" --tag="$tag" --out="$out"
}

misuse() {
  say "dev: $*"
  say "See ./dev --help"
  exit 2
}

host_fingerprint() {
  {
    cat "${BASH_SOURCE[0]}" "$JAVA_HOME/release" /bin/sh
    [[ $1 == jvm ]] || cat "$build"/native/*/fingerprint
    # It is rewritten whenever a library is upgraded.
    stat --format=%Y /etc/ld.so.cache || true
  } | sha256sum
}

# assemble_base FLAVOR FOLDER: a root file system of this machine's own files, with no more than the flavour needs.
assemble_base() {
  local tree=$2/root programs library
  require ldd "to find this machine's C library"
  mkdir -p "$tree"/{etc,tmp}
  if [[ $1 == jvm ]]; then
    say "Linking a Java runtime"
    "$JAVA_HOME/bin/jlink" --add-modules java.se,jdk.management,jdk.naming.dns,jdk.net,jdk.unsupported,jdk.zipfs \
      --no-header-files --no-man-pages --generate-cds-archive --output "$tree/usr/local"
    programs=("$tree"/usr/local/{bin/java,lib/server/libjvm.so,lib/lib{java,jimage,management,net,nio,zip}.so})
  else
    install -D /bin/sh "$tree/bin/sh"
    mapfile -t programs < <(find "$build/native" -type f \( -name '*-runner' -o -name '*.so' \))
    programs+=(/bin/sh)
  fi
  while read -r library; do
    [[ $library == "$build"/* ]] || install -D "$library" "$tree$library"
  done < <(ldd "${programs[@]}" | sed -nE 's/^\t(.* => )?(\/.*) \(0x.*/\2/p' | sort -u)
  echo 'merapi:x:65532:65532::/tmp:/sbin/nologin' >"$tree/etc/passwd"
  echo 'merapi:x:65532:' >"$tree/etc/group"
  echo 'hosts: files dns' >"$tree/etc/nsswitch.conf"
}

lint_workflows() {
  if command -v actionlint >/dev/null; then
    (cd "$root" && actionlint .github/workflows/*.yaml)
  else
    say "actionlint is not installed, so the release workflow is not linted"
  fi
}
