# shellcheck shell=bash
# Set-up that the project's commands share. Source it; it changes to the top of the tree.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

BUILD_PACKAGES=(
  gcc g++ libc6-dev meson pkg-config libglib2.0-dev libgstreamer1.0-dev
  libgstreamer-plugins-base1.0-dev libjson-glib-dev libxml2-dev libyaml-dev ocl-icd-opencl-dev
  libopencv-objdetect-dev
)
RUN_PACKAGES=(
  pocl-opencl-icd opencv-data gstreamer1.0-tools gstreamer1.0-plugins-base
  gstreamer1.0-plugins-good gstreamer1.0-libav
)

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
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
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  # Optional parts of the build may have become possible.
  rm -f build*/build.ninja
}

# build_in FOLDER [MESON_OPTION...]: it says nothing unless it fails.
build_in() {
  local folder=$1 log
  shift

  echo "Building in $folder"
  if ! log=$({
    if [ ! -e "$folder/build.ninja" ] || [ "$(cat "$folder/options")" != "$*" ]; then
      rm -rf "$folder/meson-private"
      meson setup "$folder" "$@" && echo "$*" >"$folder/options"
    fi && meson compile -C "$folder"
  } 2>&1); then
    echo "$log" >&2
    return 1
  fi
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
