#!/usr/bin/env bash
# Fuzzes the model loader or the row parser under ASan and UBSan. It needs clang, and offpath
# installed for Python. What it finds goes to build/fuzz/.
#
#   tests/cpp/fuzz.sh model|rows [SECONDS]
set -euo pipefail
target=${1:?"usage: fuzz.sh model|rows [SECONDS]"}
cd "$(dirname "$0")/../.."
work=$PWD/build/fuzz

CC=clang CXX=clang++ cmake -S . -B "$work" -DOFFPATH_TESTS=ON -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all \
                     -fsanitize=fuzzer-no-link,address,undefined" >/dev/null
cmake --build "$work" --parallel "$(nproc)" --target "fuzz_$target"

mkdir -p "$work"/{seeds,model,rows}
(cd tests && python -m embedding.deployment "$work/seeds")
cd "$work"
cp seeds/*.offpath ../../tests/model/released/format-1/{goal-based,vector-fields}.offpath model/
printf '%s\n' track_id,t,x,y 1,0,2.5,3 2,0,4,5 1,0.9,3.5,3 1,1.8,4.5,3 2,60,4,5 >rows/points
printf '%s\r\n' 'Title' 'ID;Date;Time;X (m);Y;camera;class' \
  "\"'=a\";01.02.2024;08:15:00,5;1.234,5;-2e3;\"north" 'door";person' >rows/spreadsheet
printf '%s\n' $'tracker_id\ttimestamp\tcx\tcy\tw\th' $'-1\t2024-03-01T08:15:00.04+01:00\t1\t2\t3\t4' \
  'id frame left top right bottom' '7 12 1 2 3 4' >rows/boxes

OFFPATH_FUZZ_MODEL=seeds/6.offpath "tests/cpp/fuzz_$target" "$target" \
  -max_total_time="${2:-600}" -max_len=200000 -timeout=60 -print_final_stats=1
