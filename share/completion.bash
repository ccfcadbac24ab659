# Bash completion for halostep. It asks the program for its commands, options and examples.

# The entries of a section of the usage on the standard input, each without its text.
_halostep_entries() {
    sed -n -E "/^$1/,/^\$/ { s/^  ([^ ]+( [^ ]+)*).*/\\1/p; }"
}

_halostep() {
    local program=${1/#\~\//$HOME/} current=$2 previous=$3 command='' word commands options words=''
    COMPREPLY=()
    commands=$("$program" --help 2>/dev/null | _halostep_entries Commands)
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -z $command && $'\n'$commands$'\n' == *$'\n'"$word"[$' \n']* ]] && command=$word
    done
    options=$("$program" ${command:+"$command"} --help 2>/dev/null | _halostep_entries Options)

    # What is wanted here, as the usage shows it: an option's value, or else the command's argument.
    local wanted='' valued="(^|[[:space:]])$previous(, --[a-z-]+)? ([^[:space:]-]+)" argument=$'(^|\n)'"$command ([^[:space:]]+)"
    if [[ $previous == -* && $options =~ $valued ]]; then
        wanted=${BASH_REMATCH[3]}
    elif [[ $current == -* ]]; then
        words=$(grep -o -E -e '--[a-z-]+' <<<"$options")
    elif [[ -z $command ]]; then
        words=$(cut -d ' ' -f 1 <<<"$commands")
    elif [[ $commands =~ $argument ]]; then
        wanted=${BASH_REMATCH[2]}
    fi

    case $wanted in
    DECK) mapfile -t COMPREPLY < <(compgen -o plusdirs -f -X '!*.y*ml' -- "$current") ;;
    DIR) mapfile -t COMPREPLY < <(compgen -d -- "$current") ;;
    *FILE) mapfile -t COMPREPLY < <(compgen -f -- "$current") ;;
    '[NAME]') words=$("$program" new 2>/dev/null | sed -n -E 's/^  ([^ ]+).*/\1/p') ;;
    *'|'*) words=${wanted//|/ } ;;
    esac
    if [[ -n $words ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    else
        compopt -o filenames 2>/dev/null || true
    fi
}

complete -F _halostep halostep
