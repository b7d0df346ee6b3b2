#!/bin/sh
# Runs the program of this name with the archive's own C library, libraries and data.
self=$(readlink -f "$0")
root=${self%/*/*}
name=${self##*/}
export PROJ_DATA="${PROJ_DATA:-$root/share/proj}"
export FONTCONFIG_FILE="${FONTCONFIG_FILE:-$root/share/fonts/fonts.conf}"
# The loader takes this in place of LD_LIBRARY_PATH, which may be the only way to NVIDIA's driver.
# The last folder is where GKE mounts that.
libraries="$root/lib/system:$root/lib/bundled${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
libraries="$libraries:/usr/local/nvidia/lib64"
# The loader is called through a link, so that the process has the program's name.
exec "$root/libexec/loader/$name" --library-path "$libraries" "$root/libexec/$name" "$@"
