# Completion for mochi, which lists the candidates itself: see --complete in mochi(1).

function __mochi_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l lines ($words[1] --complete $words[2..] "$word" 2>/dev/null)
    set -q lines[1]; or return
    set -l paths $lines[-1]
    set -e lines[-1]

    set -l flag (string match -r -- '^--[^=]*=' "$word")
    set -l value (string replace -r -- '^--[^=]*=' '' "$word")
    switch $paths
        case files
            set -a lines (__fish_complete_path "$value")
        case folders
            set -a lines (__fish_complete_directories "$value")
    end
    string join \n -- "$flag"$lines
end

complete -c mochi -f -a '(__mochi_complete)'
