# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that the build and the tests need, and how to get them.

# Enough for libleeward alone.
LIBRARY_PACKAGES=(
  g++ cmake ninja-build pkg-config
  libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc libabsl-dev
  libssl-dev libc-ares-dev libre2-dev zlib1g-dev
)
BUILD_PACKAGES=(
  "${LIBRARY_PACKAGES[@]}" ccache
  prometheus-cpp-dev libcivetweb-dev libcurl4-openssl-dev
  libtbb-dev libcli11-dev libyaml-cpp-dev libspdlog-dev libxxhash-dev libjwt-dev nlohmann-json3-dev
  libgdal-dev libgeotiff-dev libproj-dev libtiff-dev libopenexr-dev libcsv-dev libpng-dev libcairo2-dev fonts-dejavu-core
  libtinygltf-dev libtinyobjloader-dev libdraco-dev libmeshoptimizer-dev libopenmpi-dev openmpi-bin
  libgtest-dev libgmock-dev libbenchmark-dev libzfp-dev libfftw3-dev liblz4-dev libzstd-dev
)
EXAMPLE_PACKAGES=(libbullet-dev)
VIEWER_PACKAGES=(nodejs npm)
TEST_PACKAGES=(curl jq openssl python3-grpcio python3-protobuf)
PACKAGING_PACKAGES=(dpkg-dev file patchelf)

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian. Install the equivalents of these yourself: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Installing Debian's prometheus would start it as a service on every interface. The tests need only
# its two programs, so they are unpacked into build/prometheus.
fetch_prometheus() {
  ! hash prometheus promtool 2>/dev/null || return 0
  [[ ! -x build/prometheus/usr/bin/promtool ]] || return 0
  if ! command -v dpkg-deb >/dev/null; then
    echo "This is not Debian. Install prometheus and promtool yourself." >&2
    return
  fi
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  echo "Fetching prometheus" >&2
  "${as_root[@]}" apt-get update -qq >&2
  mkdir -p build/prometheus
  (cd build/prometheus && apt-get download -qq prometheus >&2 && dpkg-deb --extract ./*.deb .)
  rm build/prometheus/*.deb
}

# The tests on real terrain skip themselves without these files.
find_test_data() {
  if [[ -z ${LEEWARD_TEST_DATA:-} && -d ../shared/data/terrain ]]; then
    LEEWARD_TEST_DATA=$(realpath ../shared/data)
    export LEEWARD_TEST_DATA
  fi
}
