# shellcheck shell=bash
# Completion for mochi, which lists the candidates itself: see --complete in mochi(1).

# Sets `words` to those up to the cursor, unquoted, and whole where bash has split them at = or :.
_mochi_words() {
    local rest=${COMP_LINE:0:COMP_POINT} i piece blank
    words=()
    for ((i = 0; i <= COMP_CWORD; i++)); do
        blank=${rest%%[![:space:]]*}
        rest=${rest#"$blank"}
        piece=${rest:0:${#COMP_WORDS[i]}}
        rest=${rest#"$piece"}
        case $piece in
        \'*) piece=${piece//\'/} ;;
        \"*) piece=${piece//\"/} ;;
        *) piece=${piece//\\/} && piece=${piece/#\~\//$HOME/} ;;
        esac
        if [[ $i == 0 || $blank ]]; then words+=("$piece"); else words[-1]+=$piece; fi
    done
}

_mochi() {
    local words lines line
    _mochi_words
    mapfile -t lines < <("${words[0]}" --complete "${words[@]:1}" 2>/dev/null)
    ((${#lines[@]})) || return 0
    case ${lines[-1]} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    esac
    unset 'lines[-1]'

    # Bash replaces only $2, the end of what was typed, and leaves the quoting to us.
    local typed=${words[-1]#--*=} before=${COMP_LINE:0:COMP_POINT-${#2}}
    local kept=${typed%"${2//\\/}"}
    COMPREPLY=()
    for line in "${lines[@]%%$'\t'*}"; do
        [[ $line == "$typed"* ]] || continue
        line=${line#"$kept"}
        case $before in
        *\') line=${line//\'/\'\\\'\'} ;;
        *\") line=${line//\\/\\\\} line=${line//\"/\\\"} line=${line//\$/\\\$} line=${line//\`/\\\`} ;;
        *) printf -v line %q "$line" ;;
        esac
        COMPREPLY+=("$line")
    done
}

complete -F _mochi mochi
