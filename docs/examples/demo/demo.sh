#!/usr/bin/env bash
# Builds program.cu as a user would. On a GPU it runs that program while its plugin is edited.
# Without one it checks the program against the plugin, and runs demo.c on the CPU twin.
# usage: demo.sh GPUPLUG TWIN_DEMO [NVCC FLAG...]
set -euo pipefail

gpuplug=$(realpath "$1")
twin_demo=$(realpath "$2")
nvcc=("${@:3}")
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
source_root=$here/../../..
work=$(mktemp -d -t gpuplug-demo-XXXXXX)
trap 'rm -rf "$work"' EXIT

die() { echo "$*" >&2 && exit 1; }

# Prints nothing if there is no GPU.
gpu_architecture() {
    [[ ${GPUPLUG_TEST_DEVICE:-} == cpu ]] || "$gpuplug" info --json |
        python3 -c 'import json, sys; [print(gpu["architecture"]) for gpu in json.load(sys.stdin)["gpus"][:1]]'
}

build() {
    cp "$here/program.cu" .
    mkdir plugins
    cp "$source_root/plugins/gelu.cu" plugins
    printf '%s\n\n' "$(<program.cu)"
    echo "\$ nvcc -rdc=true $1 program.cu -o program \$(pkg-config --cflags --libs gpuplug-cudart)"
    "${nvcc[0]}" -rdc=true "$1" program.cu -o program "${nvcc[@]:1}"
}

# Has the program launch its kernel until it prints something other than $1, which must be $2.
expect_next() {
    local line deadline=$((SECONDS + 60))
    while read -r -t 60 line <&"$from_program" || die "The program gave no result."; [[ $line == "$1" ]]; do
        ((SECONDS < deadline)) || die "The edit did not go live."
        sleep 0.01
        echo >&"$to_program"
    done
    echo "$line"
    [[ $line == "$2" ]] || die "That should be $2."
}

run_and_edit() {
    local before='-0.159 0.000 0.841' after='-1.587 0.000 8.413'
    printf '$ cat plugins/gelu.cu\n%s\n$ ./program\n' "$(<plugins/gelu.cu)"
    mkfifo input output
    ./program <input >output &
    exec {to_program}>input {from_program}<output
    expect_next '' "$before"

    printf '\nWhile it runs:\n$ sed -i s/0.5f/5.0f/ plugins/gelu.cu\n'
    sed -i s/0.5f/5.0f/ plugins/gelu.cu
    echo >&"$to_program"
    expect_next "$before" "$after"
    exec {to_program}>&-
    wait $!
    printf '\nBoth versions ran on the GPU, in one process.\n'
}

cd "$work"
architecture=$(gpu_architecture)
if ((${#nvcc[@]} == 0)); then
    echo "This toolkit lacks nvcc or the CUDA runtime, so program.cu is left out."
elif [[ $architecture ]]; then
    build "-arch=$architecture"
    run_and_edit
    exit
else
    build -arch=sm_90
    echo '$ gpuplug check ./program plugins'
    "$gpuplug" check ./program plugins
    printf '\nThat program needs a GPU to run. This one does not.\n\n'
    twin_device=cpu
fi
cd "$source_root"
"$twin_demo" ${twin_device:+"$twin_device"}
