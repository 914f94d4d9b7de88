#!/usr/bin/env bash
# Usage: demo.sh [WEIR [SECONDS]]
set -euo pipefail
weir=$(realpath "$(command -v "${1:-weir}")")
seconds=${2:-10}
here=$(dirname "$(realpath "$0")")
# Debian's Python is the one that has python3-websocket.
python=$(PATH=/usr/bin:$PATH command -v python3)

folder=$(mktemp -d)
cd "$folder"
mkfifo ready
"$weir" serve --listen 127.0.0.1:0 >ready &
server=$!
trap 'kill $server 2>/dev/null; wait; rm -rf "$folder"' EXIT
read -r line <ready
address=${line#listening on http://}

printf '\nWeir is %s, and runs this:\n\n%s\n' "$line" "$(cat "$here/schema.sql")"
curl -sS --fail-with-body --noproxy '*' "$address/v1/sql" --data-binary "@$here/schema.sql" >/dev/null

printf '\nSending clicks for %s seconds. Windows close, and arrive over WebSocket:\n\n' "$seconds"
no_proxy=127.0.0.1 "$python" "$here/watch.py" "$address" spend &
"$python" "$here/send_clicks.py" "$address" "$seconds"

printf '\nThe same rows are in SQLite:\n\n'
sqlite3 -box ads.db 'SELECT * FROM spend ORDER BY window_start, ad_id'
