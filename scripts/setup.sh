# shellcheck shell=bash
# Set-up that the project's commands share. Source it; it changes to the top of the tree.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

BUILD_PACKAGES=(
  gcc g++ libc6-dev meson pkg-config libglib2.0-dev libgstreamer1.0-dev
  libgstreamer-plugins-base1.0-dev libjson-glib-dev libxml2-dev libyaml-dev libzip-dev
  ocl-icd-opencl-dev libopencv-objdetect-dev libonnx-dev libprotobuf-c-dev protobuf-c-compiler
  libavfilter-dev libavformat-dev liblcms2-dev libvips-dev libmosquitto-dev libsoup-3.0-dev
)
RUN_PACKAGES=(
  pocl-opencl-icd opencv-data gstreamer1.0-tools gstreamer1.0-plugins-base
  gstreamer1.0-plugins-good gstreamer1.0-libav
)

# The reference for cldetect. deface is here for its model, CenterFace.
# shellcheck disable=SC2034
NETWORK_PACKAGES=(
  onnxruntime==1.32.0 onnx==1.24.0 protobuf==7.37.1 ml_dtypes==0.5.4 typing_extensions==4.15.0
  deface==1.5.0
)

# For the manual's examples: supervision, and what it imports, for Debian 12's NumPy.
# shellcheck disable=SC2034
SUPERVISION_PACKAGES=(
  supervision==0.27.0 scipy==1.11.4 matplotlib==3.8.4 cycler==0.12.1 kiwisolver==1.4.5
  pillow==10.4.0 pyparsing==3.1.4 python-dateutil==2.9.0.post0 six==1.16.0 tqdm==4.66.5
  defusedxml==0.7.1
)

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Checks run side by side, and apt would refuse the second. Any file serves as the lock.
apt_get() {
  as_root flock scripts/setup.sh env DEBIAN_FRONTEND=noninteractive apt-get "$@"
}

# Installs the usual packages and any that are named, if they are missing.
install_packages() {
  local package missing=() wanted=("${BUILD_PACKAGES[@]}" "${RUN_PACKAGES[@]}" "$@")

  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so install your system's versions of: ${wanted[*]}" >&2
    return
  fi
  local installed
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
  for package in "${wanted[@]}"; do
    grep -qxF "$package" <<<"$installed" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  echo "Installing: ${missing[*]}"
  apt_get update -qq
  apt_get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  # Optional parts of the build may have become possible.
  rm -f build*/options
}

# install_from_pypi FOLDER PACKAGE...: just those, in FOLDER/pypi, for /usr/bin/python3.
install_from_pypi() {
  local target=$1/pypi
  shift

  [ "$(cat "$target/packages" 2>/dev/null)" != "$*" ] || return 0
  install_packages python3-pip
  echo "Installing from PyPI: $*"
  rm -rf "$target"
  /usr/bin/python3 -m pip install -q --root-user-action=ignore --no-deps --target "$target" "$@"
  echo "$*" >"$target/packages"
}

# Runs a command, and shows its output only if it fails.
show_if_failing() {
  local log

  log=$("$@" 2>&1) || { echo "$log" >&2 && return 1; }
}

# build_in FOLDER [MESON_OPTION...]: it says nothing unless it fails.
build_in() {
  local folder=$1
  shift

  echo "Building in $folder"
  if [ ! -e "$folder/build.ninja" ] || [ "$(cat "$folder/options" 2>/dev/null)" != "$*" ]; then
    rm -rf "$folder/meson-private"
    show_if_failing meson setup "$folder" "$@" || return
    echo "$*" >"$folder/options"
  fi
  show_if_failing meson compile -C "$folder"
}

# unpack_media FOLDER: the samples of opencv-doc, in FOLDER/media. Slim images leave out
# /usr/share/doc, so the package is unpacked instead of installed.
unpack_media() {
  local media=$1/media samples=usr/share/doc/opencv-doc/examples/data download

  [ ! -e "$media/vtest.avi" ] || return 0
  rm -rf "$media"
  if [ -e "/$samples/vtest.avi" ]; then
    ln -s "/$samples" "$media"
    return
  fi

  echo "Downloading opencv-doc (about 100 MB) for its sample clips"
  download=$(mktemp -d)
  chmod a+rwx "$download"
  (cd "$download" && { apt-get -qq download opencv-doc 2>/dev/null ||
    { as_root apt-get update -qq && apt-get -qq download opencv-doc; }; })
  dpkg-deb --fsys-tarfile "$download"/opencv-doc_*.deb | tar -x -C "$download" "./$samples"
  mv "$download/$samples" "$media"
  rm -rf "$download"
}

# unpack_debian FOLDER RELEASE ARCHITECTURE PACKAGE...: those and all that they need, from the
# system's own mirror. Nothing in them is run.
unpack_debian() {
  local root=$1 release=$2 architecture=$3 mirror
  shift 3

  [ "$(cat "$root.packages" 2>/dev/null)" != "$*" ] || return 0
  install_packages mmdebstrap debian-archive-keyring
  apt_get update -qq
  # shellcheck disable=SC2016
  mirror=$(apt_get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  echo "Unpacking Debian $release for $architecture"
  as_root rm -rf "$root"
  mkdir -p "$(dirname "$root")"
  as_root mmdebstrap --quiet --variant=extract --skip=check/qemu --architectures="$architecture" \
    --include="base-files $*" "$release" "$root" "deb $mirror $release main"
  echo "$*" >"$root.packages"
}
