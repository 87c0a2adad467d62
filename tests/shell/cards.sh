#!/usr/bin/env bash
# Character cards.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

# text_chunk KEYWORD JSON, with a checksum of zero
text_chunk() {
    local text
    text=$(printf %s "$2" | base64 -w 0)
    printf '\0\0\0%b' "\\x$(printf %02x $((${#1} + 1 + ${#text})))"
    printf 'tEXt%s\0%s\0\0\0\0' "$1" "$text"
}

test_a_field_of_the_wrong_type_is_named_and_the_rest_imports() {
    cat >card.json <<'END'
{"spec": "chara_card_v2", "data": {"name": " Bo ", "description": "{{Char}} likes <USER>.",
 "personality": "gruff", "first_mes": "Hm.", "character_book": null, "alternate_greetings": "oops",
 "mes_example": "<START>\n{{user}}: Hi\n{{char}}: Hm.\nWhat.", "extensions": {"other": {"a": 1}}}}
END
    run 0 import card.json
    equal "$err" "mochi: the card's \"alternate_greetings\" has the wrong type and is passed over"
    run 0 export --persona bo --format persona
    has "$out" $'style = gruff\nabout = Bo likes friend.\ngreeting = Hm.'
    has "$out" $'user = Hi\nreply = "Hm.\\nWhat."'
    run 0 export --persona bo
    has "$out" '"chara_card_v2"'
    has "$out" '{{Char}} likes <USER>.'
    has "$out" '"other"'
    run 1 import card.json
    has "$err" 'already a persona'
}

test_a_png_gives_its_v3_card_byte_for_byte() {
    {
        printf '\x89PNG\r\n\x1a\n'
        text_chunk CCV3 '{"data": {"name": "Crème 🍡", "description": "new"}}'
        text_chunk chara '{"name": "Old", "description": "old"}'
    } >card.png
    run 0 import card.png
    run 0 personas
    has "$out" 'Crème 🍡'
    lacks "$out" Old
    head -c 30 card.png >short.png
    run 1 import short.png
    has "$err" 'cut short'
}

test_a_persona_survives_the_trip_through_a_card() {
    run 0 export lemon.json --persona lemon
    run 0 import lemon.json --name '../Lime'
    diff <(mochi export --persona ../lime --format persona | sed -n '2,/^$/p; /^user\|^reply/p') \
        <(mochi export --persona lemon --format persona | sed -n '2,/^$/p; /^user\|^reply/p')
    [[ -f .local/share/mochi/personas/---lime.persona ]]
}

test_a_card_with_too_long_a_name_imports_under_another() {
    printf '{"name": "%050d", "description": "long"}' 0 >card.json
    run 1 import card.json
    has "$err" '1 to 40 characters; import it with --name'
    run 0 import card.json --name Zero
}

test_other_files_are_not_taken_for_cards() {
    echo '{"name": "left-pad"}' >package.json
    echo 'hello: world' >notes.txt
    run 1 import package.json
    run 1 import notes.txt
    [[ ! -e .local ]]
}

test_real_cards_import() {
    need_shared
    for card in "$MOCHI_SHARED"/data/cards/*.{png,json}; do
        rm -rf .local
        run 0 import "$card"
        equal "$err" ''
        if [[ $card == *sensei* ]]; then name='Coding Sensei'; else name=Seraphina; fi
        run 0 export --persona "$name" --format persona
        has "$out" $'\ngreeting = '
        lacks "$(grep -v '^card' stdout)" '{{'
    done
}

run_tests
