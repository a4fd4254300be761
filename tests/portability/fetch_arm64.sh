#!/bin/sh
# Unpack Debian's arm64 Python, and Oarlock's dependencies for it, into a folder.
# It needs no root and leaves the system alone: apt keeps its state in that folder.
# Usage: fetch_arm64.sh FOLDER PYTHON_WITH_PIP
set -eu

python=$2
mkdir -p "$1"
folder=$(cd "$1" && pwd)
mkdir -p "$folder/apt/lists/partial" "$folder/apt/archives/partial" "$folder/root"
: > "$folder/apt/status"

# A configuration of our own keeps the sources and proxies, and drops hooks that act on the system.
apt-config dump | grep '^Acquire::http' > "$folder/apt/apt.conf" || true
cat >> "$folder/apt/apt.conf" <<END
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
Acquire::Languages "none";
Dir::Cache "$folder/apt";
Dir::State "$folder/apt";
Dir::State::status "$folder/apt/status";
Dir::Etc::parts "/dev/null";
END
export APT_CONFIG="$folder/apt/apt.conf"
apt-get -qq update
apt-get -qq install --download-only --no-install-recommends python3 libstdc++6
for package in "$folder"/apt/archives/*.deb; do
    dpkg-deb --extract "$package" "$folder/root"
done
# Where /lib has been merged into /usr, no package holds the link.
[ -e "$folder/root/lib" ] || ln -s usr/lib "$folder/root/lib"

version=$(readlink "$folder/root/usr/bin/python3" | sed 's/^python//')
"$python" -m pip install --quiet --upgrade --no-compile --only-binary :all: \
    --target "$folder/site" --python-version "$version" \
    --platform manylinux2014_aarch64 --platform manylinux_2_27_aarch64 \
    --platform manylinux_2_28_aarch64 numpy llvmlite ml_dtypes scipy tqdm
rm -r "$folder/apt"
