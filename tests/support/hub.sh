# shellcheck shell=bash disable=SC2154 # respond.sh sets the variables
# A mock of the model hub that serves the built-in model, or the folder $SERVED_MODEL, as any/model.
# As on the real one, small files redirect within the host, and the weights to storage at the
# address in ../storage/port.
COMMIT=0123456789abcdef0123456789abcdef01234567
file=${SERVED_MODEL:-$MOCHI_DATA_DIR/model}/${target##*/}

send_file() {
    local size from
    size=$(wc -c <"$file")
    from=$(header Range | tr -dc 0-9)
    reply $((from ? 206 : 200)) "Content-Length: $((size - from))" 'ETag: "not-the-hash"'
    [[ $method == HEAD ]] || tail -c +$((from + 1)) "$file"
}

serve_hub() {
    if [[ $target == /cache/* ]]; then
        send_file
    elif [[ $target != /any/model/resolve/* ]]; then
        reply 401 'X-Error-Code: RepoNotFound'
    elif [[ ! -f $file ]]; then
        reply 404 'X-Error-Code: EntryNotFound'
    elif [[ $file == *.json ]]; then
        reply 307 "Location: /cache/${file##*/}" "X-Repo-Commit: $COMMIT" \
            "X-Linked-Etag: W/\"$({ printf 'blob %d\0' "$(wc -c <"$file")" && cat "$file"; } | sha1sum | cut -c-40)\""
    else
        reply 302 "Location: http://127.0.0.1:$(<../storage/port)/${file##*/}" "X-Repo-Commit: $COMMIT" \
            "X-Linked-Etag: \"$(sha256sum <"$file" | cut -c-64)\"" "X-Linked-Size: $(wc -c <"$file")"
    fi
}
