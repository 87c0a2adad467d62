#!/usr/bin/env bash
# The completions, in each shell itself.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

COMPLETIONS=$MOCHI_SOURCE/data/completions

furnish() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
    mkdir -p bin .local/share/mochi/personas lora
    ln -s "$MOCHI" bin/mochi
    PATH=$HOME/bin:$PATH
    touch card.png lorem.txt
    printf 'name = matcha\nstyle = calm: very\n' >.local/share/mochi/personas/matcha.persona
    mochi new 'Sir Pip' >/dev/null
    mochi new "O'Hara \$x" >/dev/null
}

# Tab is pressed in a terminal. Then a mochi that writes down its words shows what the line became.
start_completing() {
    furnish "$1"
    rm bin/mochi
    cat >bin/mochi <<END
#!/bin/sh
[ "\$1" != --complete ] || exec '$MOCHI' "\$@"
printf '%s|' "\$@" >words.new && mv words.new words
END
    chmod +x bin/mochi
    start_shell 200 80
    send "$2"
    see ready:
}

# completes TYPED WORDS
completes() {
    rm -f words
    type_in "mochi $1"
    press Tab Enter
    eventually test -f words
    equal "$(<words)" "$2|"
}

# Every command, and every row of the options table under some command that takes it.
check_tables() {
    local commands names offered='' name
    mapfile -t commands < <(sed -n 's/^    {"\([a-z][a-z]*\)",.*/\1/p' "$MOCHI_SOURCE/src/main.c")
    mapfile -t names < <(sed -n 's/^ *{"\([a-z-]*\)",.*GROUP_.*/\1/p' "$MOCHI_SOURCE/src/core/options.c")
    ((${#commands[@]} >= 15 && ${#names[@]} >= 52))
    "$@" '' >offered
    for name in "${commands[@]}"; do
        grep -qE "(^| )$name(\s|$)" offered || die "no command $name in:" "$(<offered)"
    done
    for name in '' "${commands[@]}"; do offered+=$("$@" "$name --")$'\n'; done
    for name in "${names[@]}"; do
        grep -qE -- "--(no-)?$name(\s|$)" <<<"$offered" || die "no option $name"
    done
}

# Prints the screen once it lists the candidates.
listed() {
    type_in "mochi $1"
    press Tab Tab
    if [[ $1 ]]; then see --version; else see tokens; fi
    screen
    press C-e C-u
    send "clear; touch cleared"
    eventually rm cleared 2>/dev/null
}

check_lines() {
    completes 'pers' personas
    completes '--json stat' '--json|status'
    completes 'care h' 'care|hug'
    completes 'say --no-gr' 'say|--no-grammar'
    completes 'say --tone gr' 'say|--tone|grumpy'
    completes 'export --format=mark' 'export|--format=markdown'
    completes '--persona matc' '--persona|matcha'
    completes 'models --yes=no r' 'models|--yes=no|remove'
    completes '--pet=Si' '--pet=Sir Pip'
    completes 'pull Qwen/Qwen3-0.6B-GGUF:' 'pull|Qwen/Qwen3-0.6B-GGUF:Q8_0'
    completes 'status Si' 'status|Sir Pip'
    completes 'delete Sir\ P' 'delete|Sir Pip'
    completes '--pet "Sir P' '--pet|Sir Pip'
    completes "rename O\\'" "rename|O'Hara \$x"
    completes 'pull Qwen/Qwen3-0.6B-GGUF:Q' 'pull|Qwen/Qwen3-0.6B-GGUF:Q8_0'
    completes '--model buil' '--model|builtin'
    completes '--model=card.' '--model=card.png'
    completes 'import card' 'import|card.png'
    completes 'say card' 'say|card'
    rm words
    send $'mochi --adapter lor\t'
    eventually grep -qs '^--adapter|lora/\?|$' words
}

test_bash() {
    echo "PS1=ready:; bind 'set completion-query-items 0'; . '$COMPLETIONS/mochi.bash'" >rc
    start_completing bash 'bash --noprofile --rcfile rc'
    check_lines
    check_tables listed
}

test_zsh() {
    echo "PS1=ready:; bindkey -e; unsetopt automenu; fpath=('$COMPLETIONS' \$fpath)
          autoload compinit; compinit -u -D" >.zshrc
    start_completing zsh 'ZDOTDIR=~ zsh -d'
    check_lines
    check_tables listed
}

# shellcheck disable=SC2016 # fish expands it
listed_by_fish() { fish -c 'complete -C "mochi $argv[1]"' -- "$1"; }

test_fish() {
    # Without the last folder, fish would start to make completions from every manual page.
    mkdir -p .config/fish/completions .local/share/fish/generated_completions
    cp "$COMPLETIONS/mochi.fish" .config/fish/completions
    echo 'function fish_prompt; echo ready:; end' >.config/fish/config.fish
    start_completing fish fish
    check_lines
    check_tables listed_by_fish
}

candidates() { mochi --complete "$@" | cut -f1 | xargs -d '\n'; }

test_candidates_fit_their_place() {
    equal "$(candidates pets -)" '--json --config --help --version none'
    equal "$(candidates --time-of-day '')" 'morning afternoon evening night auto none'
    equal "$(candidates --theme=dark care '')" 'feed play hug nap none'
    equal "$(candidates care hug '')" none
    equal "$(candidates say --temperature '')" none
    equal "$(candidates import -- -)" files
    equal "$(candidates models '')" 'remove none'
    equal "$(candidates models remove '')" none
    equal "$(candidates status '')" none
    [[ ! -e $DATABASE ]] || die "completing made a database"
    has "$(candidates)" 'say new'
}

test_servers_come_from_a_config_with_faults() {
    configure <<<$'nonsense\nserver.attic = http://127.0.0.1:9'
    run 0 --complete --remote ''
    equal "$out/$err" $'attic\nnone/'
}

run_tests
