#!/usr/bin/env bash
# Gives a new server a site admin, and runs make conformance against it.
# FORGEJO_CLI is the command that runs the server's program, such as "docker exec -u git NAME forgejo".
set -euo pipefail
cd "$(dirname "$0")/.."

read -ra cli <<<"${FORGEJO_CLI:?set FORGEJO_CLI to the command that runs the program of the server}"
: "${FORGEJO_URL:?set FORGEJO_URL to the address of the server}"
admin=conformance-admin
FORGEJO_PASSWORD=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
"${cli[@]}" admin user create --admin --username $admin --email $admin@example.com --password "$FORGEJO_PASSWORD" --must-change-password=false
FORGEJO_TOKEN=$("${cli[@]}" admin user generate-access-token --username $admin --scopes all --raw | tail -n 1)
export FORGEJO_PASSWORD FORGEJO_TOKEN
exec make --no-print-directory conformance
