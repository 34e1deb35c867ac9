#!/bin/bash
# Kills and resumes the checkpoint example, and merges the shards of a job array.
# Usage: tests/runs/examples.sh [FOLDER OF THE BUILT EXAMPLES]
set -euo pipefail
bin=$(realpath "${1:-target/release/examples}")
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

fails_with() {
    local message=$1
    shift
    if "$@" >/dev/null 2>error.txt || ! grep -q "$message" error.txt; then
        echo "expected \"$message\" from: $*" >&2
        cat error.txt >&2
        exit 1
    fi
}

tours=600000
"$bin/checkpoint" whole.json $tours >whole.txt

# Each life ends a few milliseconds after its first save.
kills=0
for life in 1 2 3 4 5 6; do
    before=$(cksum saved.json 2>/dev/null || true)
    "$bin/checkpoint" saved.json $tours >/dev/null &
    while [ "$(cksum saved.json 2>/dev/null || true)" = "$before" ] && kill -0 $! 2>/dev/null; do
        sleep 0.001
    done
    sleep "0.00$life"
    kill -KILL $! 2>/dev/null || true
    status=0
    wait $! 2>/dev/null || status=$?
    case $status in
        137) kills=$((kills + 1)) ;;
        0) ;;
        *) exit 1 ;;
    esac
done
[ $kills -gt 0 ]
"$bin/checkpoint" saved.json $tours | cmp - whole.txt
cmp saved.json whole.json

head -c 900 whole.json >cut.json
fails_with truncated "$bin/checkpoint" cut.json $tours
sed 's/"accepted":"/&1/' whole.json >edited.json
fails_with edited "$bin/checkpoint" edited.json $tours
fails_with "another seed" "$bin/checkpoint" saved.json $tours --seed 2
fails_with "cannot save" "$bin/checkpoint" no/such/folder.json $tours
cmp saved.json whole.json

for k in 0 1 2; do "$bin/shards" run $k 3 "shard-$k.json"; done
"$bin/checkpoint" one.json 100000 >one.txt
"$bin/shards" merge shard-*.json | cmp - one.txt
fails_with "shard 1 is missing" "$bin/shards" merge shard-0.json shard-2.json
echo "the same bits after $kills kills, and from 3 shards"
